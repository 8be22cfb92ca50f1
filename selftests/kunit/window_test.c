// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The congestion window's laws, which hold however its constants are tuned. */
#include "dice.h"
#include "proto/window.h"

#define MTU_SHIFT	10
#define FAST_RTT	(100 * NSEC_PER_USEC)

static struct rxe_window busy_window(void)
{
	struct rxe_window window;

	rxe_window_init(&window, MTU_SHIFT);
	window.in_use = true;
	return window;
}

static void round_trips(struct rxe_window *window, int count, u64 rtt)
{
	while (count--) {
		rxe_window_sample(window, rtt);
		for (u32 left = window->size; left; left--)
			rxe_window_acked(window, 1);
	}
}

static void slow_start_doubles_up_to_the_limit(struct kunit *test)
{
	struct rxe_window window = busy_window();
	u32 first = window.size;

	round_trips(&window, 1, FAST_RTT);
	KUNIT_EXPECT_EQ(test, window.size, 2 * first);
	round_trips(&window, 12, FAST_RTT);
	KUNIT_EXPECT_EQ(test, window.size, window.max);
}

static void an_unfilled_window_does_not_grow(struct kunit *test)
{
	struct rxe_window window = busy_window();
	u32 first = window.size;

	window.in_use = false;
	round_trips(&window, 5, FAST_RTT);
	KUNIT_EXPECT_EQ(test, window.size, first);
}

static void a_loss_cuts_it_and_growth_is_then_a_packet_a_round_trip(struct kunit *test)
{
	struct rxe_window window = busy_window();
	u32 before = window.size, after;

	rxe_window_reduce(&window);
	after = window.size;
	KUNIT_EXPECT_LT(test, after, before);
	KUNIT_EXPECT_GE(test, after, before / 2);
	round_trips(&window, 10, FAST_RTT);
	KUNIT_EXPECT_EQ(test, window.size, after + 10);
}

static void a_timeout_starts_slowly_again(struct kunit *test)
{
	struct rxe_window window = busy_window();

	round_trips(&window, 12, FAST_RTT);
	rxe_window_collapse(&window);
	KUNIT_EXPECT_EQ(test, window.size, RXE_MIN_WINDOW);
	round_trips(&window, 3, FAST_RTT);
	KUNIT_EXPECT_EQ(test, window.size, 8 * RXE_MIN_WINDOW);
	KUNIT_EXPECT_LE(test, window.threshold, window.max / 2);
}

