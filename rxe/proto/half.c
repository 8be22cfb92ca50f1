// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sizes.h>

#include "net/output.h"
#include "proto/emit.h"
#include "proto/half.h"
#include "proto/qp.h"
#include "proto/report.h"
#include "wire/psn.h"

/* A wait for room doubles from the first to the longest. After the last, the packets are lost. */
#define FIRST_STALL_NS	(25 * NSEC_PER_USEC)
#define STALL_DOUBLINGS	5
#define MAX_STALLS	256

/* What a QP may have in the host's queues where no window holds it back. */
#define MAX_QUEUED	SZ_256K

#define MAX_STRIKES	6
#define PLAIN_PERIOD	(60 * HZ)

void rxe_half_init(struct rxe_qp *qp, struct rxe_half *half, rxe_engine_fn *run,
		   struct lock_class_key *class)
{
	rxe_engine_init(&half->engine, run, class);
	rxe_store_init(&half->store, &qp->dev->held_bytes);
	rxe_timer_init(&half->timer, &half->engine);
	rxe_delay_init(&half->delay, &half->engine);
	rxe_pager_init(&half->pager, &half->engine);
}

/* The engine is stopped. */
void rxe_half_reset(struct rxe_qp *qp, struct rxe_half *half)
{
	rxe_pager_cancel(&half->pager);
	rxe_delay_cancel(&qp->dev->delays, &half->delay);
	rxe_store_purge(&half->store);
	half->stalls = 0;
	half->now = 0;
	half->watch = (struct rxe_train_watch) {};
}

/* The engine is stopped. On return nothing of this half kicks it. */
void rxe_half_silence(struct rxe_qp *qp, struct rxe_half *half)
{
	rxe_half_reset(qp, half);
	rxe_delay_destroy(&qp->dev->delays, &half->delay);
	rxe_timer_destroy(&half->timer);
}

void rxe_half_end_run(struct rxe_qp *qp, struct rxe_half *half)
{
	half->now = 0;
	/* Only now, so that the completion with the cause comes ahead of the other's flushes. */
	if (unlikely(half->failed_qp)) {
		half->failed_qp = false;
		rxe_engine_defer(half == &qp->req.half ? &qp->resp.half.engine :
							 &qp->req.half.engine);
	}
}

void rxe_half_wait_for_room(struct rxe_qp *qp, struct rxe_half *half)
{
	if (!half->stalls)
		half->stalled_since = rxe_half_now(half);
	rxe_delay_start(&qp->dev->delays, &half->delay,
			FIRST_STALL_NS << min_t(u32, half->stalls, STALL_DOUBLINGS));
	if (half->stalls < MAX_STALLS)
		half->stalls++;
}

/*
 * Waits a while, in turn with the device's other QPs, and returns true. If waiting has not helped
 * for long, returns false at once. An skb may not call back, so there is nobody to wake us.
 */
bool rxe_half_stall(struct rxe_qp *qp, struct rxe_half *half)
{
	if (half->stalls == MAX_STALLS)
		return false;
	rxe_half_wait_for_room(qp, half);
	return true;
}

/* Starts a wait if there is none. As on a paused link, this one may last. */
bool rxe_half_has_room(struct rxe_qp *qp, struct rxe_half *half)
{
	if (rxe_sender_queued(&qp->sender) < MAX_QUEUED)
		return true;
	rxe_half_wait_for_room(qp, half);
	return false;
}

static void forgive_strikes(struct rxe_train_watch *watch)
{
	if (unlikely(watch->strikes >= MAX_STRIKES) &&
	    time_after_eq(jiffies, watch->abandoned_at + PLAIN_PERIOD))
		watch->strikes = 0;
}

/* As of the last train that was opened. */
bool rxe_half_uses_trains(const struct rxe_qp *qp, const struct rxe_half *half)
{
	const struct rxe_port *port = &qp->dev->port;

	/* A queue that is too small for a train may still take a packet. */
	return READ_ONCE(port->settings.trains) && !READ_ONCE(port->faulty) &&
	       READ_ONCE(half->stalls) <= 1 && READ_ONCE(half->watch.strikes) < MAX_STRIKES;
}

