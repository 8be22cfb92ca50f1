// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/slab.h>

#include "mem/integrity.h"

#define TUPLE_SIZE ((u32)sizeof(struct rxe_dif_tuple))

/* NULL for a domain without tuples. */
static const struct ib_t10_dif_domain *dif_of(const struct ib_sig_domain *domain)
{
	return domain->sig_type == IB_SIG_TYPE_T10_DIF ? &domain->sig.dif : NULL;
}

static u32 data_stride(const struct rxe_integrity *integrity)
{
	return integrity->interval + (integrity->interleaved ? TUPLE_SIZE : 0);
}

static u32 wire_stride(const struct rxe_integrity *integrity)
{
	return integrity->interval + (dif_of(&integrity->attrs.wire) ? TUPLE_SIZE : 0);
}

static struct rxe_dif_block block_of(const struct rxe_integrity *integrity, u32 number)
{
	return (struct rxe_dif_block) {
		integrity->data, (u64)number * data_stride(integrity), number
	};
}

/* Loads or stores the tuple that memory has for @block. */
static void copy_tuple(const struct rxe_integrity *integrity, const struct rxe_dif_block *block,
		       void *tuple, bool store)
{
	const struct rxe_extents *extents = integrity->meta;
	u64 offset = (u64)block->number * TUPLE_SIZE;
	u32 done, run;

	if (integrity->interleaved) {
		extents = integrity->data;
		offset = block->offset + integrity->interval;
	}
	for (done = 0; done < TUPLE_SIZE; done += run) {
		void *at = rxe_extents_map(extents, offset + done, &run);

		run = min(run, TUPLE_SIZE - done);
		if (store)
			memcpy(at, tuple + done, run);
		else
			memcpy(tuple + done, at, run);
	}
}

static void note_error(struct rxe_integrity *integrity, u32 number, struct ib_sig_err *error)
{
	unsigned long flags;

	/* Clients divide by this, whichever domain has the tuples. */
	error->sig_err_offset = (u64)number * (integrity->interval + TUPLE_SIZE);

	spin_lock_irqsave(&integrity->lock, flags);
	if (!integrity->failed || error->sig_err_offset < integrity->error.sig_err_offset)
		integrity->error = *error;
	integrity->failed = true;
	spin_unlock_irqrestore(&integrity->lock, flags);
}

/* Checks @tuple as @from has it, and leaves it as @to wants it. One of them may be NULL. */
static void hand_over(struct rxe_integrity *integrity, const struct ib_t10_dif_domain *from,
		      const struct ib_t10_dif_domain *to, const struct rxe_dif_block *block,
		      struct rxe_dif_tuple *tuple)
{
	struct ib_sig_err error;

	if (!from) {
		rxe_dif_generate(to, block, tuple);
		return;
	}
	if (!rxe_dif_check(from, integrity->attrs.check_mask, block, tuple, &error))
		note_error(integrity, block->number, &error);
	if (to)
		rxe_dif_convert(from, to, block, tuple);
}

static void *map_data(const struct rxe_integrity *integrity, u64 offset, u32 *run)
{
	u32 contiguous;
	void *at = rxe_extents_map(integrity->data, offset, &contiguous);

	*run = min(*run, contiguous);
	return at;
}

/* Maps what is @inside bytes into a block on the wire. Returns NULL if that is its tuple. */
static void *map_block(const struct rxe_integrity *integrity, u32 number, u32 inside, u32 *run)
{
	if (inside >= integrity->interval) {
		*run = min(*run, wire_stride(integrity) - inside);
		return NULL;
	}
	*run = min(*run, integrity->interval - inside);
	return map_data(integrity, block_of(integrity, number).offset + inside, run);
}

void *rxe_integrity_map_read(struct rxe_integrity *integrity, u64 offset, u32 *run,
			     struct rxe_dif_tuple *tuple)
{
	const struct ib_t10_dif_domain *mem = dif_of(&integrity->attrs.mem);
	struct rxe_dif_block block;
	u32 number, inside;
	void *at;

	if (!integrity->interval)
		return map_data(integrity, offset, run);

	number = div_u64_rem(offset, wire_stride(integrity), &inside);
	at = map_block(integrity, number, inside, run);
	if (at && inside + *run < wire_stride(integrity))
		return at;

