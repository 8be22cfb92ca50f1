/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The responder puts requests in order, has execute.c carry them out, and answers. It works on one
 * request at a time: while reply.c sends the responses to a READ, later requests wait in the inbox.
 */
#ifndef RXE_PROTO_RESPONDER_H
#define RXE_PROTO_RESPONDER_H

#include "proto/half.h"
#include "proto/reply.h"
#include "queue/rq.h"

struct rxe_saved_atomic {
	u64 original;
	u32 psn;
};

struct rxe_responder {
	struct rxe_half half;
	u32 psn;			/* expected */
	u32 msn;
	u64 served;			/* requests, and their bytes */
	u64 served_bytes;

	/* The message in progress. */
	u32 message;			/* RXE_SEND, RXE_WRITE or 0 */
	u32 received;			/* bytes of it */
	struct rxe_remote remote;	/* what is left of the range that it names */
	u64 original;			/* of the last atomic */
	bool has_receive;		/* receive is off its queue and not yet completed */
	bool established;
	bool out_of_step;		/* it has had requests, but none with the first PSN */

	bool answer_due;
	bool nak_sent;			/* for psn, so later requests are not answered */
	bool refusing;			/* that was an RNR NAK: the peer will go back */
	u8 syndrome;			/* of the answer that is due */
	u32 answer_psn;			/* of a NAK */

	struct rxe_rq *rq;
	struct rxe_rwr *receive;
	struct rxe_reply reply;

	/* The last max_dest_rd_atomic results, for duplicates. */
	struct rxe_saved_atomic *saved;
	u8 saved_next;
	u8 saved_count;

	u32 gap_psn;			/* psn, when it last moved while there was a gap */
	ktime_t gap_moved_at;

	bool flushing;
	u32 poll_ns;			/* until it looks again for receives to flush */
	struct rxe_rq own_rq;
};

int rxe_responder_init(struct rxe_qp *qp, const struct ib_qp_init_attr *attr, struct rxe_rq *srq);
void rxe_responder_reset(struct rxe_qp *qp);
void rxe_responder_destroy(struct rxe_qp *qp);

bool rxe_responder_take(struct rxe_qp *qp, const struct rxe_packet *packet,
			struct rxe_source *source);
u32 rxe_responder_room(const struct rxe_qp *qp, const struct rxe_packet *packet);
void rxe_responder_nak(struct rxe_qp *qp, u8 syndrome, u32 psn);

#endif
