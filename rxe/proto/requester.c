// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mem/mr.h"
#include "proto/dispatch.h"
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/response.h"
#include "proto/trace.h"
#include "proto/transmit.h"

static bool may_send(const struct rxe_qp *qp)
{
	enum ib_qp_state state = rxe_qp_state(qp);

	return state == IB_QPS_RTS || state == IB_QPS_SQD;
}

/* Every request that was fetched ends here, once and in order. */
static void retire(struct rxe_qp *qp, struct rxe_swr *wr, enum rxe_reason reason)
{
	struct rxe_requester *req = &qp->req;
	bool signal = reason || qp->signal_all || wr->send_flags & IB_SEND_SIGNALED;
	struct ib_wc wc = {
		.wr_id = wr->wr_id,
		.opcode = wr->verb.wc_opcode,
		.byte_len = wr->sg.length,
	};

	rxe_engine_assert_owned(&req->half.engine);
	if (req->cursor == wr)
		req->cursor = rxe_sq_after(&req->sq, wr);
	if (likely(!reason)) {
		req->completed++;
		req->completed_bytes += wc.byte_len;
	}
	rxe_sq_retire(&req->sq, wr);
	if (signal)
		rxe_qp_complete(qp, &req->half, &wc, reason, false);
}

static void retire_finished(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_swr *wr;

	while ((wr = rxe_sq_oldest(&req->sq)) && wr->started && may_send(qp)) {
		if (unlikely(wr->reason)) {
			/* The state comes first: a program may ask as soon as it has polled. */
			if (qp->transport == RXE_RC)
				rxe_qp_fail(qp, &req->half);
			else
				rxe_qp_set_state(qp, IB_QPS_SQE);
		} else if (rxe_psn_before(req->una, wr->psn + wr->psns)) {
			return;
		}
		retire(qp, wr, wr->reason);
	}
}

/* Everything before @psn is done. */
void rxe_requester_advance(struct rxe_qp *qp, u32 psn)
{
	struct rxe_requester *req = &qp->req;

	if (!rxe_psn_before(req->una, psn))
		return;

	req->una = psn;
	req->next = rxe_psn_max(req->next, psn);
	req->high = rxe_psn_max(req->high, psn);
	while (rxe_awaited_count(req) &&
	       !rxe_psn_before(psn, rxe_awaited_at(req, req->awaited_head)->end))
		req->awaited_head++;
	retire_finished(qp);
}

/* Nothing from @wr on is sent any more. The requests before it still finish as they would have. */
void rxe_requester_fail(struct rxe_qp *qp, struct rxe_swr *wr, enum rxe_reason reason,
			const struct rxe_detail *detail)
{
	wr->reason = reason;
	rxe_report(qp, reason, .fatal = true, .wr = wr, .detail = detail);
}

/* A view on the buffers of @wr would not open: a page is being fetched, or the request fails. */
void rxe_requester_refused(struct rxe_qp *qp, struct rxe_swr *wr, enum rxe_reason reason,
			   const struct rxe_detail *detail)
{
	if (reason == RXE_R_PAGE_MISS)
		rxe_report(qp, reason, .wr = wr, .detail = detail);
	else
		rxe_requester_fail(qp, wr, reason, detail);
}

void rxe_requester_fail_oldest(struct rxe_qp *qp, enum rxe_reason reason)
{
	struct rxe_swr *wr = rxe_sq_oldest(&qp->req.sq);

	if (wr && may_send(qp)) {
		rxe_requester_fail(qp, wr, reason, NULL);
		retire_finished(qp);
	}
}

/* Asked only before a request first starts, so a fence never holds up a retransmission. */
static bool may_start(struct rxe_qp *qp, struct rxe_swr *wr)
{
	struct rxe_requester *req = &qp->req;

	if (rxe_qp_state(qp) != IB_QPS_RTS)
		return false;
	/* An earlier request may yet be sent again, and need the key. */
	if (wr->opcode == IB_WR_LOCAL_INV)
		return wr == rxe_sq_oldest(&req->sq);
	return !(wr->send_flags & IB_SEND_FENCE && rxe_awaited_count(req));
}

static void start(struct rxe_qp *qp, struct rxe_swr *wr)
{
	struct rxe_requester *req = &qp->req;

	if (qp->transport == RXE_UD && !wr->reason && wr->sg.length > READ_ONCE(qp->dev->mtu))
		wr->reason = RXE_R_WR_BAD_LENGTH;

	wr->started = true;
	wr->psn = req->assigned;
	wr->psns = wr->reason || wr->verb.flags & RXE_VERB_LOCAL ? 0 :
		   rxe_psn_count(wr->sg.length, qp->attr.mtu_shift);
	req->assigned += wr->psns;
	trace_rxe_work_request(qp, wr);
	if (unlikely(wr->reason))
		rxe_requester_fail(qp, wr, wr->reason, NULL);
}

/* Carries out a request that sends nothing. It may wait for copies, so not inside a section. */
void rxe_requester_start_local(struct rxe_qp *qp, struct rxe_swr *wr)
{
	if (wr->opcode == IB_WR_BIND_MW)
		wr->reason = rxe_mw_bind(&wr->bind, qp->pd, qp->qpn);
	else if (wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_REG_MR_INTEGRITY)
		wr->reason = rxe_mr_register(wr->reg.key, qp->pd, wr->reg.access,
					     wr->opcode == IB_WR_REG_MR_INTEGRITY);
	else if (!rxe_key_invalidate(wr->invalidate_key, qp->pd, qp->qpn, false))
		wr->reason = RXE_R_INVALIDATE_REFUSED;

	start(qp, wr);
	rxe_engine_spend(&qp->req.half.engine, 0);
	retire_finished(qp);
}

