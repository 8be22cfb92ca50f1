// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/sizes.h>
#include <linux/slab.h>

#include "proto/held.h"
#include "wire/psn.h"

/* Early packets leave room for the inbox, which the packet that fills the gap may need. */
#define EARLY_LIMIT	(SZ_1M + SZ_512K)
#define STORE_LIMIT	SZ_2M
#define DEVICE_LIMIT	SZ_128M

#define MIN_ALLOWANCE_NS	(25 * NSEC_PER_USEC)
#define MAX_ALLOWANCE_NS	(4 * NSEC_PER_MSEC)

static int cost_of(const struct rxe_packet *packet)
{
	return roundup_pow_of_two(sizeof(struct rxe_held)) +
	       (packet->length ? roundup_pow_of_two(packet->length) : 0);
}

static void uncharge(struct rxe_store *store, int cost)
{
	atomic_sub(cost, &store->bytes);
	atomic_sub(cost, store->device_bytes);
}

static bool charge(struct rxe_store *store, int cost, int limit)
{
	int own = atomic_add_return(cost, &store->bytes);
	int all = atomic_add_return(cost, store->device_bytes);

	/* However full the device is, each engine gets one packet, so none is starved. */
	if (own <= limit && (all <= DEVICE_LIMIT || own == cost))
		return true;
	uncharge(store, cost);
	return false;
}

static enum rxe_reason hold(struct rxe_store *store, const struct rxe_packet *packet,
			    struct rxe_source *source, int limit, struct rxe_held **result)
{
	struct rxe_held *held;
	u8 *data;

	if (!charge(store, cost_of(packet), limit))
		return RXE_R_RX_BACKLOG_FULL;

	/* Apart, a full payload is a power of two and wastes nothing. */
	held = kmalloc(sizeof(*held), GFP_ATOMIC | __GFP_NOWARN);
	data = kmalloc(packet->length, GFP_ATOMIC | __GFP_NOWARN);
	if (!held || !data) {
		kfree(held);
		kfree(data);
		uncharge(store, cost_of(packet));
		return RXE_R_NO_MEMORY;
	}

	held->packet = *packet;
	held->origin = *source->origin;
	held->id = source->id;
	held->data = data;
	if (packet->length)
		rxe_source_read(source, data, packet->length);
	*result = held;
	return RXE_OK;
}

/* @held is on no list. */
void rxe_held_free(struct rxe_store *store, struct rxe_held *held)
{
	uncharge(store, cost_of(&held->packet));
	kfree(held->data);
	kfree(held);
}

enum rxe_reason rxe_inbox_add(struct rxe_store *store, const struct rxe_packet *packet,
			      struct rxe_source *source)
{
	struct rxe_held *held;
	enum rxe_reason reason = hold(store, packet, source, STORE_LIMIT, &held);

	if (reason)
		return reason;

	spin_lock(&store->lock);
	list_add_tail(&held->node, &store->inbox);
	spin_unlock(&store->lock);
	return RXE_OK;
}

struct rxe_held *rxe_inbox_take(struct rxe_store *store)
{
	struct rxe_held *held;

	spin_lock_bh(&store->lock);
	held = list_first_entry_or_null(&store->inbox, struct rxe_held, node);
	if (held)
		list_del(&held->node);
	spin_unlock_bh(&store->lock);
	return held;
}

void rxe_inbox_put_back(struct rxe_store *store, struct rxe_held *held)
{
	spin_lock(&store->lock);
	list_add(&held->node, &store->inbox);
	spin_unlock(&store->lock);
}

/* Of two packets with one PSN the first stays, unless it is a mere ACK or NAK. */
enum rxe_reason rxe_early_add(struct rxe_store *store, const struct rxe_packet *packet,
			      struct rxe_source *source, u32 psn, ktime_t now)
{
	struct rxe_held *held, *before, *twin = NULL;
	struct list_head *place = &store->early;
	enum rxe_reason reason;

	list_for_each_entry_reverse(before, &store->early, node) {
		if (!rxe_psn_before(psn, before->psn)) {
			place = &before->node;
			twin = before->psn == psn ? before : NULL;
			break;
		}
	}
	if (twin && !(twin->packet.flags & RXE_ACK))
		return RXE_OK;

	reason = hold(store, packet, source, EARLY_LIMIT, &held);
	if (reason)
		return reason;

	held->psn = psn;
	held->since = twin ? twin->since : now;
	list_add(&held->node, place);
	if (twin) {
		list_del(&twin->node);
		rxe_held_free(store, twin);
	}
	return RXE_OK;
}

void rxe_early_purge(struct rxe_store *store)
{
	struct rxe_held *held;

	while ((held = rxe_early_first(store))) {
		list_del(&held->node);
		rxe_held_free(store, held);
	}
}

/* The peer is being asked again for @psn, the first of the gap. */
void rxe_early_note_asked(struct rxe_store *store, u32 psn)
{
	store->asked_psn = psn;
	store->asked_gap_since = rxe_early_first(store)->since;
	store->allowance_ns = max_t(u32, store->allowance_ns - store->allowance_ns / 8,
				    MIN_ALLOWANCE_NS);
}

/* If what was asked for came twice, it was only late, and the next gap gets more time. */
void rxe_early_note_duplicate(struct rxe_store *store, u32 psn, ktime_t now)
{
	if (!store->asked_gap_since || psn != store->asked_psn)
		return;

	store->allowance_ns = clamp_t(s64, now - store->asked_gap_since, MIN_ALLOWANCE_NS,
				      MAX_ALLOWANCE_NS);
	store->asked_gap_since = 0;
}

void rxe_store_purge(struct rxe_store *store)
{
	struct rxe_held *held;

	while (!rxe_inbox_empty(store) && (held = rxe_inbox_take(store)))
		rxe_held_free(store, held);
	rxe_early_purge(store);
}

void rxe_store_init(struct rxe_store *store, atomic_t *device_bytes)
{
	spin_lock_init(&store->lock);
	INIT_LIST_HEAD(&store->inbox);
	INIT_LIST_HEAD(&store->early);
	store->device_bytes = device_bytes;
	store->allowance_ns = MIN_ALLOWANCE_NS;
}