	block = block_of(integrity, number);
	if (mem)
		copy_tuple(integrity, &block, tuple, false);
	hand_over(integrity, mem, dif_of(&integrity->attrs.wire), &block, tuple);
	return at ?: (void *)tuple + (inside - integrity->interval);
}

/* If this fills in @landing, the caller passes it to rxe_integrity_land() once it has written. */
void *rxe_integrity_map_write(struct rxe_integrity *integrity, u64 offset, u32 *run,
			      struct rxe_landing *landing)
{
	struct rxe_dif_tuple *tuple = &integrity->cut;
	u32 number, inside;
	void *at;

	if (!integrity->interval)
		return map_data(integrity, offset, run);

	number = div_u64_rem(offset, wire_stride(integrity), &inside);
	at = map_block(integrity, number, inside, run);
	if (inside + *run == wire_stride(integrity)) {
		*landing = (struct rxe_landing) { integrity, number, integrity->cut };
		tuple = &landing->tuple;
	}
	return at ?: (void *)tuple + (inside - integrity->interval);
}

void rxe_integrity_land(struct rxe_landing *landing)
{
	struct rxe_integrity *integrity = landing->integrity;
	const struct ib_t10_dif_domain *mem = dif_of(&integrity->attrs.mem);
	struct rxe_dif_block block = block_of(integrity, landing->number);

	hand_over(integrity, dif_of(&integrity->attrs.wire), mem, &block, &landing->tuple);
	if (mem)
		copy_tuple(integrity, &block, &landing->tuple, true);
	landing->integrity = NULL;
}

static bool is_supported(const struct ib_sig_domain *domain, u32 interval)
{
	const struct ib_t10_dif_domain *dif = dif_of(domain);

	if (!dif)
		return domain->sig_type == IB_SIG_TYPE_NONE;
	return interval && dif->pi_interval == interval &&
	       (dif->bg_type == IB_T10DIF_CRC || dif->bg_type == IB_T10DIF_CSUM);
}

/* No copy runs. Returns the length on the wire, or 0 if @attrs do not fit what is mapped. */
u64 rxe_integrity_configure(struct rxe_integrity *integrity, const struct ib_sig_attrs *attrs)
{
	const struct ib_t10_dif_domain *mem = dif_of(&attrs->mem);
	const struct ib_t10_dif_domain *either = mem ?: dif_of(&attrs->wire);
	u64 blocks, length = rxe_extents_length(integrity->data);
	struct ib_sig_err stale;
	u32 rest;

	rxe_integrity_take_error(integrity, &stale);
	integrity->attrs = *attrs;
	integrity->interval = either ? either->pi_interval : 0;
	integrity->interleaved = mem && !integrity->meta->count;
	if (!is_supported(&attrs->mem, integrity->interval) ||
	    !is_supported(&attrs->wire, integrity->interval))
		return 0;
	if (!either)
		return length;

	blocks = div_u64_rem(length, data_stride(integrity), &rest);
	if (rest || blocks > U32_MAX ||
	    (mem && !integrity->interleaved &&
	     rxe_extents_length(integrity->meta) < blocks * TUPLE_SIZE))
		return 0;
	return blocks * wire_stride(integrity);
}

/* Gives the first bad block, if there was one, and forgets it. */
bool rxe_integrity_take_error(struct rxe_integrity *integrity, struct ib_sig_err *error)
{
	unsigned long flags;
	bool failed;

	spin_lock_irqsave(&integrity->lock, flags);
	failed = integrity->failed;
	if (failed)
		*error = integrity->error;
	integrity->failed = false;
	spin_unlock_irqrestore(&integrity->lock, flags);
	return failed;
}

struct rxe_integrity *rxe_integrity_create(u32 data_capacity, u32 meta_capacity)
{
	struct rxe_integrity *integrity = kzalloc(sizeof(*integrity), GFP_KERNEL);

	if (!integrity)
		return NULL;

	spin_lock_init(&integrity->lock);
	integrity->data = rxe_extents_create(data_capacity);
	integrity->meta = rxe_extents_create(meta_capacity);
	if (integrity->data && integrity->meta)
		return integrity;

	rxe_integrity_destroy(integrity);
	return NULL;
}

void rxe_integrity_destroy(struct rxe_integrity *integrity)
{
	if (!integrity)
		return;

	kvfree(integrity->data);
	kvfree(integrity->meta);
	kfree(integrity);
}
