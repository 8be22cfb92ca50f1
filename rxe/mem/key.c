// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/random.h>

#include "mem/copy.h"
#include "mem/key.h"
#include "mem/mr.h"

/* Keys of all zeroes and all ones stand for "none" in many programs. */
#define FIRST_INDEX	1
#define LAST_INDEX	0xfffffe

DEFINE_XARRAY_FLAGS(rxe_keys, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);

/* The key starts out revoked. */
int rxe_key_add(struct rxe_key *key, enum rxe_key_kind kind, const struct ib_pd *pd)
{
	u32 random = get_random_u32();
	u32 index, next = random >> RXE_KEY_TAG_BITS;

	spin_lock_init(&key->lock);
	key->kind = kind;
	key->pd = pd;
	if (xa_alloc_cyclic(&rxe_keys, &index, NULL, XA_LIMIT(FIRST_INDEX, LAST_INDEX), &next,
			    GFP_KERNEL) < 0)
		return -ENOMEM;

	key->value = index << RXE_KEY_TAG_BITS | (random & RXE_KEY_TAG_MASK);
	/* The slot is reserved, so this allocates nothing. */
	xa_store(&rxe_keys, index, key, GFP_KERNEL);
	return 0;
}

/* The caller has revoked the key and marked it removed. */
void rxe_key_remove(struct rxe_key *key)
{
	xa_erase(&rxe_keys, key->value >> RXE_KEY_TAG_BITS);
}

void rxe_key_grant(struct rxe_key *key, u8 tag)
{
	lockdep_assert_held(&key->lock);
	WRITE_ONCE(key->value, (key->value & ~RXE_KEY_TAG_MASK) | tag);
	/* A section that sees the key valid sees its range too. */
	smp_store_release(&key->valid, true);
}

/* On return no copy runs through the key. */
void rxe_key_revoke(struct rxe_key *key)
{
	lockdep_assert_held(&key->lock);
	if (!key->valid)
		return;

	WRITE_ONCE(key->valid, false);
	rxe_copy_wait();
	if (rxe_key_is_window(key))
		atomic_dec(&key->mr->windows);
}

/* Invalidates a fast-registered region or a window of type 2 (IBA 10.6.3.5, 10.6.7.2). */
bool rxe_key_invalidate(u32 value, const struct ib_pd *pd, u32 qpn, bool remote)
{
	struct rxe_key *key = rxe_key_find(value);
	bool allowed;

	if (!key || (key->kind != RXE_KEY_FAST && key->kind != RXE_KEY_WINDOW_2))
		return false;

	spin_lock(&key->lock);
	allowed = key->pd == pd && !key->removed;
	/* Clients invalidate a free region with the tag that it is about to get. */
	if (key->valid || remote)
		allowed &= key->value == value;
	if (key->valid && key->kind == RXE_KEY_WINDOW_2)
		allowed &= key->qpn == qpn;
	if (allowed)
		rxe_key_revoke(key);
	spin_unlock(&key->lock);
	return allowed;
}
