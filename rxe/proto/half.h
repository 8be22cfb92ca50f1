/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the requester and the responder of a QP have in common: an engine, and everything that it
 * can wait for. Each of those kicks the engine when the wait is over.
 */
#ifndef RXE_PROTO_HALF_H
#define RXE_PROTO_HALF_H

#include <linux/ktime.h>

#include "base/delay.h"
#include "base/timer.h"
#include "mem/pager.h"
#include "net/train.h"
#include "proto/held.h"

struct rxe_qp;

/* Follows one train at a time, to find out whether the path loses trains as such. */
struct rxe_train_watch {
	unsigned long abandoned_at;	/* jiffies */
	u32 psn;			/* of the train's last packet */
	bool watching;
	u8 age;
	u8 strikes;			/* watched trains lost in a row */
};

struct rxe_half {
	struct rxe_engine engine;
	ktime_t now;			/* read once in a run; 0 between runs */
	struct rxe_store store;		/* packets */
	struct rxe_timer timer;		/* deadlines */
	struct rxe_delay delay;		/* an RNR delay, or room to transmit */
	struct rxe_pager pager;		/* a page */
	u16 stalls;			/* waits for room in a row */
	bool failed_qp;			/* the other half has yet to hear of it */
	struct rxe_train_watch watch;
	ktime_t last_cnp;
	ktime_t stalled_since;		/* the first of those waits for room */
};

static inline ktime_t rxe_half_now(struct rxe_half *half)
{
	if (!half->now)
		half->now = ktime_get();
	return half->now;
}

void rxe_half_init(struct rxe_qp *qp, struct rxe_half *half, rxe_engine_fn *run,
		   struct lock_class_key *class);
void rxe_half_reset(struct rxe_qp *qp, struct rxe_half *half);
void rxe_half_silence(struct rxe_qp *qp, struct rxe_half *half);
void rxe_half_end_run(struct rxe_qp *qp, struct rxe_half *half);

void rxe_half_wait_for_room(struct rxe_qp *qp, struct rxe_half *half);
bool rxe_half_stall(struct rxe_qp *qp, struct rxe_half *half);
bool rxe_half_has_room(struct rxe_qp *qp, struct rxe_half *half);
void rxe_half_open_train(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train,
			 const struct rxe_path *path, bool plain);
bool rxe_half_uses_trains(const struct rxe_qp *qp, const struct rxe_half *half);
bool rxe_half_send(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train);
bool rxe_half_send_one(struct rxe_qp *qp, struct rxe_half *half, struct rxe_packet *packet);
void rxe_half_note_resend(struct rxe_qp *qp, struct rxe_half *half, u32 first, u32 end);
void rxe_half_note_delivered(struct rxe_half *half);

#endif
