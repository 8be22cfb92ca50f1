// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat.h"
#include "base/delay.h"

/* Engines woken in one go. The rest follow when other softirqs have had their turn. */
#define WAKE_BATCH 16

static void dequeue(struct rxe_delay_queue *queue, struct rxe_delay *delay)
{
	lockdep_assert_held(&queue->lock);
	if (delay->pending) {
		timerqueue_del(&queue->waiting, &delay->node);
		WRITE_ONCE(delay->pending, false);
	}
}

/* Takes the first delay if it ended by @now. Otherwise sets the timer for it. */
static struct rxe_delay *take_expired(struct rxe_delay_queue *queue, ktime_t now)
{
	struct rxe_delay *delay = NULL;
	struct timerqueue_node *first;

	spin_lock(&queue->lock);
	first = timerqueue_getnext(&queue->waiting);
	if (first && first->expires <= now) {
		delay = container_of(first, struct rxe_delay, node);
		dequeue(queue, delay);
	} else if (first) {
		hrtimer_start(&queue->timer, max(first->expires, ktime_get()),
			      HRTIMER_MODE_ABS_SOFT);
	}
	spin_unlock(&queue->lock);
	return delay;
}

static enum hrtimer_restart wake_expired(struct hrtimer *timer)
{
	struct rxe_delay_queue *queue = container_of(timer, struct rxe_delay_queue, timer);
	ktime_t now = ktime_get();
	struct rxe_delay *delay;
	int woken = 0;

	spin_lock(&queue->waking);
	while ((delay = take_expired(queue, woken++ < WAKE_BATCH ? now : 0)))
		rxe_engine_kick(delay->engine);
	spin_unlock(&queue->waking);
	return HRTIMER_NORESTART;
}

void rxe_delay_start(struct rxe_delay_queue *queue, struct rxe_delay *delay, u64 ns)
{
	rxe_engine_assert_owned(delay->engine);

	spin_lock_bh(&queue->lock);
	dequeue(queue, delay);
	delay->node.expires = ktime_add_ns(ktime_get(), ns);
	WRITE_ONCE(delay->pending, true);
	if (timerqueue_add(&queue->waiting, &delay->node))
		hrtimer_start(&queue->timer, delay->node.expires, HRTIMER_MODE_ABS_SOFT);
	spin_unlock_bh(&queue->lock);
}

void rxe_delay_cancel(struct rxe_delay_queue *queue, struct rxe_delay *delay)
{
	spin_lock_bh(&queue->lock);
	dequeue(queue, delay);
	spin_unlock_bh(&queue->lock);
}

/* The engine is stopped. On return the queue no longer touches it. */
void rxe_delay_destroy(struct rxe_delay_queue *queue, struct rxe_delay *delay)
{
	spin_lock_bh(&queue->waking);
	rxe_delay_cancel(queue, delay);
	spin_unlock_bh(&queue->waking);
}

void rxe_delay_init(struct rxe_delay *delay, struct rxe_engine *engine)
{
	timerqueue_init(&delay->node);
	delay->engine = engine;
	delay->pending = false;
}

void rxe_delay_queue_init(struct rxe_delay_queue *queue)
{
	spin_lock_init(&queue->lock);
	spin_lock_init(&queue->waking);
	timerqueue_init_head(&queue->waiting);
	hrtimer_setup(&queue->timer, wake_expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

void rxe_delay_queue_destroy(struct rxe_delay_queue *queue)
{
	hrtimer_cancel(&queue->timer);
}
