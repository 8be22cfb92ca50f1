// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/inet_ecn.h>
#include <rdma/ib_addr.h>

#include "net/gid.h"
#include "proto/dispatch.h"
#include "proto/group.h"
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/response.h"
#include "proto/trace.h"

/* What adapters use. */
#define CNP_INTERVAL_NS (50 * NSEC_PER_USEC)

/* The engine that the packets of a train go to. It runs once, after the last of them. */
struct target {
	struct rxe_qp *qp;
	struct rxe_half *half;
	bool owned;
};

static struct rxe_half *half_for(struct rxe_qp *qp, const struct rxe_packet *packet)
{
	return packet->flags & (RXE_RESPONSE | RXE_CNP) ? &qp->req.half : &qp->resp.half;
}

static void open_target(struct target *target, struct rxe_qp *qp, const struct rxe_packet *packet)
{
	target->qp = qp;
	target->half = half_for(qp, packet);
	target->owned = rxe_engine_try_own(&target->half->engine);
}

static __always_inline void close_target(struct target *target)
{
	if (!target->qp)
		return;

	if (target->owned)
		rxe_engine_release(&target->half->engine, true);
	else
		rxe_engine_kick(&target->half->engine);
	rxe_qp_put(target->qp);
	target->qp = NULL;
}

/* A switch has marked a packet, so its sender must hear of the congestion (IBA A17.9.3). */
static noinline void notify_congestion(struct rxe_qp *qp, struct rxe_half *half)
{
	struct rxe_packet cnp = {};

	if (qp->transport != RXE_RC || !READ_ONCE(qp->dev->port.settings.ecn) ||
	    rxe_half_now(half) - half->last_cnp < CNP_INTERVAL_NS ||
	    rxe_delay_pending(&half->delay))
		return;

	half->last_cnp = rxe_half_now(half);
	rxe_packet_set_opcode(&cnp, RXE_OP_CNP);
	if (rxe_half_send_one(qp, half, &cnp))
		rxe_qp_count(qp, RXE_TX_CNP, 1);
	/* It is the requester that paces READ responses. */
	if (half == &qp->req.half)
		rxe_recovery_congested(qp);
}

/* Returns false if the engine cannot take the packet yet. */
static __always_inline bool take(struct rxe_qp *qp, struct rxe_half *half,
				 const struct rxe_packet *packet, struct rxe_source *source)
{
	const struct rxe_path *origin = source->origin;
	enum rxe_reason reason = rxe_qp_admit(qp, packet, origin, origin->ifindex);

	rxe_engine_assert_owned(&half->engine);
	if (unlikely(reason)) {
		rxe_report(qp, reason, .packet = packet, .origin = origin);
		return true;
	}
	if (rxe_pager_busy(&half->pager))
		return false;

	if (unlikely(INET_ECN_is_ce(origin->envelope.traffic_class)) && packet->length)
		notify_congestion(qp, half);
	if (half == &qp->req.half)
		return rxe_response_take(qp, packet, source);
	return rxe_responder_take(qp, packet, source);
}

static __always_inline void give(struct target *target, const struct rxe_packet *packet,
				 struct rxe_source *source)
{
	struct rxe_stats __percpu *stats = READ_ONCE(target->qp->stats);
	struct rxe_store *store = &target->half->store;
	enum rxe_reason reason;

	trace_rxe_packet_rx(target->qp, packet);
	if (unlikely(stats)) {
		rxe_stats_add(stats, RXE_RX_PACKETS, packet->span);
		rxe_stats_add(stats, RXE_RX_BYTES,
			      rxe_packet_size(packet) + (packet->span - 1) * RXE_MIN_PACKET_SIZE);
	}

	if (likely(target->owned && rxe_inbox_empty(store)) &&
	    take(target->qp, target->half, packet, source))
		return;

	reason = rxe_inbox_add(store, packet, source);
	if (reason)
		rxe_report(target->qp, reason, .packet = packet, .origin = source->origin);
}

/* Consumes the caller's reference to @qp. */
void rxe_dispatch_to(struct rxe_qp *qp, const struct rxe_packet *packet, struct rxe_source *source)
{
	struct target target;

	open_target(&target, qp, packet);
	give(&target, packet, source);
	close_target(&target);
}

