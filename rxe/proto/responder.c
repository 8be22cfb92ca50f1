// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/dispatch.h"
#include "proto/execute.h"
#include "proto/qp.h"
#include "proto/report.h"

/* No window is wider. What is further ahead, or older, may be from an earlier connection. */
#define MAX_EARLY_DISTANCE	2048
#define MAX_EARLY_AGE_NS	(500 * NSEC_PER_MSEC)

/* The polls of a failed QP slow down from the first interval to the last. */
#define FIRST_POLL_NS		NSEC_PER_MSEC
#define LAST_POLL_NS		(64 * NSEC_PER_MSEC)
#define POLL_SPACING_NS		(100 * NSEC_PER_USEC)	/* between those of all QPs */

void rxe_responder_nak(struct rxe_qp *qp, u8 syndrome, u32 psn)
{
	struct rxe_responder *resp = &qp->resp;

	resp->answer_due = true;
	resp->syndrome = syndrome;
	resp->answer_psn = psn;
	resp->nak_sent = true;
}

/* One ACK serves all that a run has executed. */
static void ack(struct rxe_responder *resp)
{
	if (!resp->answer_due) {
		resp->answer_due = true;
		resp->syndrome = RXE_SYNDROME_ACK;
	}
}

static void send_answer(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_packet packet = {
		.syndrome = resp->syndrome,
		.psn = resp->syndrome == RXE_SYNDROME_ACK ? resp->psn - 1 : resp->answer_psn,
		.msn = resp->msn,
	};

	if (rxe_delay_pending(&resp->half.delay))
		return;
	rxe_packet_set_opcode(&packet, RXE_OP_ACK);
	resp->answer_due = !rxe_half_send_one(qp, &resp->half, &packet);
}

static void nak_gap(struct rxe_qp *qp)
{
	rxe_report(qp, RXE_R_SEQUENCE_NAK_SENT);
	rxe_responder_nak(qp, RXE_SYNDROME_SEQUENCE, qp->resp.psn);
}

static noinline void take_out_of_order(struct rxe_qp *qp, const struct rxe_packet *packet,
				       struct rxe_source *source, u32 psn)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_detail detail = { .key = packet->psn, .expected = resp->psn & RXE_PSN_MASK };
	enum rxe_reason reason = RXE_R_RX_OUT_OF_SEQUENCE, unkept = RXE_OK;
	ktime_t now = rxe_half_now(&resp->half);

	if (rxe_psn_before(psn, resp->psn)) {
		rxe_early_note_duplicate(&resp->half.store, psn, now);
		reason = RXE_R_RX_DUPLICATE;
		if (!(packet->flags & RXE_ANSWERED))
			ack(resp);
		else if (!rxe_reply_repeat(qp, packet, psn))
			reason = RXE_R_RX_CANNOT_REPEAT;
	} else if (!resp->refusing) {
		unkept = psn - resp->psn > MAX_EARLY_DISTANCE ? reason :
			 rxe_early_add(&resp->half.store, packet, source, psn, now);
	}

	rxe_report(qp, unkept ?: reason, .packet = packet, .origin = source->origin,
		   .detail = &detail, .first_contact = !resp->established);
	resp->out_of_step = !resp->established;
	if (unkept && !resp->nak_sent)
		nak_gap(qp);
}

/* Returns false if the request must wait for a page. */
static __always_inline bool take_in_order(struct rxe_qp *qp, const struct rxe_packet *packet,
					  struct rxe_source *source)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_copy *copy = rxe_copy_begin(&resp->half.pager);
	enum rxe_reason reason = RXE_OK;
	u32 psn = resp->psn;
	u8 syndrome;

	if (unlikely(READ_ONCE(qp->dev->port.faulty)))
		reason = rxe_faults_judge_request(&qp->dev->faults, qp->qpn, packet);
	if (likely(!reason))
		reason = rxe_execute_place(qp, copy, packet, source);
	rxe_copy_end(copy);
	syndrome = rxe_execute_finish(qp, packet, source, reason, &copy->detail);
	if (unlikely(reason == RXE_R_PAGE_MISS))
		return false;
	if (qp->transport != RXE_RC)
		return true;

	if (unlikely(syndrome != RXE_SYNDROME_ACK)) {
		rxe_responder_nak(qp, syndrome, psn);
		resp->refusing = true;
		rxe_early_purge(&resp->half.store);
		return true;
	}

	/* A NAK that has not left yet is out of date. */
	resp->syndrome = RXE_SYNDROME_ACK;
	if (packet->flags & RXE_ANSWERED) {
		resp->answer_due = false;
		rxe_reply_start(qp, packet, psn);
	} else if (packet->ack_request) {
		resp->answer_due = true;
	}
	return true;
}

