// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_addr.h>

#include "proto/ah.h"
#include "proto/direct.h"
#include "proto/emit.h"
#include "proto/qp.h"
#include "proto/transmit.h"

#define QKEY_USE_OWN BIT(31)

/* One train in the making. */
struct burst {
	struct rxe_train train;
	struct rxe_copy *copy;
	u32 limit;
	u32 first_asked;	/* equal to asked while no packet has asked for an answer */
	u32 asked;
	bool no_memory;
};

/* The request for the @span PSNs of @wr from @psn. It asks for no ACK. */
void rxe_request_describe(const struct rxe_qp *qp, const struct rxe_swr *wr, u32 psn, u32 span,
			  struct rxe_packet *packet)
{
	u32 offset = (psn - wr->psn) << qp->attr.mtu_shift;
	u32 length = min(wr->sg.length - offset, span << qp->attr.mtu_shift);
	bool last = psn + span == wr->psn + wr->psns;

	rxe_packet_set_opcode(packet,
			      rxe_opcode_of(qp->transport, wr->verb.message, psn == wr->psn, last));
	packet->solicited = last && wr->send_flags & IB_SEND_SOLICITED &&
			    wr->verb.flags & RXE_VERB_SOLICITS;
	packet->ack_request = false;
	packet->qpn = qp->attr.dest_qpn;
	packet->pkey = RXE_DEFAULT_PKEY;
	packet->psn = psn;
	packet->span = span;
	packet->length = packet->flags & RXE_PAYLOAD ? length : 0;
	packet->imm = wr->imm;

	if (packet->flags & RXE_DETH) {
		packet->qpn = wr->ud.qpn & RXE_QPN_MASK;
		packet->qkey = wr->ud.qkey & QKEY_USE_OWN ? qp->attr.qkey : wr->ud.qkey;
		packet->source_qpn = qp->qpn;
	} else if (packet->flags & (RXE_RETH | RXE_ATOMIC)) {
		packet->addr = wr->remote.addr + offset;
		packet->rkey = wr->remote.rkey;
		packet->dma_length = packet->flags & RXE_READ ? length : wr->sg.length;
		packet->swap_add = wr->remote.swap_add;
		packet->compare = wr->remote.compare;
		if (packet->flags & RXE_FLUSH) {
			packet->dma_length = wr->remote.flush_length;
			packet->flush_type = wr->remote.flush_type;
			packet->flush_level = wr->remote.flush_level;
		}
	}
}

/* Counted from the message's start, so that the short train of a FIRST draws no ACK of its own. */
static u32 until_ask(const struct rxe_requester *req, const struct rxe_swr *wr, u32 ask_mask)
{
	return ~(req->next - wr->psn) & ask_mask;
}

static bool should_ask(const struct rxe_qp *qp, const struct burst *burst,
		       const struct rxe_packet *packet)
{
	const struct rxe_recovery *rec = &qp->req.recovery;

	if (packet->flags & RXE_LAST)
		return true;
	if (packet->psn + 1 == burst->limit)
		return rec->mending || !rxe_psn_before(qp->req.una, rec->asked);
	return !rec->window.srtt && packet->psn == qp->req.una;
}

static __always_inline bool add_packet(struct rxe_qp *qp, struct burst *burst,
				       const struct rxe_packet *packet)
{
	if (!rxe_emit(qp, &burst->train, packet, &burst->copy->from)) {
		burst->no_memory = true;
		return false;
	}

	if (packet->ack_request) {
		if (burst->first_asked == burst->asked)
			burst->first_asked = packet->psn;
		burst->asked = packet->psn + packet->span;
	}
	qp->req.next += packet->span;
	return true;
}

static bool open_payload(struct rxe_qp *qp, struct burst *burst, struct rxe_swr *wr, u32 packets)
{
	u32 shift = qp->attr.mtu_shift, offset = (qp->req.next - wr->psn) << shift;
	u32 length = min3(wr->sg.length - offset, packets << shift, (u32)RXE_COPY_MAX);
	struct rxe_copy *copy = burst->copy;
	enum rxe_reason reason;

	reason = rxe_view_open_local(copy, &copy->from, &wr->sg, offset, length);
	if (unlikely(reason))
		rxe_requester_refused(qp, wr, reason, &copy->detail);
	return !reason;
}

