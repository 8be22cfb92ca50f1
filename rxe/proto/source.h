/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where the payload of a packet is. The protocol does not care which of the three it is. */
#ifndef RXE_PROTO_SOURCE_H
#define RXE_PROTO_SOURCE_H

#include <linux/skbuff.h>

#include "compat.h"
#include "mem/copy.h"
#include "net/path.h"

struct rxe_source {
	const struct rxe_path *origin;
	const u8 *data;			/* contiguous bytes; else */
	struct rxe_view *view;		/* the sender's memory, on the direct path; else */
	const struct sk_buff *skb;	/* fragments, from offset on */
	u32 offset;
	u16 part;			/* in a run, @data is in parts of this size; else 0 */
	u16 id;				/* the packet's IPv4 ID */
};

/* Both consume what they copy. A run is consumed whole. */
void rxe_source_read(struct rxe_source *source, void *to, u32 length);
void rxe_source_copy(struct rxe_source *source, struct rxe_view *to, u32 length);

/* Copies 8 bytes, as one store where they are contiguous at both ends. */
static inline void rxe_source_copy_word(struct rxe_source *source, struct rxe_view *to)
{
	if (to->run < sizeof(u64) || !source->view || source->view->run < sizeof(u64))
		rxe_source_copy(source, to, sizeof(u64));
	else
		put_unaligned(get_unaligned((u64 *)rxe_view_skip(source->view, sizeof(u64))),
			      (u64 *)rxe_view_skip(to, sizeof(u64)));
}

#endif
