// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "dice.h"
#include "wire/psn.h"

#define HALF (1 << 23)

static void order_holds_across_the_wrap(struct kunit *test)
{
	for_each_round() {
		u32 early = round % 2 ? dice() : -dice_below(8);
		u32 late = early + 1 + dice_below(round % 4 < 2 ? 16 : 2 * HALF);

		KUNIT_ASSERT_TRUE(test, rxe_psn_before(early, late));
		KUNIT_ASSERT_FALSE(test, rxe_psn_before(late, early));
		KUNIT_ASSERT_FALSE(test, rxe_psn_before(early, early));
		KUNIT_ASSERT_EQ(test, rxe_psn_min(late, early), early);
		KUNIT_ASSERT_EQ(test, rxe_psn_max(late, early), late);
	}
}

static void expanding_restores_a_nearby_psn(struct kunit *test)
{
	for_each_round() {
		u32 near = dice(), psn = near - HALF + dice_below(2 * HALF);

		KUNIT_ASSERT_EQ(test, rxe_psn_expand(psn & RXE_PSN_MASK, near), psn);
	}
}

/* The duplicate region is the 2^23 PSNs before the expected one. */
static void half_of_the_space_is_the_past(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, rxe_psn_expand(HALF - 1, 0), HALF - 1);
	KUNIT_EXPECT_EQ(test, rxe_psn_expand(HALF, 0), (u32)-HALF);
	KUNIT_EXPECT_EQ(test, rxe_psn_expand(0, 0xffffff), 0x1000000);
}

static void a_message_takes_one_psn_per_packet(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, rxe_psn_count(0, 10), 1);
	KUNIT_EXPECT_EQ(test, rxe_psn_count(1024, 10), 1);
	KUNIT_EXPECT_EQ(test, rxe_psn_count(1025, 10), 2);
	KUNIT_EXPECT_EQ(test, rxe_psn_count(1U << 31, 8), HALF);
	KUNIT_EXPECT_EQ(test, rxe_psn_count(U32_MAX, 12), 1 << 20);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(order_holds_across_the_wrap),
	KUNIT_CASE(expanding_restores_a_nearby_psn),
	KUNIT_CASE(half_of_the_space_is_the_past),
	KUNIT_CASE(a_message_takes_one_psn_per_packet),
	{}
};

RXE_SUITE(rxe_psn, cases);
