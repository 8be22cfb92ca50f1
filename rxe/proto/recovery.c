// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/output.h"
#include "proto/qp.h"
#include "proto/recovery.h"
#include "proto/report.h"
#include "proto/rnr.h"
#include "proto/trace.h"

#define MAX_PROBE_BACKOFF 16

void rxe_recovery_init(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;

	req->recovery = (struct rxe_recovery) {
		.settled = req->una,
		.episode_end = req->una,
		.asked = req->una,
		.retries = qp->attr.retry_cnt,
		.rnr_retries = qp->attr.rnr_retry,
	};
	rxe_window_init(&req->recovery.window, qp->attr.mtu_shift);
}

static void end_timing(struct rxe_requester *req)
{
	struct rxe_recovery *rec = &req->recovery;

	rxe_window_sample(&rec->window, rxe_half_now(&req->half) - rec->timed_at);
	rec->timed_at = 0;
	rec->probe_backoff = 0;
}

/* Accounts for all that was acknowledged since the last time, in one go. */
static __always_inline void settle(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;
	u32 acked = req->una - rec->settled;

	if (!acked)
		return;

	rec->settled = req->una;
	rec->retries = qp->attr.retry_cnt;
	rec->rnr_retries = qp->attr.rnr_retry;
	rec->waiting_since = 0;
	rec->stalled_since = 0;
	if (unlikely(rec->rnr)) {
		rec->rnr = false;
		rxe_delay_cancel(&qp->dev->delays, &req->half.delay);
	}

	if (rec->timed_at && rxe_psn_before(rec->timed_psn, req->una))
		end_timing(req);
	if (req->half.watch.watching && rxe_psn_before(req->half.watch.psn, req->una))
		rxe_half_note_delivered(&req->half);

	/* These would otherwise fall so far behind that they seem ahead. */
	rec->asked = rxe_psn_max(rec->asked, req->una);
	rec->episode_end = rxe_psn_max(rec->episode_end, req->una);
	if (req->direct ||
	    (rec->episode_end != req->una && rec->window.size >= rec->window.threshold))
		return;
	rec->window.in_host = rxe_output_backlog(&qp->sender) >> qp->attr.mtu_shift;
	rxe_window_acked(&rec->window, acked);
}

void rxe_recovery_congested(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	if (rxe_psn_before(req->una, rec->episode_end))
		return;
	rxe_window_reduce(&rec->window);
	rec->episode_end = req->high;
}

static void mend(struct rxe_qp *qp, u32 size)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	rec->resume = rec->mending ? rxe_psn_max(rec->resume, req->next) : req->next;
	rec->mending = true;
	rec->mend_size = min3(size, rec->window.size, req->high - req->una);
	rec->mend_end = req->una + rec->mend_size;
	rec->quiet_since = rxe_half_now(&req->half);
	rxe_window_suspect_loss(&rec->window);
	/* An answer to a packet that went twice says nothing of the round trip. */
	if (rxe_psn_before(rec->timed_psn, rec->mend_end))
		rec->timed_at = 0;
	rxe_requester_rewind(req, req->una);
}

static void go_back(struct rxe_requester *req)
{
	req->recovery.mending = false;
	req->recovery.timed_at = 0;
	req->recovery.asked = req->una;
	rxe_requester_rewind(req, req->una);
}

/* A loss that is known, not guessed. */
static void note_loss(struct rxe_qp *qp)
{
	struct rxe_recovery *rec = &qp->req.recovery;

	/* Without any round trip there could be no probe, and this is the first sign of life. */
	if (rec->timed_at && !rec->window.srtt)
		end_timing(&qp->req);
	rec->timed_at = 0;
	rxe_recovery_congested(qp);
}

static bool use_retry(struct rxe_qp *qp)
{
	if (qp->req.recovery.retries) {
		qp->req.recovery.retries--;
		return true;
	}
	rxe_requester_fail_oldest(qp, RXE_R_RETRY_EXCEEDED);
	return false;
}

