// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "net/gid.h"
#include "net/output.h"
#include "proto/dispatch.h"
#include "proto/impair.h"
#include "proto/qp.h"
#include "proto/report.h"

#define MAX_WAITING 4096
#define LOSING (BIT(RXE_ACTION_DROP) | BIT(RXE_ACTION_PORT_DOWN))
#define WAITING (BIT(RXE_ACTION_DELAY) | BIT(RXE_ACTION_REORDER))

/* One packet, from its envelope on. */
struct parcel {
	struct list_head node;
	struct sk_buff *skb;
	struct rxe_path path;
	ktime_t due;
	u32 qpn;
	bool incoming;
	bool yields;	/* it is due as soon as another packet of its QP has passed it */
};

static void bring_in(struct rxe_dev *dev, const struct parcel *parcel)
{
	struct rxe_arrival arrival;

	arrival.origin = parcel->path;
	if (rxe_arrival_init(&arrival, parcel->skb, parcel->path.envelope.network)) {
		arrival.port = &dev->port;
		arrival.gid = rxe_gid_of_destination(&arrival.origin, arrival.origin.ifindex,
						     RXE_NO_VRF);
		rxe_dispatch_packets(&arrival);
	}
	consume_skb(parcel->skb);
}

/* Consumes the skb. */
static enum rxe_reason pass_on(struct rxe_dev *dev, const struct parcel *parcel,
			       struct rxe_sender *sender)
{
	struct rxe_route route;

	if (parcel->incoming) {
		bring_in(dev, parcel);
		return RXE_OK;
	}

	rxe_route_find(&route, sender, &parcel->path);
	if (!route.netdev) {
		kfree_skb(parcel->skb);
		return RXE_R_TX_NO_ROUTE;
	}
	rxe_taps_show_outgoing(&dev->port, parcel->skb, &parcel->path);
	return rxe_output(parcel->skb, sender, &parcel->path, &route);
}

/* Takes the first packet if it is due. Otherwise sets the timer for it. */
static struct parcel *take_due(struct rxe_delay_line *line)
{
	struct parcel *parcel;

	spin_lock(&line->lock);
	parcel = list_first_entry_or_null(&line->waiting, struct parcel, node);
	if (parcel && parcel->due <= ktime_get()) {
		list_del(&parcel->node);
		line->count--;
	} else if (parcel) {
		rxe_timer_wake_by(&line->timer, parcel->due);
		parcel = NULL;
	}
	spin_unlock(&line->lock);
	return parcel;
}

static bool run(struct rxe_engine *engine)
{
	struct rxe_dev *dev = container_of(engine, struct rxe_dev, delay_line.engine);
	struct parcel *parcel;

	while (!rxe_engine_spent(engine) && (parcel = take_due(&dev->delay_line))) {
		enum rxe_reason reason;

		rxe_engine_spend(engine, parcel->skb->len);
		reason = pass_on(dev, parcel, &dev->delay_line.sender);
		if (reason)
			rxe_report_incident(dev, NULL, &(struct rxe_incident) { .reason = reason });
		kfree(parcel);
	}
	return rxe_engine_spent(engine);
}

/* Consumes the skb. */
static enum rxe_reason make_wait(struct rxe_delay_line *line, const struct parcel *original)
{
	struct parcel *parcel = NULL, *before;

	spin_lock(&line->lock);
	if (line->count < MAX_WAITING)
		parcel = kmemdup(original, sizeof(*parcel), GFP_ATOMIC | __GFP_NOWARN);
	if (parcel) {
		list_for_each_entry_reverse(before, &line->waiting, node)
			if (before->due <= parcel->due)
				break;
		list_add(&parcel->node, &before->node);
		line->count++;
	}
	spin_unlock(&line->lock);
	if (!parcel) {
		kfree_skb(original->skb);
		return RXE_R_INJECTED_DROP;
	}

	rxe_engine_kick(&line->engine);
	return RXE_OK;
}

static void release_overtaken(struct rxe_delay_line *line, const struct parcel *passed)
{
	struct parcel *parcel, *next;
	LIST_HEAD(released);

	spin_lock(&line->lock);
	list_for_each_entry_safe(parcel, next, &line->waiting, node) {
		if (parcel->yields && parcel->qpn == passed->qpn &&
		    parcel->incoming == passed->incoming) {
			parcel->due = 0;
			list_move_tail(&parcel->node, &released);
		}
	}
	list_splice(&released, &line->waiting);
	spin_unlock(&line->lock);
	rxe_engine_kick(&line->engine);
}

/* Consumes the skb. */
static enum rxe_reason forward(struct rxe_dev *dev, struct parcel *parcel,
			       struct rxe_verdict verdict, struct rxe_sender *sender)
{
	enum rxe_reason reason;