/* Adds as much of a SEND or WRITE as may go. Returns true if that was the rest of it. */
static bool add_message(struct rxe_qp *qp, struct burst *burst, struct rxe_swr *wr)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_train *train = &burst->train;
	u32 end = rxe_psn_min(wr->psn + wr->psns, burst->limit);
	u32 ask_mask = rxe_window_ask_mask(&req->recovery.window);
	struct rxe_packet packet;

	rxe_request_describe(qp, wr, req->next, 1, &packet);
	if (!rxe_train_fits(train, &packet) ||
	    !open_payload(qp, burst, wr, min(end - req->next, train->max_count - train->count)))
		return false;

	do {
		packet.ack_request = qp->transport == RXE_RC &&
				     (!until_ask(req, wr, ask_mask) || should_ask(qp, burst, &packet));
		if (!add_packet(qp, burst, &packet))
			return false;
		if (req->next == end)
			return packet.flags & RXE_LAST;

		req->next += rxe_emit_run(train, &packet,
					  min(end - 1 - req->next, until_ask(req, wr, ask_mask)),
					  &burst->copy->from);

		/* One MIDDLE is like the next. */
		if (packet.flags & RXE_FIRST || req->next + 1 == wr->psn + wr->psns)
			rxe_request_describe(qp, wr, req->next, 1, &packet);
		else
			packet.psn = req->next;
	} while (rxe_train_fits(train, &packet));
	return false;
}

/*
 * Responses have no flow control, so a READ is split into requests that the window has room for.
 * A repeated request stays within the one that it repeats. Returns 0 if none may go now.
 */
static u32 request_span(struct rxe_qp *qp, const struct rxe_swr *wr, u32 limit)
{
	struct rxe_requester *req = &qp->req;
	const struct rxe_recovery *rec = &req->recovery;
	u32 i, room = limit - req->next, wanted = wr->psn + wr->psns - req->next;

	if (req->next == req->high) {
		if (rxe_awaited_count(req) >= max_t(u32, qp->attr.max_rd_atomic, 1))
			return 0;
	} else {
		for (i = req->awaited_head; i != req->awaited_tail; i++) {
			u32 end = rxe_awaited_at(req, i)->end;

			if (rxe_psn_before(req->next, end)) {
				wanted = min(wanted, end - req->next);
				break;
			}
		}
	}

	/* Waiting for more room keeps the requests few. */
	if (room < min(wanted, rec->window.size / 2) && req->next != req->una && !rec->mending)
		return 0;
	return min(wanted, room);
}

/* Adds a request that gets a response. Returns true if that was the rest of @wr. */
static bool add_request(struct rxe_qp *qp, struct burst *burst, struct rxe_swr *wr)
{
	struct rxe_requester *req = &qp->req;
	u32 span = request_span(qp, wr, burst->limit);
	bool fresh = req->next == req->high;
	struct rxe_packet packet;

	if (!span)
		return false;

	rxe_request_describe(qp, wr, req->next, span, &packet);
	packet.ack_request = true;
	if (!rxe_train_fits(&burst->train, &packet) ||
	    (packet.length && !open_payload(qp, burst, wr, 1)) || !add_packet(qp, burst, &packet))
		return false;

	if (fresh)
		*rxe_awaited_at(req, req->awaited_tail++) =
			(struct rxe_awaited) { packet.psn, req->next };
	return req->next == wr->psn + wr->psns;
}