/* For the engine's owner: takes the oldest packet in the inbox. Returns false if it could not. */
bool rxe_dispatch_inbox(struct rxe_qp *qp, struct rxe_half *half)
{
	struct rxe_held *held = rxe_inbox_take(&half->store);
	struct rxe_source source;

	if (!held)
		return false;

	source = rxe_held_source(held);
	if (!take(qp, half, &held->packet, &source)) {
		rxe_inbox_put_back(&half->store, held);
		return false;
	}
	rxe_engine_spend(&half->engine, held->packet.length);
	rxe_held_free(&half->store, held);
	return true;
}

static noinline enum rxe_reason deliver_to_group(struct rxe_arrival *arrival,
						 const struct rxe_packet *packet,
						 struct rxe_source *source)
{
	if (!rdma_is_multicast_addr(&arrival->origin.envelope.daddr))
		return RXE_R_RX_NO_GID;
	if (packet->qpn != RXE_MULTICAST_QPN || !(packet->flags & RXE_DETH))
		return RXE_R_RX_NO_QP;
	return rxe_group_deliver(rxe_dev_of_port(arrival->port), packet, source) ?
	       RXE_OK : RXE_R_RX_NO_GROUP;
}

/* Joins to a MIDDLE packet as many more as the engine would take one by one without a question. */
static noinline void join_run(struct rxe_arrival *arrival, struct target *target,
			      struct rxe_packet *packet, struct rxe_source *source)
{
	struct rxe_qp *qp = target->qp;

	if (!target->owned || !rxe_inbox_empty(&target->half->store) ||
	    packet->length != 1U << qp->attr.mtu_shift || trace_rxe_packet_rx_enabled() ||
	    rxe_qp_admit(qp, packet, source->origin, source->origin->ifindex))
		return;

	source->part = packet->length;
	rxe_arrival_join(arrival, packet, packet->flags & RXE_RESPONSE ?
			 rxe_response_room(qp, packet) : rxe_responder_room(qp, packet));
	rxe_stats_add(qp->dev->stats, RXE_RX_PACKETS, packet->span - 1);
}

static __always_inline enum rxe_reason deliver(struct rxe_arrival *arrival, struct target *target,
					       struct rxe_packet *packet,
					       const struct rxe_payload *payload)
{
	struct rxe_source source = {
		.origin = &arrival->origin,
		.data = payload->data,
		.skb = arrival->skb,
		.offset = payload->offset,
		.id = payload->id,
	};
	struct rxe_qp *qp = target->qp;

	if (unlikely(!arrival->gid))
		return deliver_to_group(arrival, packet, &source);

	if (!qp || qp->qpn != packet->qpn || target->half != half_for(qp, packet)) {
		close_target(target);
		qp = rxe_qp_get(arrival->gid, packet->qpn);
		if (!qp)
			return RXE_R_RX_NO_QP;
		open_target(target, qp, packet);
	}
	if (rxe_packet_is_middle(packet) && source.data && !rxe_arrival_done(arrival))
		join_run(arrival, target, packet, &source);
	give(target, packet, &source);
	return RXE_OK;
}

/* For packets that taps and fault rules have had their turn with. */
void rxe_dispatch_packets(struct rxe_arrival *arrival)
{
	struct rxe_dev *dev = rxe_dev_of_port(arrival->port);
	struct target target = {};
	struct rxe_payload payload;
	struct rxe_packet packet;

	rxe_stats_add(dev->stats, RXE_RX_BYTES, arrival->end - arrival->start);
	if (arrival->segment_size < arrival->end - arrival->start)
		rxe_stats_add(dev->stats, RXE_RX_TRAINS, 1);

	do {
		enum rxe_reason unreadable = rxe_arrival_next(arrival, &packet, &payload), reason;

		rxe_stats_add(dev->stats, RXE_RX_PACKETS, 1);
		reason = unreadable ?: deliver(arrival, &target, &packet, &payload);
		if (unlikely(reason))
			rxe_report_incident(dev, NULL, &(struct rxe_incident) {
				.reason = reason,
				.packet = unreadable ? NULL : &packet,
				.origin = &arrival->origin,
			});
	} while (!rxe_arrival_done(arrival));
	close_target(&target);
}

/* A port's deliver(). */
void rxe_dispatch(struct rxe_arrival *arrival)
{
	if (rxe_tapped(arrival->port))
		rxe_taps_show_incoming(arrival);
	if (unlikely(READ_ONCE(arrival->port->faulty)))
		rxe_impair_incoming(arrival);
	else
		rxe_dispatch_packets(arrival);
}
