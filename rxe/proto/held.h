/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Packets that an engine cannot use yet. They are copied out of their skbs, so that what they cost
 * is what they are charged, and so that they hold nothing of the network's.
 *
 * The inbox takes packets that find the engine busy, in the order of arrival, from any CPU. The
 * early list takes those that came ahead of a gap, in the order of PSNs, from the owner alone.
 */
#ifndef RXE_PROTO_HELD_H
#define RXE_PROTO_HELD_H

#include <linux/ktime.h>
#include <linux/list.h>

#include "proto/source.h"
#include "wire/packet.h"

struct rxe_held {
	struct list_head node;
	struct rxe_packet packet;
	struct rxe_path origin;
	u8 *data;
	ktime_t since;
	u32 psn;	/* expanded, in the early list */
	u16 id;
};

struct rxe_store {
	spinlock_t lock;	/* protects the inbox */
	atomic_t bytes;
	struct list_head inbox;
	struct list_head early;
	atomic_t *device_bytes;

	/* How long a gap may be mere reordering, learnt from the times that it was. */
	u32 allowance_ns;
	u32 asked_psn;
	ktime_t asked_gap_since;
};

void rxe_store_init(struct rxe_store *store, atomic_t *device_bytes);
void rxe_store_purge(struct rxe_store *store);
void rxe_held_free(struct rxe_store *store, struct rxe_held *held);

enum rxe_reason rxe_inbox_add(struct rxe_store *store, const struct rxe_packet *packet,
			      struct rxe_source *source);
struct rxe_held *rxe_inbox_take(struct rxe_store *store);
void rxe_inbox_put_back(struct rxe_store *store, struct rxe_held *held);

enum rxe_reason rxe_early_add(struct rxe_store *store, const struct rxe_packet *packet,
			      struct rxe_source *source, u32 psn, ktime_t now);
void rxe_early_purge(struct rxe_store *store);
void rxe_early_note_asked(struct rxe_store *store, u32 psn);
void rxe_early_note_duplicate(struct rxe_store *store, u32 psn, ktime_t now);

static inline bool rxe_inbox_empty(const struct rxe_store *store)
{
	return list_empty(&store->inbox);
}

static inline struct rxe_held *rxe_early_first(struct rxe_store *store)
{
	return list_first_entry_or_null(&store->early, struct rxe_held, node);
}

/* When the gap ahead of @first counts as a loss. */
static inline ktime_t rxe_early_due(const struct rxe_store *store, const struct rxe_held *first)
{
	return first->since + store->allowance_ns;
}

static inline struct rxe_source rxe_held_source(const struct rxe_held *held)
{
	return (struct rxe_source) { .origin = &held->origin, .data = held->data, .id = held->id };
}

#endif
