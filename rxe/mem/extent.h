/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A kernel client's scatterlist as one range of bytes, whatever gaps it has. */
#ifndef RXE_MEM_EXTENT_H
#define RXE_MEM_EXTENT_H

#include <linux/scatterlist.h>

struct rxe_extent {
	u64 end;	/* the offset after its last byte */
	u8 *limit;	/* the address after its last byte */
};

struct rxe_extents {
	u32 capacity;
	u32 count;
	struct rxe_extent entries[];
};

static inline u64 rxe_extents_length(const struct rxe_extents *extents)
{
	return extents->count ? extents->entries[extents->count - 1].end : 0;
}

/* Free the result with kvfree(). */
struct rxe_extents *rxe_extents_create(u32 capacity);
int rxe_extents_set(struct rxe_extents *extents, struct scatterlist *list, int count,
		    unsigned int *skip);
void *rxe_extents_map(const struct rxe_extents *extents, u64 offset, u32 *run);

#endif
