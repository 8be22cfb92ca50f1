// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sizes.h>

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

static bool trains_work(struct rxe_train_watch *watch)
{
	if (likely(watch->strikes < MAX_STRIKES))
		return true;
	if (time_before(jiffies, watch->abandoned_at + PLAIN_PERIOD))
		return false;
	watch->strikes = 0;
	return true;
}

void rxe_half_open_train(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train,
			 const struct rxe_path *path, bool plain)
{
	const struct rxe_settings *settings = &qp->dev->port.settings;

	/* A queue that is too small for a train may still take a packet. */
	plain |= !READ_ONCE(settings->trains) || half->stalls > 1 || !trains_work(&half->watch);
	rxe_train_open(train, &qp->sender, path, plain);
	train->ecn = qp->transport == RXE_RC && READ_ONCE(settings->ecn);
}

static void count_sent(struct rxe_qp *qp, struct rxe_half *half, const struct rxe_train *train)
{
	rxe_qp_count(qp, RXE_TX_PACKETS, train->count);
	rxe_qp_count(qp, RXE_TX_BYTES, train->bytes);
	if (train->count == 1)
		return;

	rxe_qp_count(qp, RXE_TX_TRAINS, 1);
	if (rxe_train_offloaded(train))
		rxe_qp_count(qp, RXE_TX_TRAINS_OFFLOADED, 1);
}

/* Returns true if the packets are sent or lost, and false if they are to be sent after a wait. */
bool rxe_half_send(struct rxe_qp *qp, struct rxe_half *half, struct rxe_train *train)
{
	enum rxe_reason reason = rxe_train_send(train);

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
	rxe_train_open(&train, &qp->sender, &qp->path, true);
	rxe_qp_add_packet(qp, &train, packet, NULL);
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
