// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/response.h"

/* A NAK for the request at una. */
void rxe_response_nak(struct rxe_qp *qp, u8 syndrome)
{
	static const u8 errors[] = {
		[RXE_NAK_INVALID] = RXE_R_REMOTE_INVALID_REQUEST,
		[RXE_NAK_ACCESS] = RXE_R_REMOTE_ACCESS_ERROR,
		[RXE_NAK_OPERATION] = RXE_R_REMOTE_OPERATION_ERROR,
	};
	u8 value = syndrome & RXE_SYNDROME_VALUE;

	if (rxe_qp_state(qp) == IB_QPS_ERR)
		return;

	if ((syndrome & RXE_SYNDROME_KIND) == RXE_KIND_RNR) {
		rxe_recovery_rnr_nak(qp, value);
	} else if (syndrome == RXE_SYNDROME_SEQUENCE) {
		rxe_report(qp, RXE_R_SEQUENCE_NAK_RECEIVED);
		rxe_recovery_sequence_nak(qp);
	} else {
		rxe_requester_fail_oldest(qp, errors[value]);
	}
}

static bool is_nak(const struct rxe_packet *packet)
{
	return packet->syndrome & RXE_SYNDROME_KIND;
}

static bool is_well_formed(const struct rxe_packet *packet)
{
	u8 kind = packet->syndrome & RXE_SYNDROME_KIND;

	if (packet->length && !(packet->flags & RXE_READ_RESPONSE))
		return false;
	if (kind == RXE_KIND_ACK)
		return true;
	return packet->flags & RXE_ACK &&
	       (kind == RXE_KIND_RNR || (kind == RXE_KIND_NAK &&
		(packet->syndrome & RXE_SYNDROME_VALUE) <= RXE_NAK_OPERATION));
}

/*
 * Peers differ in which of FIRST, MIDDLE and LAST they use when they repeat part of a READ, so only
 * the PSN and the length count.
 */
static bool answers(const struct rxe_qp *qp, const struct rxe_swr *wr,
		    const struct rxe_packet *packet, u32 offset)
{
	if (!(wr->verb.flags & RXE_VERB_ANSWERED))
		return false;
	if (wr->opcode == IB_WR_RDMA_READ)
		return packet->flags & RXE_READ_RESPONSE &&
		       packet->length == min(wr->sg.length - offset,
					     packet->span << qp->attr.mtu_shift);
	if (wr->verb.flags & RXE_VERB_SCATTERS)
		return packet->flags & RXE_ATOMIC_ACK;
	return packet->flags & RXE_READ_RESPONSE && !packet->length;
}

/* The response is for the PSN at una. Returns false if it must wait for a page. */
static bool place(struct rxe_qp *qp, const struct rxe_packet *packet, struct rxe_source *source)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_swr *wr = rxe_sq_oldest(&req->sq);
	bool atomic = packet->flags & RXE_ATOMIC_ACK;
	u32 offset, length = atomic ? sizeof(packet->original) : packet->length;
	enum rxe_reason reason;
	struct rxe_copy *copy;

	if (unlikely(!wr || wr->reason || rxe_qp_state(qp) == IB_QPS_ERR))
		return true;

	offset = (req->una - wr->psn) << qp->attr.mtu_shift;
	if (unlikely(!answers(qp, wr, packet, offset))) {
		rxe_requester_fail_oldest(qp, RXE_R_BAD_RESPONSE);
		return true;
	}

	copy = rxe_copy_begin(&req->half.pager);
	reason = rxe_view_open_local(copy, &copy->to, &wr->sg, offset, length);
	if (likely(!reason) && atomic)
		rxe_view_write(&copy->to, &packet->original, length);
	else if (likely(!reason))
		rxe_source_copy(source, &copy->to, length);
	rxe_copy_end(copy);

	if (likely(!reason))
		rxe_requester_advance(qp, req->una + packet->span);
	else
		rxe_requester_refused(qp, wr, reason, &copy->detail);
	return reason != RXE_R_PAGE_MISS;
}

/* The PSN up to which a response vouches for the requests before it. */
static u32 acknowledges(const struct rxe_packet *packet, u32 psn)
{
	return packet->flags & RXE_ACK && !is_nak(packet) ? psn + 1 : psn;
}

