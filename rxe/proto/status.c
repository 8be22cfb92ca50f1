// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/direct.h"
#include "proto/qp.h"
#include "proto/status.h"

static bool find_local_wait(const struct rxe_half *half, struct rxe_status *status)
{
	if (rxe_pager_busy(&half->pager)) {
		status->waits_for = "page";
		status->waiting_since = READ_ONCE(half->pager.since);
	} else if (READ_ONCE(half->stalls) && rxe_delay_pending(&half->delay)) {
		status->waits_for = "room";
		status->waiting_since = READ_ONCE(half->stalled_since);
	}
	return status->waits_for;
}

static void find_wait(const struct rxe_qp *qp, struct rxe_status *status)
{
	const struct rxe_recovery *rec = &qp->req.recovery;

	if (rxe_qp_state(qp) == IB_QPS_ERR || find_local_wait(&qp->req.half, status) ||
	    find_local_wait(&qp->resp.half, status))
		return;

	/* The direct path leaves its progress to be accounted for later. */
	if (READ_ONCE(qp->req.una) != READ_ONCE(rec->settled))
		return;

	status->waiting_since = READ_ONCE(rec->stalled_since) ?: READ_ONCE(rec->waiting_since);
	if (status->waiting_since)
		status->waits_for = READ_ONCE(rec->rnr) ? "receive" : "answer";
}

static u32 count_posted(const struct rxe_ring *ring)
{
	return rxe_ring_count(ring, READ_ONCE(ring->index), rxe_ring_producer(ring));
}

/* A UD QP has a path for each destination, so its last datagram decides. */
static const char *path_name(struct rxe_qp *qp)
{
	if (qp->transport == RXE_UD ? READ_ONCE(qp->req.direct) : rxe_direct_possible(qp))
		return "direct";
	if (qp->path.id && qp->path.envelope.network == RXE_ROCE_V1)
		return "plain";
	return rxe_half_uses_trains(qp, &qp->req.half) ? "trains" : "plain";
}

/* The caller keeps the QP from being modified. */
void rxe_status_read(struct rxe_qp *qp, struct rxe_status *status)
{
	const struct rxe_requester *req = &qp->req;

	*status = (struct rxe_status) {
		.path = path_name(qp),
		.next_psn = READ_ONCE(req->high) & RXE_PSN_MASK,
		.unacked_psn = READ_ONCE(req->una) & RXE_PSN_MASK,
		.expected_psn = READ_ONCE(qp->resp.psn) & RXE_PSN_MASK,
		.window = READ_ONCE(req->recovery.window.size),
		.retries_left = READ_ONCE(req->recovery.retries),
		.rnr_retries_left = READ_ONCE(req->recovery.rnr_retries),
		.sends_queued = count_posted(&req->sq.ring),
	};

	/* An SRQ's ring may be replaced. */
	spin_lock_irq(&qp->resp.rq->lock);
	status->receives_queued = count_posted(&qp->resp.rq->ring);
	spin_unlock_irq(&qp->resp.rq->lock);
	find_wait(qp, status);
}
