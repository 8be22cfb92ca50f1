// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "mem/extent.h"

struct rxe_extents *rxe_extents_create(u32 capacity)
{
	struct rxe_extents *extents = kvzalloc(struct_size(extents, entries, capacity), GFP_KERNEL);

	if (extents)
		extents->capacity = capacity;
	return extents;
}

/* Takes as many entries as fit, less the first *@skip bytes, and returns how many that was. */
int rxe_extents_set(struct rxe_extents *extents, struct scatterlist *list, int count,
		    unsigned int *skip)
{
	unsigned int offset = skip ? *skip : 0;
	struct scatterlist *sg;
	u64 end = 0;
	int i;

	if (count < 0 || (count && offset > sg_dma_len(list)))
		return -EINVAL;

	for_each_sg(list, sg, min_t(u32, count, extents->capacity), i) {
		end += sg_dma_len(sg) - offset;
		offset = 0;
		extents->entries[i].end = end;
		/* A device without DMA gets kernel addresses for DMA addresses. */
		extents->entries[i].limit = (u8 *)(uintptr_t)sg_dma_address(sg) + sg_dma_len(sg);
	}
	WRITE_ONCE(extents->count, i);
	if (skip)
		*skip = 0;
	return i;
}

/* The address of the byte at @offset, and in *@run how many follow it. */
void *rxe_extents_map(const struct rxe_extents *extents, u64 offset, u32 *run)
{
	u32 low = 0, high = max(READ_ONCE(extents->count), 1U) - 1;
	const struct rxe_extent *extent;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (offset < extents->entries[middle].end)
			high = middle;
		else
			low = middle + 1;
	}

	/* A client may map a shorter list before it invalidates. Stay inside that list. */
	extent = &extents->entries[low];
	*run = offset < extent->end ? extent->end - offset : 1;
	return extent->limit - *run;
}