static bool is_in_order(const struct rxe_requester *req, const struct rxe_packet *packet, u32 psn)
{
	return !rxe_psn_before(rxe_requester_expected(req), acknowledges(packet, psn));
}

static __always_inline bool take_in_order(struct rxe_qp *qp, const struct rxe_packet *packet,
					  struct rxe_source *source, u32 psn)
{
	if (psn != qp->req.una || packet->flags & RXE_ACK)
		rxe_requester_advance(qp, acknowledges(packet, psn));
	if (!(packet->flags & RXE_ACK))
		return place(qp, packet, source);
	if (unlikely(is_nak(packet)))
		rxe_response_nak(qp, packet->syndrome);
	return true;
}

static noinline enum rxe_reason take_unusual(struct rxe_qp *qp, const struct rxe_packet *packet,
					     struct rxe_source *source, u32 psn)
{
	struct rxe_requester *req = &qp->req;
	ktime_t now = rxe_half_now(&req->half);

	if (packet->flags & RXE_CNP) {
		rxe_qp_count(qp, RXE_RX_CNP, 1);
		rxe_recovery_congested(qp);
		return RXE_OK;
	}
	if (!is_well_formed(packet))
		return RXE_R_RX_BAD_OPCODE;

	if (rxe_psn_before(psn, req->una)) {
		if (!(packet->flags & RXE_ACK))
			rxe_early_note_duplicate(&req->half.store, psn, now);
		return RXE_R_RX_STALE_RESPONSE;
	}
	if (psn == req->high && packet->syndrome == RXE_SYNDROME_SEQUENCE &&
	    !rxe_awaited_count(req)) {
		rxe_requester_advance(qp, psn);
		return RXE_OK;
	}
	if (!rxe_psn_before(psn, req->high))
		return RXE_R_RX_GHOST_RESPONSE;

	/* It is past a response that has not come. That one is late or lost; time will tell. */
	rxe_requester_advance(qp, rxe_requester_expected(req));
	return rxe_early_add(&req->half.store, packet, source, psn, now) ?:
	       RXE_R_RX_OUT_OF_SEQUENCE;
}

/* Returns false if the packet must wait for a page. */
bool rxe_response_take(struct rxe_qp *qp, const struct rxe_packet *packet,
		       struct rxe_source *source)
{
	struct rxe_requester *req = &qp->req;
	u32 psn = rxe_psn_expand(packet->psn, req->una);
	enum rxe_reason reason;

	if (likely(psn - req->una < req->high - req->una && packet->flags & RXE_RESPONSE &&
		   is_well_formed(packet) && is_in_order(req, packet, psn)))
		return take_in_order(qp, packet, source, psn);

	reason = take_unusual(qp, packet, source, psn);
	if (reason)
		rxe_report(qp, reason, .packet = packet, .origin = source->origin,
			   .first_contact = packet->syndrome == RXE_SYNDROME_SEQUENCE &&
					    reason == RXE_R_RX_STALE_RESPONSE &&
					    !req->recovery.window.srtt,
			   .detail = &(struct rxe_detail) {
				.key = packet->psn, .expected = req->una & RXE_PSN_MASK });
	return true;
}

/* How many responses from this MIDDLE on are in order, and are not the last of their request. */
u32 rxe_response_room(const struct rxe_qp *qp, const struct rxe_packet *packet)
{
	const struct rxe_requester *req = &qp->req;

	if ((packet->psn ^ req->una) & RXE_PSN_MASK || !rxe_awaited_count(req) ||
	    rxe_requester_expected(req) != req->una)
		return 0;
	return rxe_awaited_at(req, req->awaited_head)->end - 1 - req->una;
}

/* Takes the first of the early responses if its turn has come. Returns false if not. */
bool rxe_response_take_early(struct rxe_qp *qp)
{
	struct rxe_half *half = &qp->req.half;
	struct rxe_held *held = rxe_early_first(&half->store);
	struct rxe_source source = rxe_held_source(held);

	if (rxe_pager_busy(&half->pager) || !is_in_order(&qp->req, &held->packet, held->psn))
		return false;

	list_del(&held->node);
	if (!rxe_psn_before(held->psn, qp->req.una) &&
	    !take_in_order(qp, &held->packet, &source, held->psn)) {
		list_add(&held->node, &half->store.early);
		return false;
	}
	rxe_engine_spend(&half->engine, held->packet.length);
	rxe_held_free(&half->store, held);
	return true;
}