/* The peer misses the request at una. */
void rxe_recovery_sequence_nak(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;
	u32 size = 1;

	settle(qp);
	if (req->una == req->high || rec->rnr)
		return;

	note_loss(qp);
	if (rec->mending && rxe_psn_before(req->una, rec->mend_end))
		return;
	if (!use_retry(qp))
		return;

	if (rec->mending && req->una == rec->mend_end)
		size = 2 * rec->mend_size;
	else if (rec->mending)
		rec->peer_keeps = true;
	/* None of a READ's responses can be on the way. */
	if (rxe_awaited_count(req) && rxe_requester_expected(req) == req->una)
		size = rxe_awaited_at(req, req->awaited_head)->end - req->una;
	mend(qp, size);
}

/* The request at una found no receive. The wait uses no transport retry (IBA 9.7.5.2.8). */
void rxe_recovery_rnr_nak(struct rxe_qp *qp, u8 code)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	settle(qp);
	if (rec->rnr && rxe_delay_pending(&req->half.delay))
		return;

	rxe_report(qp, RXE_R_RNR_NAK_RECEIVED, .wr = rxe_sq_oldest(&req->sq));
	if (qp->attr.rnr_retry != RXE_RNR_RETRY_FOREVER && !rec->rnr_retries--) {
		rxe_requester_fail_oldest(qp, RXE_R_RNR_RETRY_EXCEEDED);
		return;
	}

	if (rec->timed_at && !rec->window.srtt)
		end_timing(req);
	rec->rnr = true;
	rec->stalled_since = rec->stalled_since ?: rxe_half_now(&req->half);
	rec->retries = qp->attr.retry_cnt;
	rec->waiting_since = 0;
	req->half.watch.watching = false;
	rxe_early_purge(&req->half.store);
	go_back(req);
	trace_rxe_timer(qp, "rnr", rxe_rnr_delay_ns(code));
	rxe_delay_start(&qp->dev->delays, &req->half.delay, rxe_rnr_delay_ns(code));
}

static void finish_mend(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	rec->mending = false;
	if (req->una != rec->mend_end || rxe_early_first(&req->half.store)) {
		rec->peer_keeps = true;
		req->next = rxe_psn_max(req->next, rec->resume);
	} else if (req->una != req->high) {
		rec->peer_keeps = false;
		note_loss(qp);
		go_back(req);
	}
}

/* When the responses that have come early make the ones before them count as lost. */
static ktime_t gap_deadline(struct rxe_requester *req)
{
	const struct rxe_held *early = rxe_early_first(&req->half.store);

	if (likely(!early) || req->recovery.mending || req->next == req->una)
		return KTIME_MAX;
	return rxe_early_due(&req->half.store, early);
}

static void mend_gap(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	const struct rxe_held *early = rxe_early_first(&req->half.store);

	rxe_report(qp, RXE_R_IMPLIED_NAK, .packet = &early->packet);
	rxe_early_note_asked(&req->half.store, req->una);
	note_loss(qp);
	mend(qp, max(early->psn - req->una, 1U));
}

static ktime_t timeout_deadline(const struct rxe_qp *qp)
{
	ktime_t since = qp->req.recovery.waiting_since;

	return since && qp->attr.timeout ? since + rxe_timeout_ns(qp->attr.timeout) : KTIME_MAX;
}

/* A peer that has never answered gets the retries that the program asked for, and no more. */
static ktime_t probe_deadline(const struct rxe_qp *qp)
{
	const struct rxe_recovery *rec = &qp->req.recovery;

	if (!rec->waiting_since || !qp->attr.timeout || !rec->window.srtt)
		return KTIME_MAX;
	return rec->quiet_since + (rxe_window_probe_delay(&rec->window) << rec->probe_backoff);
}

static void time_out(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	trace_rxe_timer(qp, "transport", rxe_timeout_ns(qp->attr.timeout));
	rxe_report(qp, RXE_R_TIMEOUT, .wr = rxe_sq_oldest(&req->sq));
	rec->stalled_since = rec->stalled_since ?: rec->waiting_since;
	rec->waiting_since = 0;
	if (!use_retry(qp))
		return;

	rxe_window_collapse(&rec->window);
	rxe_window_suspect_loss(&rec->window);
	rec->episode_end = req->high;
	go_back(req);
}

