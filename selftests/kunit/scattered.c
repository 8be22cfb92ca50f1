// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "dice.h"
#include "scattered.h"

static void *allocate(struct kunit *test, size_t length)
{
	void *memory = kunit_kzalloc(test, length, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	return memory;
}

u8 *random_bytes(struct kunit *test, size_t length)
{
	u8 *bytes = allocate(test, length);

	dice_fill(bytes, length);
	return bytes;
}

void scatter(struct kunit *test, struct scattered *memory, const u8 *bytes, size_t length)
{
	sg_init_table(memory->list, MAX_PIECES);
	for (memory->count = 0; length; memory->count++) {
		struct scatterlist *sg = &memory->list[memory->count];
		size_t part = memory->count == MAX_PIECES - 1 ? length : 1 + dice_below(length);

		sg_dma_address(sg) = (uintptr_t)memcpy(allocate(test, part), bytes, part);
		sg_dma_len(sg) = part;
		bytes += part;
		length -= part;
	}
}

struct rxe_extents *extents_of(struct kunit *test, struct scattered *memory)
{
	struct rxe_extents *extents = allocate(test, struct_size(extents, entries, MAX_PIECES));

	extents->capacity = MAX_PIECES;
	KUNIT_ASSERT_EQ(test, rxe_extents_set(extents, memory->list, memory->count, NULL),
			memory->count);
	return extents;
}

bool holds(const struct scattered *memory, const u8 *bytes)
{
	for (int i = 0; i < memory->count; i++) {
		const struct scatterlist *sg = &memory->list[i];

		if (memcmp((void *)(uintptr_t)sg_dma_address(sg), bytes, sg_dma_len(sg)))
			return false;
		bytes += sg_dma_len(sg);
	}
	return true;
}
