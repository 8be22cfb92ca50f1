// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/gid.h"
#include "proto/direct.h"
#include "proto/execute.h"
#include "proto/group.h"
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/response.h"
#include "proto/trace.h"
#include "proto/transmit.h"

/* One request on its way from @qp to @peer. */
struct transfer {
	struct rxe_qp *qp;
	struct rxe_qp *peer;
	struct rxe_swr *wr;
	struct rxe_packet packet;
	struct rxe_source source;
	enum rxe_reason local;	/* the sender's buffers are at fault */
	enum rxe_reason remote;	/* the peer refuses */
};

/* Each side faults its own pages in, so that a mapping that hangs holds up only its owner. */
static __always_inline void place(struct transfer *transfer, struct rxe_copy *copy)
{
	const struct rxe_packet *packet = &transfer->packet;
	struct rxe_responder *resp = &transfer->peer->resp;

	copy->pager = &resp->half.pager;
	transfer->remote = rxe_execute_place(transfer->peer, copy, packet, &transfer->source);
	if (packet->flags & RXE_READ && !transfer->remote)
		transfer->remote = rxe_view_open_remote(copy, &copy->from, &resp->remote,
							packet->dma_length);
	copy->pager = &transfer->qp->req.half.pager;
}

/* An atomic cannot be tried again, so the page for its result must be there before it. */
static noinline void move_atomic(struct transfer *transfer, struct rxe_copy *copy)
{
	const struct rxe_sg *sg = &transfer->wr->sg;
	enum rxe_reason result = rxe_view_open_local(copy, &copy->to, sg, 0, sizeof(u64));

	if (result != RXE_R_PAGE_MISS)
		place(transfer, copy);
	if (transfer->remote)
		return;

	transfer->local = result ?: rxe_view_reopen_local(copy, &copy->to, sg, 0, sizeof(u64));
	if (!transfer->local)
		rxe_view_write(&copy->to, &transfer->peer->resp.original, sizeof(u64));
}

/* Errors are found in the order in which the wire would find them. */
static void move_data(struct transfer *transfer, struct rxe_copy *copy)
{
	const struct rxe_packet *packet = &transfer->packet;
	const struct rxe_swr *wr = transfer->wr;
	u32 offset = (packet->psn - wr->psn) << transfer->qp->attr.mtu_shift;

	if (packet->flags & RXE_ATOMIC) {
		move_atomic(transfer, copy);
		return;
	}

	if (packet->length)
		transfer->local = rxe_view_open_local(copy, &copy->from, &wr->sg, offset,
						      packet->length);
	if (unlikely(transfer->local))
		return;

	transfer->source.view = &copy->from;
	place(transfer, copy);
	if (transfer->remote || !(packet->flags & RXE_READ))
		return;

	transfer->local = rxe_view_open_local(copy, &copy->to, &wr->sg, offset, packet->dma_length);
	if (likely(!transfer->local))
		rxe_view_copy(&copy->to, &copy->from, packet->dma_length);
}

/* The data comes first, then the receive's completion, then the send's. */
static void carry_out(struct transfer *transfer)
{
	const struct rxe_packet *packet = &transfer->packet;
	struct rxe_qp *qp = transfer->qp;
	struct rxe_copy *copy = rxe_copy_begin(&qp->req.half.pager);
	u8 syndrome;

	move_data(transfer, copy);
	rxe_copy_end(copy);
	qp->req.half.stalls = 0;
	rxe_engine_spend(&qp->req.half.engine,
			 packet->flags & RXE_READ ? packet->dma_length : packet->length);
	if (unlikely(transfer->local)) {
		rxe_requester_refused(qp, transfer->wr, transfer->local, &copy->detail);
		return;
	}

	trace_rxe_direct(transfer->peer, packet);
	syndrome = rxe_execute_finish(transfer->peer, packet, &transfer->source, transfer->remote,
				      &copy->detail);
	if (unlikely(transfer->remote == RXE_R_PAGE_MISS))
		return;

	rxe_qp_count(qp, RXE_DIRECT_REQUESTS, 1);
	if (likely(syndrome == RXE_SYNDROME_ACK) || qp->transport != RXE_RC)
		rxe_requester_advance(qp, packet->psn + packet->span);
	else
		rxe_response_nak(qp, syndrome);
}

static bool has_backlog(struct rxe_responder *resp)
{
	return !rxe_inbox_empty(&resp->half.store) || rxe_reply_pending(&resp->reply) ||
	       resp->answer_due || rxe_pager_busy(&resp->half.pager);
}

