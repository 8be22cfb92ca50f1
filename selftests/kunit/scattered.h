/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Bytes cut at random into allocations of their own, so that KASAN sees a step past any piece. */
#ifndef RXE_KUNIT_SCATTERED_H
#define RXE_KUNIT_SCATTERED_H

#include <kunit/test.h>

#include "mem/extent.h"

#define MAX_PIECES 6

struct scattered {
	struct scatterlist list[MAX_PIECES];
	int count;
};

/* All that these allocate is freed when the case ends. */
u8 *random_bytes(struct kunit *test, size_t length);
void scatter(struct kunit *test, struct scattered *memory, const u8 *bytes, size_t length);
struct rxe_extents *extents_of(struct kunit *test, struct scattered *memory);

bool holds(const struct scattered *memory, const u8 *bytes);

#endif
