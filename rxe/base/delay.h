/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue of engines that sit out a delay, ordered by deadline, on one high-resolution timer.
 * No delay ends early, and equal delays end in the order in which they began.
 */
#ifndef RXE_BASE_DELAY_H
#define RXE_BASE_DELAY_H

#include <linux/hrtimer.h>
#include <linux/timerqueue.h>

#include "base/engine.h"

struct rxe_delay {
	struct timerqueue_node node;
	struct rxe_engine *engine;
	bool pending;
};

struct rxe_delay_queue {
	spinlock_t lock;	/* protects waiting, and each delay's node and pending */
	struct timerqueue_head waiting;
	spinlock_t waking;	/* held while the timer runs engines */
	struct hrtimer timer;
};

static inline bool rxe_delay_pending(const struct rxe_delay *delay)
{
	return READ_ONCE(delay->pending);
}

void rxe_delay_queue_init(struct rxe_delay_queue *queue);
void rxe_delay_queue_destroy(struct rxe_delay_queue *queue);

void rxe_delay_init(struct rxe_delay *delay, struct rxe_engine *engine);
void rxe_delay_start(struct rxe_delay_queue *queue, struct rxe_delay *delay, u64 ns);
void rxe_delay_cancel(struct rxe_delay_queue *queue, struct rxe_delay *delay);
void rxe_delay_destroy(struct rxe_delay_queue *queue, struct rxe_delay *delay);

#endif