/* Sends the oldest packet, which even a peer that has sent its one NAK answers. It is no retry. */
static void probe(struct rxe_qp *qp)
{
	struct rxe_recovery *rec = &qp->req.recovery;

	trace_rxe_timer(qp, "probe", rxe_half_now(&qp->req.half) - rec->quiet_since);
	rxe_qp_count(qp, RXE_TAIL_PROBES, 1);
	if (rec->probe_backoff < MAX_PROBE_BACKOFF)
		rec->probe_backoff++;
	mend(qp, 1);
}

/* Draws the conclusions from the responses so far, and from the clock. */
void rxe_recovery_review(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;
	ktime_t now;

	settle(qp);
	if (unlikely(rec->mending) && !rxe_psn_before(req->una, rec->mend_end))
		finish_mend(qp);
	if (req->una == req->high)
		return;

	/* Responses wait for a page of ours, which is not the peer's fault. */
	if (unlikely(rxe_pager_busy(&req->half.pager))) {
		rec->waiting_since = 0;
		return;
	}

	now = rxe_half_now(&req->half);
	if (unlikely(now >= timeout_deadline(qp)))
		time_out(qp);
	else if (unlikely(now >= gap_deadline(req)))
		mend_gap(qp);
	else if (unlikely(now >= probe_deadline(qp)))
		probe(qp);
}

void rxe_recovery_set_timer(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	if (req->una == req->high || (rec->rnr && req->next == req->una) ||
	    rxe_pager_busy(&req->half.pager))
		return;

	if (!rec->waiting_since) {
		rec->waiting_since = rxe_half_now(&req->half);
		rec->quiet_since = rec->waiting_since;
		/* On a busy connection the timer is still set, for sooner than anything can be due. */
		if (READ_ONCE(req->half.timer.expires) <=
		    rec->quiet_since + rec->window.min_probe_delay &&
		    !rxe_early_first(&req->half.store))
			return;
	}
	rxe_timer_wake_by(&req->half.timer,
			  min3(timeout_deadline(qp), probe_deadline(qp), gap_deadline(req)));
}

/* The first PSN that may not be sent now. This moves next past what a mend skips. */
u32 rxe_recovery_limit(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;
	u32 limit = req->una + rec->window.size;

	/* One packet finds out whether there is a receive now. More would only feed a storm. */
	if (unlikely(rec->rnr))
		return req->una + 1;

	if (unlikely(rec->mending)) {
		if (rxe_psn_before(req->next, rec->mend_end) || !rec->peer_keeps)
			return rec->mend_end;
		req->next = rxe_psn_max(req->next, rec->resume);
	}

	/* The window may have shrunk past packets that asked for no answer. One more will. */
	return rxe_psn_before(req->una, rec->asked) ? limit : rxe_psn_max(limit, req->next + 1);
}

/* [@first, next) have left. Those that asked for an answer are within [@first_asked, @asked). */
void rxe_recovery_sent(struct rxe_qp *qp, u32 first, u32 first_asked, u32 asked)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_recovery *rec = &req->recovery;

	if (unlikely(rxe_psn_before(first, req->high))) {
		u32 end = rxe_psn_min(req->next, req->high);

		trace_rxe_retransmit(qp, first, end - first);
		rxe_qp_count(qp, RXE_RETRANSMITS, end - first);
		rxe_half_note_resend(qp, &req->half, first, end);
	} else if (first_asked != asked && !rec->timed_at) {
		rec->timed_psn = first_asked;
		rec->timed_at = rxe_half_now(&req->half);
	}

	if (first_asked != asked)
		rec->asked = rxe_psn_max(rec->asked, asked);
	req->high = rxe_psn_max(req->high, req->next);
	rec->window.in_use = req->next - req->una >= rec->window.size / 2;
}
