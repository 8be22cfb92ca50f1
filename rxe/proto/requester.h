/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The requester takes work requests off the send queue, gives them PSNs, and retires them in order.
 * transmit.c and direct.c send for it, response.c takes the answers, recovery.c repairs losses.
 *
 *	una <= next <= high <= assigned
 */
#ifndef RXE_PROTO_REQUESTER_H
#define RXE_PROTO_REQUESTER_H

#include "proto/half.h"
#include "proto/recovery.h"
#include "queue/sq.h"
#include "wire/psn.h"

/* The PSNs of the responses to one request. */
struct rxe_awaited {
	u32 first;
	u32 end;
};

struct rxe_requester {
	struct rxe_half half;
	struct rxe_sq sq;
	struct rxe_swr *cursor;	/* no request before it has anything to send; NULL after the last */

	u32 una;		/* the oldest that is not acknowledged */
	u32 next;		/* the next to send */
	u32 high;		/* the first that has never been sent */
	u32 assigned;		/* the first that no request has */

	/* A ring of the requests that count against max_rd_atomic. */
	struct rxe_awaited *awaited;
	u32 awaited_mask;
	u32 awaited_head;
	u32 awaited_tail;

	bool draining;		/* in SQD, with requests under way */
	bool direct;		/* the last request took the direct path */
	u64 completed;		/* requests, and their bytes */
	u64 completed_bytes;
	struct rxe_recovery recovery;
};

static inline struct rxe_awaited *rxe_awaited_at(const struct rxe_requester *req, u32 index)
{
	return &req->awaited[index & req->awaited_mask];
}

static inline u32 rxe_awaited_count(const struct rxe_requester *req)
{
	return req->awaited_tail - req->awaited_head;
}

/* The first PSN that needs a response of its own. No ACK reaches past it. */
static inline u32 rxe_requester_expected(const struct rxe_requester *req)
{
	if (!rxe_awaited_count(req))
		return req->high;
	return rxe_psn_max(req->una, rxe_awaited_at(req, req->awaited_head)->first);
}

/* Sends again from @psn, which is not before una. */
static inline void rxe_requester_rewind(struct rxe_requester *req, u32 psn)
{
	req->next = psn;
	req->cursor = rxe_sq_oldest(&req->sq);
}

int rxe_requester_init(struct rxe_qp *qp, const struct ib_qp_init_attr *attr);
void rxe_requester_reset(struct rxe_qp *qp);
void rxe_requester_destroy(struct rxe_qp *qp);
void rxe_requester_flush_all(struct rxe_qp *qp);
void rxe_requester_set_psn(struct rxe_qp *qp, u32 psn);

struct rxe_swr *rxe_requester_current(struct rxe_qp *qp);
void rxe_requester_start_local(struct rxe_qp *qp, struct rxe_swr *wr);
void rxe_requester_advance(struct rxe_qp *qp, u32 psn);
void rxe_requester_fail(struct rxe_qp *qp, struct rxe_swr *wr, enum rxe_reason reason,
			const struct rxe_detail *detail);
void rxe_requester_refused(struct rxe_qp *qp, struct rxe_swr *wr, enum rxe_reason reason,
			   const struct rxe_detail *detail);
void rxe_requester_fail_oldest(struct rxe_qp *qp, enum rxe_reason reason);

#endif