	if (verdict.actions & WAITING) {
		parcel->due = ktime_add_us(ktime_get(), verdict.delay_us);
		parcel->yields = !(verdict.actions & BIT(RXE_ACTION_DELAY));
		return make_wait(&dev->delay_line, parcel);
	}

	reason = pass_on(dev, parcel, sender);
	if (READ_ONCE(dev->delay_line.count))
		release_overtaken(&dev->delay_line, parcel);
	return reason;
}

static struct sk_buff *extract(struct rxe_arrival *packets)
{
	u32 size = rxe_arrival_frame_size(packets);
	struct sk_buff *skb = alloc_skb(LL_MAX_HEADER + size, GFP_ATOMIC | __GFP_NOWARN);

	if (!skb)
		return NULL;

	skb_reserve(skb, LL_MAX_HEADER);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, packets->icrc.network == RXE_IPV4 ? RXE_IPV4_SIZE :
									  RXE_GRH_SIZE);
	rxe_arrival_copy(packets, skb_put(skb, size));
	return skb;
}

/* Takes the next of @packets. @qp is its sender, or NULL for one that comes in. */
static enum rxe_reason impair(struct rxe_dev *dev, struct rxe_qp *qp, struct rxe_arrival *packets,
			      const struct rxe_path *path)
{
	struct parcel parcel = { .skb = extract(packets), .path = *path, .incoming = !qp };
	struct rxe_sender *sender = qp ? &qp->sender : NULL;
	struct rxe_verdict verdict = {};
	struct sk_buff *skb = parcel.skb;
	struct rxe_packet packet;

	if (!skb)
		return RXE_R_NO_MEMORY;

	if (!rxe_packet_parse(&packet, skb->data + packets->start, skb->len - packets->start)) {
		parcel.qpn = qp ? qp->qpn : packet.qpn;
		verdict = rxe_faults_judge_packet(&dev->faults, !qp, parcel.qpn, &packet);
	}
	if (verdict.actions & LOSING) {
		kfree_skb(skb);
		return RXE_R_INJECTED_DROP;
	}

	if (verdict.actions & BIT(RXE_ACTION_CORRUPT))
		skb->data[skb->len - RXE_ICRC_SIZE - 1] ^= 1;
	if (verdict.actions & BIT(RXE_ACTION_ECN))
		rxe_envelope_mark_congested(path->envelope.network, skb->data);
	if (verdict.actions & BIT(RXE_ACTION_DUPLICATE)) {
		parcel.skb = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);
		if (parcel.skb)
			forward(dev, &parcel, verdict, sender);
		parcel.skb = skb;
	}
	return forward(dev, &parcel, verdict, sender);
}

static void impair_all(struct rxe_dev *dev, struct rxe_qp *qp, struct rxe_arrival *packets,
		       const struct rxe_path *path)
{
	enum rxe_reason reason;

	do {
		reason = impair(dev, qp, packets, path);
		if (reason)
			rxe_report_incident(dev, qp, &(struct rxe_incident) {
				.reason = reason, .origin = qp ? NULL : path });
	} while (reason != RXE_R_NO_MEMORY && !rxe_arrival_done(packets));
}

/* Takes the place of rxe_output(). To the QP, whatever happens has happened on the wire. */
void rxe_impair_outgoing(struct rxe_qp *qp, struct sk_buff *skb, const struct rxe_path *path)
{
	struct rxe_arrival packets;

	if (rxe_arrival_init(&packets, skb, path->envelope.network))
		impair_all(qp->dev, qp, &packets, path);
	consume_skb(skb);
}

void rxe_impair_incoming(struct rxe_arrival *arrival)
{
	impair_all(rxe_dev_of_port(arrival->port), NULL, arrival, &arrival->origin);
}

int rxe_delay_line_init(struct rxe_delay_line *line)
{
	static struct lock_class_key delay_line_class;

	spin_lock_init(&line->lock);
	INIT_LIST_HEAD(&line->waiting);
	rxe_engine_init(&line->engine, run, &delay_line_class);
	rxe_timer_init(&line->timer, &line->engine);
	return rxe_sender_init(&line->sender);
}

/* Packets that leave the line look at the port's netdev, so this comes before the port is closed. */
void rxe_delay_line_stop(struct rxe_delay_line *line)
{
	rxe_engine_stop(&line->engine);
}

/* The line is stopped, the port is closed and the device has no QPs. */
void rxe_delay_line_destroy(struct rxe_delay_line *line)
{
	struct parcel *parcel, *next;

	rxe_timer_destroy(&line->timer);
	rxe_engine_destroy(&line->engine);
	list_for_each_entry_safe(parcel, next, &line->waiting, node) {
		kfree_skb(parcel->skb);
		kfree(parcel);
	}
	rxe_sender_destroy(&line->sender);
}
