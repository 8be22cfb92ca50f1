/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Seeded random numbers. Each case starts from the module's seed, so it fails alone as in a run. */
#ifndef RXE_KUNIT_DICE_H
#define RXE_KUNIT_DICE_H

#include <kunit/test.h>

/* For a suite's .init. */
int dice_reset(struct kunit *test);

u32 dice(void);
u64 dice64(void);
u32 dice_below(u32 bound);
void dice_fill(void *bytes, size_t len);

/* Repeats a property's check as often as the rounds parameter says. */
extern unsigned int dice_rounds;
#define for_each_round() for (unsigned int round = 0; round < dice_rounds; round++)

#define RXE_SUITE(suite, cases)							\
	static struct kunit_suite suite = {					\
		.name = #suite, .init = dice_reset, .test_cases = cases		\
	};									\
	kunit_test_suite(suite)

#endif