static struct rxe_swr *fetch(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_swr *wr;

	if (!rxe_sq_has_unfetched(&req->sq))
		return NULL;

	wr = rxe_sq_fetch(&req->sq);
	if (unlikely(!wr)) {
		rxe_report(qp, RXE_R_NO_MEMORY);
		rxe_half_wait_for_room(qp, &req->half);
	}
	return wr;
}

/* The request that has the next PSN, or a local one that is due and not yet started, or NULL. */
struct rxe_swr *rxe_requester_current(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_swr *wr;

	if (!may_send(qp))
		return NULL;

	for (wr = req->cursor;; wr = rxe_sq_after(&req->sq, wr)) {
		wr = wr ?: fetch(qp);
		req->cursor = wr;
		if (!wr)
			return NULL;

		if (!wr->started) {
			if (!may_start(qp, wr))
				return NULL;
			if (wr->verb.flags & RXE_VERB_LOCAL)
				return wr;
			start(qp, wr);
		}
		if (wr->reason)
			return NULL;
		if (rxe_psn_before(req->next, wr->psn + wr->psns))
			return wr;
	}
}

/* Returns true if the budget ran out first. */
static noinline bool flush(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_half *half = &req->half;

	rxe_store_purge(&half->store);
	req->draining = false;
	/* After SQE the queue goes on from here. */
	rxe_requester_set_psn(qp, req->high);

	while (req->sq.fetched_count || rxe_sq_has_unfetched(&req->sq)) {
		if (rxe_engine_spent(&half->engine))
			return true;
		rxe_engine_spend(&half->engine, 0);
		rxe_report(qp, RXE_R_FLUSHED);

		if (req->sq.fetched_count) {
			retire(qp, rxe_sq_oldest(&req->sq), RXE_R_FLUSHED);
		} else {
			struct ib_wc wc = { .wr_id = rxe_sq_retire_unfetched(&req->sq) };

			rxe_qp_complete(qp, half, &wc, RXE_R_FLUSHED, false);
		}
	}
	return false;
}

/* The engine is stopped. A program that keeps posting cannot make this last. */
void rxe_requester_flush_all(struct rxe_qp *qp)
{
	qp->req.half.engine.budget = (RXE_MAX_WR + 1) * RXE_STEP_COST;
	local_bh_disable();
	flush(qp);
	rxe_half_end_run(qp, &qp->req.half);
	local_bh_enable();
}

static void check_drained(struct rxe_qp *qp)
{
	struct rxe_swr *wr = rxe_sq_oldest(&qp->req.sq);

	if (wr && wr->started)
		return;
	qp->req.draining = false;
	if (qp->attr.notify_drained)
		rxe_events_raise(&qp->events, IB_EVENT_SQ_DRAINED);
}

/* Returns true if the budget ran out first. */
static bool take_held_responses(struct rxe_qp *qp)
{
	struct rxe_half *half = &qp->req.half;

	while (!rxe_engine_spent(&half->engine))
		if (!(rxe_early_first(&half->store) && rxe_response_take_early(qp)) &&
		    (rxe_inbox_empty(&half->store) || !rxe_dispatch_inbox(qp, half)))
			return false;
	return true;
}

static bool run(struct rxe_engine *engine)
{
	struct rxe_qp *qp = container_of(engine, struct rxe_qp, req.half.engine);
	bool reliable = qp->transport == RXE_RC;
	bool more = take_held_responses(qp);

	if (likely(may_send(qp))) {
		if (reliable && !more)
			rxe_recovery_review(qp);
		more |= rxe_transmit(qp);
		retire_finished(qp);
		if (reliable)
			rxe_recovery_set_timer(qp);
	}

	if (unlikely(rxe_qp_state(qp) >= IB_QPS_SQE))
		more = flush(qp);
	else if (unlikely(qp->req.draining))
		check_drained(qp);
	rxe_half_end_run(qp, &qp->req.half);
	return more;
}

void rxe_requester_set_psn(struct rxe_qp *qp, u32 psn)
{
	struct rxe_requester *req = &qp->req;

	req->una = psn;
	req->next = psn;
	req->high = psn;
	req->assigned = psn;
	req->awaited_head = req->awaited_tail;
	rxe_recovery_init(qp);
}

int rxe_requester_init(struct rxe_qp *qp, const struct ib_qp_init_attr *attr)
{
	static struct lock_class_key requester_class;

	rxe_half_init(qp, &qp->req.half, run, &requester_class);
	qp->req.half.engine.keep_order = qp->transport != RXE_RC;
	return rxe_sq_init(&qp->req.sq, attr, qp->pd, qp->user);
}

void rxe_requester_reset(struct rxe_qp *qp)
{
	rxe_half_reset(qp, &qp->req.half);
	rxe_sq_reset(&qp->req.sq);
	qp->req.cursor = NULL;
	qp->req.draining = false;
	rxe_requester_set_psn(qp, 0);
}

void rxe_requester_destroy(struct rxe_qp *qp)
{
	rxe_sq_destroy(&qp->req.sq);
	kfree(qp->req.awaited);
}