/* Returns false if the request must wait, behind a reply or for a page. */
bool rxe_responder_take(struct rxe_qp *qp, const struct rxe_packet *packet,
			struct rxe_source *source)
{
	struct rxe_responder *resp = &qp->resp;

	if (qp->transport == RXE_RC) {
		if (rxe_reply_pending(&resp->reply))
			return false;
		if (unlikely((packet->psn ^ resp->psn) & RXE_PSN_MASK)) {
			take_out_of_order(qp, packet, source,
					  rxe_psn_expand(packet->psn, resp->psn));
			return true;
		}
	}
	return take_in_order(qp, packet, source);
}

/* How many packets from this MIDDLE on are in order, and fit the message that is in progress. */
u32 rxe_responder_room(const struct rxe_qp *qp, const struct rxe_packet *packet)
{
	const struct rxe_responder *resp = &qp->resp;

	if ((packet->psn ^ resp->psn) & RXE_PSN_MASK || packet->flags != resp->message)
		return 0;
	if (resp->message == RXE_WRITE)
		return (resp->remote.length - 1) >> qp->attr.mtu_shift;
	return (resp->receive->sg.length - resp->received) >> qp->attr.mtu_shift;
}

/* Takes the first of the early requests if its turn has come. Returns false if not. */
static noinline bool take_early(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_store *store = &resp->half.store;
	struct rxe_held *held = rxe_early_first(store);
	struct rxe_source source = rxe_held_source(held);

	if (rxe_psn_before(resp->psn, held->psn) || rxe_pager_busy(&resp->half.pager) ||
	    rxe_qp_state(qp) == IB_QPS_ERR)
		return false;

	list_del(&held->node);
	if (held->psn == resp->psn && !take_in_order(qp, &held->packet, &source)) {
		list_add(&held->node, &store->early);
		return false;
	}
	rxe_engine_spend(&resp->half.engine, held->packet.length);
	rxe_held_free(store, held);
	return true;
}

/*
 * A gap is a loss once the request behind it has waited out the allowance. While packets are still
 * filling it, the NAK waits for the one that asks for an answer, or for them to stop.
 */
static noinline void watch_gap(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_store *store = &resp->half.store;
	const struct rxe_held *early = rxe_early_first(store);
	ktime_t due = rxe_early_due(store, early), now = rxe_half_now(&resp->half);

	if (!rxe_psn_before(resp->psn, early->psn))
		return;
	if (now - early->since >= MAX_EARLY_AGE_NS) {
		rxe_early_purge(store);
		if (!resp->nak_sent)
			nak_gap(qp);
		return;
	}

	if (resp->gap_psn != resp->psn) {
		resp->gap_psn = resp->psn;
		resp->gap_moved_at = now;
	}
	if (!resp->answer_due)
		due = resp->nak_sent ? KTIME_MAX :
		      max_t(ktime_t, due, resp->gap_moved_at + store->allowance_ns);

	if (now >= due && !(resp->answer_due && resp->syndrome != RXE_SYNDROME_ACK)) {
		rxe_early_note_asked(store, resp->psn);
		nak_gap(qp);
	}
	rxe_timer_wake_by(&resp->half.timer,
			  resp->nak_sent ? early->since + MAX_EARLY_AGE_NS : due);
}

/* The provider has no receive doorbell, so what a program posts from now on must be looked for. */
static void poll_later(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	u64 spaced = (u64)atomic_read(&qp->dev->failed_qps) * POLL_SPACING_NS;

	resp->poll_ns = clamp_t(u32, resp->poll_ns + resp->poll_ns / 4, FIRST_POLL_NS,
				LAST_POLL_NS);
	rxe_timer_wake_by(&resp->half.timer,
			  rxe_half_now(&resp->half) + max_t(u64, resp->poll_ns, spaced));
}