static void fill_train(struct rxe_qp *qp, struct burst *burst, struct rxe_swr *wr)
{
	struct rxe_requester *req = &qp->req;
	u32 high = req->high;
	u32 ah = wr->ud.ah;

	burst->copy = rxe_copy_begin(&req->half.pager);
	while (wr->verb.flags & RXE_VERB_ANSWERED ? add_request(qp, burst, wr) :
						    add_message(qp, burst, wr)) {
		if (rxe_train_full(&burst->train) || req->next == burst->limit)
			break;
		if (!rxe_sq_after(&req->sq, wr) && !rxe_sq_has_unfetched(&req->sq)) {
			req->cursor = NULL;
			break;
		}

		/* For now, so that the next request knows whether it is a fresh one. */
		req->high = rxe_psn_max(high, req->next);
		wr = rxe_requester_current(qp);
		if (!wr || !wr->started || (qp->transport == RXE_UD && wr->ud.ah != ah))
			break;
	}
	rxe_copy_end(burst->copy);
	req->high = high;
}

/* Sends one train, from the next PSN on. Returns false if the requester must wait. */
static bool send_train(struct rxe_qp *qp, struct burst *burst, struct rxe_swr *wr, bool multicast)
{
	struct rxe_requester *req = &qp->req;
	u32 first = req->next, awaited_tail = req->awaited_tail;

	if (!rxe_psn_before(first, burst->limit) ||
	    (qp->transport != RXE_RC && !rxe_half_has_room(qp, &req->half)))
		return false;

	burst->first_asked = first;
	burst->asked = first;
	burst->no_memory = false;
	fill_train(qp, burst, wr);
	if (!burst->train.count && !burst->no_memory)
		return false;

	if (!rxe_half_send(qp, &req->half, &burst->train)) {
		req->awaited_tail = awaited_tail;
		rxe_requester_rewind(req, first);
		if (qp->transport == RXE_RC)
			rxe_recovery_congested(qp);
		return false;
	}

	if (qp->transport == RXE_RC) {
		rxe_recovery_sent(qp, first, burst->first_asked, burst->asked);
		return true;
	}
	if (multicast)
		rxe_direct_multicast(qp, wr, burst->train.path);
	rxe_requester_advance(qp, req->next);
	return true;
}

/* Returns false if the requester must wait. */
static bool send_some(struct rxe_qp *qp, struct rxe_swr *wr, u32 limit)
{
	struct rxe_requester *req = &qp->req;
	const struct rxe_path *path = &qp->path;
	struct burst burst __uninitialized;
	bool multicast = false, lost;

	if (qp->transport == RXE_UD) {
		path = rxe_address_find(wr->ud.ah, qp->pd);
		if (!path) {
			rxe_requester_fail(qp, wr, RXE_R_WR_BAD_AH, NULL);
			return false;
		}
		multicast = rdma_is_multicast_addr((struct in6_addr *)&path->envelope.daddr);
	}

	rxe_route_find(&burst.train.route, &qp->sender, path);
	req->direct = burst.train.route.local && !multicast &&
		      rxe_direct_send(qp, wr, path, &burst.train.route);
	if (req->direct)
		return true;

	/* It may have been the train that was lost. */
	lost = req->recovery.mending ? rxe_psn_before(req->next, req->high) :
	       req->next != req->high && rxe_psn_before(req->next, req->recovery.episode_end);
	rxe_half_open_train(qp, &req->half, &burst.train, path, lost || multicast);
	burst.limit = limit;
	return send_train(qp, &burst, wr, multicast);
}

/* Sends what may be sent. Returns true if the budget ran out first. */
bool rxe_transmit(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_half *half = &req->half;

	while ((req->cursor || rxe_sq_has_unfetched(&req->sq)) &&
	       !rxe_delay_pending(&half->delay) && !rxe_pager_busy(&half->pager)) {
		u32 limit = qp->transport == RXE_RC ? rxe_recovery_limit(qp) : req->next + SZ_1K;
		struct rxe_swr *wr = rxe_requester_current(qp);

		if (!wr)
			break;
		if (rxe_engine_spent(&half->engine))
			return true;

		if (unlikely(!wr->started))
			rxe_requester_start_local(qp, wr);
		else if (!send_some(qp, wr, limit))
			break;
	}
	return false;
}