/* The peer's responder is owned and has no backlog. Returns false if the wire must do. */
static bool offer(struct transfer *transfer, const struct rxe_local_gid *gid)
{
	const struct rxe_packet *packet = &transfer->packet;
	struct rxe_qp *qp = transfer->qp, *peer = transfer->peer;

	/* Whatever is amiss, packets will find it, with the retries and counters that go with it. */
	if (rxe_qp_admit(peer, packet, transfer->source.origin, gid->ifindex) ||
	    peer->attr.mtu_shift != qp->attr.mtu_shift)
		return false;
	if (qp->transport == RXE_RC &&
	    ((peer->resp.psn ^ packet->psn) & RXE_PSN_MASK || peer->attr.dest_qpn != qp->qpn))
		return false;

	carry_out(transfer);
	return true;
}

/*
 * Moves the next piece of @wr, or starts a wait. Returns false if it must go as packets. The
 * requester may try to own a responder and never the reverse, so two QPs cannot deadlock.
 */
bool rxe_direct_send(struct rxe_qp *qp, struct rxe_swr *wr, const struct rxe_path *path,
		     const struct rxe_route *route)
{
	const struct rxe_local_gid *gid;
	struct rxe_requester *req = &qp->req;
	struct transfer transfer __uninitialized;
	struct rxe_path origin __uninitialized;
	bool handled = false, busy = true;
	struct rxe_half *half;

	/* Nothing may overtake the packets that are out. */
	if (!rxe_port_direct(&qp->dev->port) || req->next != req->una)
		return false;

	gid = rxe_gid_of_local_peer(path, route->net);
	if (!gid || !rxe_port_direct(gid->port))
		return false;

	rxe_request_describe(qp, wr, req->next,
			     min(wr->psn + wr->psns - req->next,
				 (u32)RXE_COPY_MAX >> qp->attr.mtu_shift), &transfer.packet);
	transfer.peer = rxe_qp_get(gid, transfer.packet.qpn);
	if (!transfer.peer)
		return false;

	transfer.qp = qp;
	transfer.wr = wr;
	transfer.source = (struct rxe_source) { .origin = path, .id = req->next };
	transfer.local = RXE_OK;
	transfer.remote = RXE_OK;
	if (qp->transport == RXE_UD) {
		origin = *path;
		origin.vlan_id = gid->vlan_id;
		origin.envelope.source_port = rxe_sender_port(&qp->sender, path);
		transfer.source.origin = &origin;
	}

	half = &transfer.peer->resp.half;
	if (rxe_engine_try_own(&half->engine)) {
		busy = has_backlog(&transfer.peer->resp);
		handled = !busy && offer(&transfer, gid);
		/* Packets bring the timeouts and RNR NAKs that put an end to a long wait. */
		if (unlikely(busy) && rxe_pager_slow(&half->pager))
			busy = false;
		rxe_engine_release(&half->engine, half->failed_qp);
	}
	rxe_qp_put(transfer.peer);
	return busy ? rxe_half_stall(qp, &req->half) : handled;
}

/* Whether a connected QP's next request would be offered directly. The QP is not being modified. */
bool rxe_direct_possible(struct rxe_qp *qp)
{
	const struct rxe_local_gid *gid = NULL;
	struct rxe_route route;
	bool possible;

	if (!qp->path.id)
		return false;

	local_bh_disable();
	rcu_read_lock();
	rxe_route_find(&route, &qp->sender, &qp->path);
	if (route.local)
		gid = rxe_gid_of_local_peer(&qp->path, route.net);
	possible = gid && rxe_port_direct(gid->port) && rxe_port_direct(&qp->dev->port);
	rcu_read_unlock();
	local_bh_enable();
	return possible;
}

/* As an adapter does, gives a multicast datagram that has left to the device's own members too. */
void rxe_direct_multicast(struct rxe_qp *qp, const struct rxe_swr *wr, const struct rxe_path *path)
{
	struct rxe_path origin = *path;
	struct rxe_source source = { .origin = &origin, .id = wr->psn };
	enum rxe_reason reason = RXE_R_NO_MEMORY;
	struct rxe_packet packet;
	u8 *data;

	rxe_request_describe(qp, wr, wr->psn, 1, &packet);
	if (packet.qpn != RXE_MULTICAST_QPN || !rxe_group_exists(qp->dev, &path->envelope.daddr))
		return;

	data = kmalloc(packet.length, GFP_ATOMIC | __GFP_NOWARN);
	if (data) {
		struct rxe_copy *copy = rxe_copy_begin(&qp->req.half.pager);

		source.view = &copy->from;
		reason = rxe_view_open_local(copy, &copy->from, &wr->sg, 0, packet.length);
		if (!reason)
			rxe_source_read(&source, data, packet.length);
		rxe_copy_end(copy);
	}

	origin.vlan_id = RXE_NO_VLAN;
	source.data = data;
	if (reason)
		rxe_report(qp, reason, .wr = wr);
	else
		rxe_group_deliver(qp->dev, &packet, &source);
	kfree(data);
}
