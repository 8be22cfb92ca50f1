/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Kicks an engine no later than its deadline. A deadline that moves away costs nothing: the timer
 * fires early, and the engine, which compares its deadlines with the clock, sets it again.
 */
#ifndef RXE_BASE_TIMER_H
#define RXE_BASE_TIMER_H

#include <linux/hrtimer.h>

#include "base/engine.h"

struct rxe_timer {
	struct hrtimer hrtimer;
	struct rxe_engine *engine;
	ktime_t expires;	/* KTIME_MAX while idle */
};

void rxe_timer_init(struct rxe_timer *timer, struct rxe_engine *engine);
void rxe_timer_start(struct rxe_timer *timer, ktime_t deadline);
void rxe_timer_destroy(struct rxe_timer *timer);

/* For the engine's owner. KTIME_MAX asks for nothing. */
static inline void rxe_timer_wake_by(struct rxe_timer *timer, ktime_t deadline)
{
	if (deadline < READ_ONCE(timer->expires))
		rxe_timer_start(timer, deadline);
}

#endif
