/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The responses to one READ, atomic, atomic write or flush. Sending can stop and resume. */
#ifndef RXE_PROTO_REPLY_H
#define RXE_PROTO_REPLY_H

#include "mem/view.h"
#include "wire/packet.h"

struct rxe_qp;

struct rxe_reply {
	u32 first;
	u32 next;
	u32 end;			/* equal to next when there is nothing to send */
	bool atomic;
	bool repeat;			/* for a duplicate request */
	struct rxe_remote remote;	/* what is left to read */
	u64 original;
};

static inline bool rxe_reply_pending(const struct rxe_reply *reply)
{
	return reply->next != reply->end;
}

static inline void rxe_reply_cancel(struct rxe_reply *reply)
{
	reply->end = reply->next;
}

void rxe_reply_start(struct rxe_qp *qp, const struct rxe_packet *request, u32 psn);
bool rxe_reply_repeat(struct rxe_qp *qp, const struct rxe_packet *request, u32 psn);
bool rxe_reply_send(struct rxe_qp *qp);

#endif
