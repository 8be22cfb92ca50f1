// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/log2.h>
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "proto/window.h"

/*
 * Loss is not the only limit. A deep queue would otherwise hold packets for longer than the
 * transport timeout, and starve TCP, which keeps little in the host's own queues.
 */
#define MAX_QUEUE_DELAY	(4 * NSEC_PER_MSEC)
#define SHRINK_EVERY	8
#define HOST_SHRINK	3

/*
 * A busy QP's timer fires once in the least probe delay, so that is short only where packets get
 * lost. It grows back over a thousand round trips, to just under the shortest transport timeout.
 */
#define LOSSY_PROBE_DELAY	(500 * NSEC_PER_USEC)
#define CLEAN_PROBE_DELAY	(4 * NSEC_PER_MSEC)
#define PROBE_DELAY_STEP	((CLEAN_PROBE_DELAY - LOSSY_PROBE_DELAY) / 1000)

void rxe_window_init(struct rxe_window *window, u32 mtu_shift)
{
	*window = (struct rxe_window) {
		/* The kernel's driver has no back pressure, and itself sends 128 at most. */
		.size = min(SZ_64K >> mtu_shift, 128),
		.max = min(SZ_1M >> mtu_shift, 1024),
		.standing = SZ_32K >> mtu_shift,
		.min_probe_delay = CLEAN_PROBE_DELAY,
	};
	window->threshold = window->max;
}

/* As in RFC 6298. */
void rxe_window_sample(struct rxe_window *window, u64 rtt)
{
	u32 sample = clamp_t(u64, rtt, 1, NSEC_PER_SEC);
	u32 error = max(sample, window->srtt) - min(sample, window->srtt);

	if (window->min_probe_delay < CLEAN_PROBE_DELAY)
		window->min_probe_delay += PROBE_DELAY_STEP;

	window->last_rtt = sample;
	if (!window->srtt) {
		window->srtt = sample;
		window->rttvar = sample / 2;
		window->min_rtt = sample;
		return;
	}
	window->rttvar = window->rttvar - window->rttvar / 4 + error / 4;
	window->srtt = window->srtt - window->srtt / 8 + sample / 8;
	window->min_rtt = min(window->min_rtt, sample);
}

/* The share of the window that sits in a queue is the share of the round trip spent there. */
static bool queue_too_long(const struct rxe_window *window)
{
	u64 delay = window->last_rtt - window->min_rtt;

	return delay > MAX_QUEUE_DELAY &&
	       window->size * delay > (u64)window->standing * window->last_rtt;
}

/*
 * In the host's own queue the packets can be counted, so a flow that came late to a long queue does
 * not take it for the path. There we yield faster and further, since TCP keeps only two skbs in it.
 */
static u32 host_floor(const struct rxe_window *window)
{
	return max_t(u32, window->standing / 8, RXE_MIN_WINDOW);
}

static bool host_queue_too_long(const struct rxe_window *window)
{
	return window->last_rtt > MAX_QUEUE_DELAY &&
	       (u64)min(window->in_host, window->size) * window->last_rtt >
	       (u64)window->size * MAX_QUEUE_DELAY;
}

static void shrink(struct rxe_window *window, u32 credit, u32 floor)
{
	window->credit = min(window->credit, SHRINK_EVERY - 1U) + credit;
	window->size = max(window->size - window->credit / SHRINK_EVERY, min(floor, window->size));
	window->credit %= SHRINK_EVERY;
	window->threshold = window->size;
}

void rxe_window_acked(struct rxe_window *window, u32 packets)
{
	packets = min(packets, window->size);

	/* If those at the floor stood still, a full queue would drop only from those below it. */
	if (host_queue_too_long(window) && window->size > host_floor(window)) {
		shrink(window, HOST_SHRINK * packets, host_floor(window));
	} else if (queue_too_long(window)) {
		shrink(window, packets, window->standing);
	} else if (window->in_use && window->size < window->threshold) {
		window->size = min(window->size + packets, window->threshold);
	} else if (window->in_use && window->size < window->max) {
		window->credit += packets;
		if (window->credit >= window->size)
			window->credit -= window->size++;
	}
}

/* For a loss or a congestion notification, once in a round trip. */
void rxe_window_reduce(struct rxe_window *window)
{
	/* Slow start has overshot by a factor of two; later steps are CUBIC's, to compete. */
	u32 size = window->size < window->threshold ? window->size / 2 : window->size * 7 / 10;

	window->size = max_t(u32, size, RXE_MIN_WINDOW);
	window->threshold = window->size;
	window->credit = 0;
}

/* For a timeout. */
void rxe_window_collapse(struct rxe_window *window)
{
	window->threshold = max_t(u32, max(window->size, window->threshold) / 2, RXE_MIN_WINDOW);
	window->size = RXE_MIN_WINDOW;
	window->credit = 0;
}

void rxe_window_suspect_loss(struct rxe_window *window)
{
	window->min_probe_delay = LOSSY_PROBE_DELAY;
}

u64 rxe_window_probe_delay(const struct rxe_window *window)
{
	return max_t(u64, window->srtt + max_t(u64, window->srtt, 4ULL * window->rttvar),
		     window->min_probe_delay);
}

/* One less than the distance between packets that ask for an ACK: four to eight in a window. */
u32 rxe_window_ask_mask(const struct rxe_window *window)
{
	return rounddown_pow_of_two(window->size / 4 | 1) - 1;
}
