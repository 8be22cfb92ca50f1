/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A bad network just inside a device's port. While the device has fault rules, each packet is
 * copied into an skb of its own, and is then dropped, changed, repeated or made to wait.
 */
#ifndef RXE_PROTO_IMPAIR_H
#define RXE_PROTO_IMPAIR_H

#include "base/timer.h"
#include "net/sender.h"

struct rxe_arrival;
struct rxe_qp;

/* The packets that wait. They hold no reference to anything, and find their route afresh. */
struct rxe_delay_line {
	spinlock_t lock;	/* protects waiting and count */
	struct list_head waiting;
	u32 count;
	struct rxe_engine engine;
	struct rxe_timer timer;
	struct rxe_sender sender;
};

int rxe_delay_line_init(struct rxe_delay_line *line);
void rxe_delay_line_stop(struct rxe_delay_line *line);
void rxe_delay_line_destroy(struct rxe_delay_line *line);
void rxe_impair_outgoing(struct rxe_qp *qp, struct sk_buff *skb, const struct rxe_path *path);
void rxe_impair_incoming(struct rxe_arrival *arrival);

#endif