/* The caller has found @train->route. */
void rxe_half_open_train(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train,
			 const struct rxe_path *path, bool plain)
{
	forgive_strikes(&half->watch);
	rxe_train_open(train, &qp->sender, path, plain || !rxe_half_uses_trains(qp, half));
	train->ecn = qp->transport == RXE_RC && READ_ONCE(qp->dev->port.settings.ecn);
}

static void count_sent(struct rxe_qp *qp, struct rxe_half *half, const struct rxe_train *train)
{
	rxe_qp_count(qp, RXE_TX_PACKETS, train->count);
	rxe_qp_count(qp, RXE_TX_BYTES, train->bytes);
	if (train->count == 1)
		return;

	rxe_qp_count(qp, RXE_TX_TRAINS, 1);
	if (rxe_output_offloads(&train->route))
		rxe_qp_count(qp, RXE_TX_TRAINS_OFFLOADED, 1);
}

/* After RXE_R_NO_MEMORY and RXE_R_TX_QUEUE_FULL nothing has left. Otherwise it is sent or lost. */
static enum rxe_reason output(struct rxe_qp *qp, struct rxe_train *train)
{
	enum rxe_reason reason = rxe_train_close(train);
	struct rxe_port *port = &qp->dev->port;

	if (unlikely(reason))
		return reason;
	if (unlikely(READ_ONCE(port->faulty))) {
		rxe_impair_outgoing(qp, train->skb, train->path);
		return RXE_OK;
	}
	if (rxe_tapped(port))
		rxe_taps_show_outgoing(port, train->skb, train->path);
	return rxe_output(train->skb, train->sender, train->path, &train->route);
}

/* Returns true if the packets are sent or lost, and false if they are to be sent after a wait. */
bool rxe_half_send(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train)
{
	enum rxe_reason reason = output(qp, train);

	rxe_engine_spend(&half->engine, train->bytes);
	if (likely(!reason)) {
		half->stalls = 0;
		count_sent(qp, half, train);
	} else {
		rxe_report(qp, reason);
		if (reason == RXE_R_NO_MEMORY) {
			rxe_half_wait_for_room(qp, half);
			return false;
		}
		if (reason == RXE_R_TX_QUEUE_FULL && rxe_half_stall(qp, half))
			return false;
	}

	if (train->count > 1 && !half->watch.watching) {
		half->watch.watching = true;
		half->watch.psn = train->first_psn + train->count - 1;
		half->watch.age = 0;
	}
	return true;
}

/* Sends a packet without payload to a connected QP's peer. Returns as rxe_half_send() does. */
bool rxe_half_send_one(struct rxe_qp *qp, struct rxe_half *half, struct rxe_packet *packet)
{
	struct rxe_train train __uninitialized;

	packet->qpn = qp->attr.dest_qpn;
	packet->pkey = RXE_DEFAULT_PKEY;
	rxe_route_find(&train.route, &qp->sender, &qp->path);
	rxe_train_open(&train, &qp->sender, &qp->path, true);
	rxe_emit(qp, &train, packet, NULL);
	return rxe_half_send(qp, half, &train);
}

/* The PSNs [@first, @end) were lost and go out again, as plain packets. */
void rxe_half_note_resend(struct rxe_qp *qp, struct rxe_half *half, u32 first, u32 end)
{
	struct rxe_train_watch *watch = &half->watch;

	if (!watch->watching || watch->psn - first >= end - first)
		return;

	watch->watching = false;
	if (++watch->strikes == MAX_STRIKES) {
		watch->abandoned_at = jiffies;
		rxe_report(qp, RXE_R_TRAINS_ABANDONED);
	}
}

/* The watched train has arrived. */
void rxe_half_note_delivered(struct rxe_half *half)
{
	half->watch.watching = false;
	half->watch.strikes = 0;
}