/* Returns true if the budget ran out first. */
static noinline bool flush(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_rq *rq = resp->rq;

	rxe_store_purge(&resp->half.store);
	rxe_reply_cancel(&resp->reply);

	while (resp->has_receive ||
	       (!rq->shared && rxe_rq_take(rq, resp->receive, 0) != RXE_R_RX_NO_RECEIVE)) {
		rxe_report(qp, RXE_R_FLUSHED);
		rxe_execute_fail_receive(qp, RXE_R_FLUSHED);
		resp->poll_ns = 0;
		rxe_engine_spend(&resp->half.engine, 0);
		if (rxe_engine_spent(&resp->half.engine))
			return true;
	}

	if (!resp->flushing) {
		resp->flushing = true;
		atomic_inc(&qp->dev->failed_qps);
		if (rq->shared)
			rxe_events_raise(&qp->events, IB_EVENT_QP_LAST_WQE_REACHED);
	}
	if (qp->user && !rq->shared)
		poll_later(qp);
	return false;
}

/* Returns true if the budget ran out first. */
static bool work_through_backlog(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_half *half = &resp->half;

	while (!rxe_engine_spent(&half->engine)) {
		if (rxe_reply_pending(&resp->reply)) {
			if (rxe_qp_state(qp) == IB_QPS_ERR || !rxe_reply_send(qp))
				return false;
		} else if (!(rxe_early_first(&half->store) && take_early(qp)) &&
			   (rxe_inbox_empty(&half->store) || !rxe_dispatch_inbox(qp, half))) {
			return false;
		}
	}
	return true;
}

/* As adapters do, so that a page that is slow to come uses up none of the transport retries. */
static noinline void ask_for_patience(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;

	rxe_responder_nak(qp, RXE_KIND_RNR | qp->attr.min_rnr_timer,
			  rxe_reply_pending(&resp->reply) ? resp->reply.next : resp->psn);
	send_answer(qp);
}

static bool run(struct rxe_engine *engine)
{
	struct rxe_qp *qp = container_of(engine, struct rxe_qp, resp.half.engine);
	struct rxe_responder *resp = &qp->resp;
	bool more = work_through_backlog(qp);

	if (unlikely(rxe_qp_state(qp) == IB_QPS_ERR))
		more = flush(qp);
	else if (unlikely(rxe_pager_slow(&resp->half.pager)) && qp->transport == RXE_RC)
		ask_for_patience(qp);

	if (!rxe_reply_pending(&resp->reply)) {
		if (unlikely(rxe_early_first(&resp->half.store)) && !more)
			watch_gap(qp);
		if (resp->answer_due)
			send_answer(qp);
	}
	rxe_half_end_run(qp, &resp->half);
	return more;
}

int rxe_responder_init(struct rxe_qp *qp, const struct ib_qp_init_attr *attr, struct rxe_rq *srq)
{
	static struct lock_class_key responder_class;
	struct rxe_responder *resp = &qp->resp;

	rxe_half_init(qp, &resp->half, run, &responder_class);
	resp->rq = srq ?: &resp->own_rq;
	if (!srq && rxe_rq_init(resp->rq, qp->pd, attr->cap.max_recv_wr, attr->cap.max_recv_sge,
				qp->user))
		return -ENOMEM;

	resp->receive = kmalloc(struct_size(resp->receive, entries, resp->rq->max_sge),
				GFP_KERNEL_ACCOUNT);
	return resp->receive ? 0 : -ENOMEM;
}

static void stop_flushing(struct rxe_qp *qp)
{
	if (qp->resp.flushing)
		atomic_dec(&qp->dev->failed_qps);
	qp->resp.flushing = false;
}

void rxe_responder_reset(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;

	rxe_half_reset(qp, &resp->half);
	rxe_reply_cancel(&resp->reply);
	stop_flushing(qp);
	if (!resp->rq->shared)
		rxe_ring_discard(&resp->rq->ring);

	resp->psn = 0;
	resp->msn = 0;
	resp->message = 0;
	resp->has_receive = false;
	resp->established = false;
	resp->out_of_step = false;
	resp->answer_due = false;
	resp->nak_sent = false;
	resp->refusing = false;
	resp->saved_count = 0;
	resp->poll_ns = 0;
}

void rxe_responder_destroy(struct rxe_qp *qp)
{
	stop_flushing(qp);
	rxe_ring_destroy(&qp->resp.own_rq.ring);
	kfree(qp->resp.receive);
	kfree(qp->resp.saved);
}