static void a_long_queue_shrinks_it_and_a_long_path_does_not(struct kunit *test)
{
	struct rxe_window queued = busy_window(), distant = busy_window();

	round_trips(&queued, 12, FAST_RTT);
	round_trips(&queued, 100, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_GE(test, queued.size, queued.standing);
	KUNIT_EXPECT_LE(test, queued.size, queued.standing + 2);

	round_trips(&distant, 12, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_EQ(test, distant.size, distant.max);
}

/* Every round trip is long, so only the count of packets shows that the delay is a queue. */
static void a_long_queue_in_the_host_shrinks_it_from_the_start(struct kunit *test)
{
	struct rxe_window window = busy_window();

	window.in_host = window.max;
	round_trips(&window, 12, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_GE(test, window.size, window.standing / 8);
	KUNIT_EXPECT_LE(test, window.size, window.standing / 8 + 1);

	window.in_host = 0;
	round_trips(&window, 10, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_GT(test, window.size, window.standing / 8 + 8);
}

static void a_long_queue_in_the_host_lets_it_regain_the_floor(struct kunit *test)
{
	struct rxe_window window = busy_window();

	window.in_host = window.max;
	round_trips(&window, 12, 100 * NSEC_PER_MSEC);
	rxe_window_collapse(&window);
	KUNIT_ASSERT_LT(test, window.size, window.standing / 8);
	round_trips(&window, 10, 100 * NSEC_PER_MSEC);
	KUNIT_EXPECT_GE(test, window.size, window.standing / 8);
}

static void the_estimate_follows_rfc_6298(struct kunit *test)
{
	struct rxe_window window = busy_window();

	rxe_window_sample(&window, 8000000);
	KUNIT_EXPECT_EQ(test, window.srtt, 8000000);
	KUNIT_EXPECT_EQ(test, window.rttvar, 4000000);
	rxe_window_sample(&window, 16000000);
	KUNIT_EXPECT_EQ(test, window.srtt, 9000000);
	KUNIT_EXPECT_EQ(test, window.rttvar, 5000000);
	KUNIT_EXPECT_EQ(test, window.min_rtt, 8000000);
}

static void jitter_sets_off_no_probe(struct kunit *test)
{
	struct rxe_window window = busy_window();

	for_each_round() {
		u64 rtt = 10 * NSEC_PER_MSEC + dice_below(5 * NSEC_PER_MSEC);

		if (round) {
			KUNIT_ASSERT_GT(test, rxe_window_probe_delay(&window), rtt);
			KUNIT_ASSERT_LT(test, rxe_window_probe_delay(&window), 50 * NSEC_PER_MSEC);
		}
		rxe_window_sample(&window, rtt);
	}
}

static void probes_come_sooner_for_a_while_after_a_loss(struct kunit *test)
{
	struct rxe_window window = busy_window();
	u64 clean;

	round_trips(&window, 10, FAST_RTT);
	clean = rxe_window_probe_delay(&window);

	rxe_window_suspect_loss(&window);
	round_trips(&window, 10, FAST_RTT);
	KUNIT_EXPECT_LT(test, rxe_window_probe_delay(&window), clean / 4);

	for (int i = 0; i < 5000; i++)
		rxe_window_sample(&window, FAST_RTT);
	KUNIT_EXPECT_EQ(test, rxe_window_probe_delay(&window), clean);
}

static void random_event(struct rxe_window *window)
{
	u32 choice = dice_below(40);

	window->in_use = dice_below(8);
	if (choice == 0)
		rxe_window_collapse(window);
	else if (choice < 3)
		rxe_window_reduce(window);
	else if (choice < 10)
		rxe_window_sample(window, dice64() >> dice_below(64));
	else
		rxe_window_acked(window, dice() >> dice_below(32));
}

/* A window without a packet that asks for an ACK would wait for ever. */
static void no_history_leaves_it_stuck_or_unbounded(struct kunit *test)
{
	struct rxe_window window;

	for_each_round() {
		u32 mask;

		if (round % 200 == 0)
			rxe_window_init(&window, 8 + dice_below(5));
		random_event(&window);
		mask = rxe_window_ask_mask(&window);
		KUNIT_ASSERT_GE(test, window.size, RXE_MIN_WINDOW);
		KUNIT_ASSERT_LE(test, window.size, window.max);
		KUNIT_ASSERT_TRUE(test, is_power_of_2(mask + 1) && mask < window.size);
		KUNIT_ASSERT_GT(test, rxe_window_probe_delay(&window), window.srtt);
		KUNIT_ASSERT_LE(test, rxe_window_probe_delay(&window), 5 * NSEC_PER_SEC);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(slow_start_doubles_up_to_the_limit),
	KUNIT_CASE(an_unfilled_window_does_not_grow),
	KUNIT_CASE(a_loss_cuts_it_and_growth_is_then_a_packet_a_round_trip),
	KUNIT_CASE(a_timeout_starts_slowly_again),
	KUNIT_CASE(a_long_queue_shrinks_it_and_a_long_path_does_not),
	KUNIT_CASE(a_long_queue_in_the_host_shrinks_it_from_the_start),
	KUNIT_CASE(a_long_queue_in_the_host_lets_it_regain_the_floor),
	KUNIT_CASE(the_estimate_follows_rfc_6298),
	KUNIT_CASE(jitter_sets_off_no_probe),
	KUNIT_CASE(probes_come_sooner_for_a_while_after_a_loss),
	KUNIT_CASE(no_history_leaves_it_stuck_or_unbounded),
	{}
};

RXE_SUITE(rxe_windows, cases);
