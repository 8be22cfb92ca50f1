// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat.h"
#include "base/timer.h"

static enum hrtimer_restart timer_fired(struct hrtimer *hrtimer)
{
	struct rxe_timer *timer = container_of(hrtimer, struct rxe_timer, hrtimer);

	WRITE_ONCE(timer->expires, KTIME_MAX);
	rxe_engine_kick(timer->engine);
	return HRTIMER_NORESTART;
}

void rxe_timer_start(struct rxe_timer *timer, ktime_t deadline)
{
	rxe_engine_assert_owned(timer->engine);
	WRITE_ONCE(timer->expires, deadline);
	hrtimer_start(&timer->hrtimer, deadline, HRTIMER_MODE_ABS_SOFT);
}

void rxe_timer_init(struct rxe_timer *timer, struct rxe_engine *engine)
{
	hrtimer_setup(&timer->hrtimer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	timer->engine = engine;
	timer->expires = KTIME_MAX;
}

/* The engine is stopped. */
void rxe_timer_destroy(struct rxe_timer *timer)
{
	hrtimer_cancel(&timer->hrtimer);
}
