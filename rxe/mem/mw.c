// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "compat.h"
#include "mem/mr.h"
#include "mem/mw.h"

#define WRITING_ACCESS	(IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define WINDOW_ACCESS	(WRITING_ACCESS | IB_ACCESS_REMOTE_READ | IB_ACCESS_FLUSH_GLOBAL)

struct rxe_mw *rxe_mw_create(const struct ib_pd *pd, enum rxe_key_kind kind)
{
	struct rxe_mw *mw = kzalloc(sizeof(*mw), GFP_KERNEL_ACCOUNT);

	if (mw && rxe_key_add(&mw->key, kind, pd)) {
		kfree(mw);
		return NULL;
	}
	return mw;
}

void rxe_mw_destroy(struct rxe_mw *mw)
{
	spin_lock_bh(&mw->key.lock);
	mw->key.removed = true;
	rxe_key_revoke(&mw->key);
	spin_unlock_bh(&mw->key.lock);

	rxe_key_remove(&mw->key);
	kfree_rcu(mw, rcu);
}

static enum rxe_reason check_region(const struct rxe_key *region, const struct rxe_bind *bind,
				    const struct ib_pd *pd)
{
	u32 needed = IB_ACCESS_MW_BIND;

	if (bind->access & WRITING_ACCESS)
		needed |= IB_ACCESS_LOCAL_WRITE;

	if (!region->valid || region->value != bind->region_key || region->pd != pd ||
	    (region->access & needed) != needed || region->access & IB_ZERO_BASED)
		return RXE_R_BIND_BAD_REGION;
	return rxe_key_covers(region, bind->addr, bind->length) ? RXE_OK : RXE_R_BIND_BAD_RANGE;
}

static enum rxe_reason attach(struct rxe_key *window, const struct rxe_bind *bind, u32 qpn)
{
	struct rxe_key *region = rxe_key_find(bind->region_key);
	enum rxe_reason reason;

	if (!region || region->kind != RXE_KEY_FIXED)
		return RXE_R_BIND_BAD_REGION;

	spin_lock_nested(&region->lock, SINGLE_DEPTH_NESTING);
	reason = check_region(region, bind, window->pd);
	if (!reason)
		atomic_inc(&region->mr->windows);
	spin_unlock(&region->lock);
	if (reason)
		return reason;

	rxe_key_revoke(window);
	window->mr = region->mr;
	window->offset = region->offset + (bind->addr - region->iova);
	window->iova = bind->access & IB_ZERO_BASED ? 0 : bind->addr;
	window->length = bind->length;
	window->access = bind->access & WINDOW_ACCESS;
	window->qpn = qpn;
	rxe_key_grant(window, bind->new_key);
	return RXE_OK;
}

/* A bind that fails leaves the window as it was. The caller holds the RCU read lock. */
enum rxe_reason rxe_mw_bind(const struct rxe_bind *bind, const struct ib_pd *pd, u32 qpn)
{
	struct rxe_key *window = rxe_key_find(bind->window_key);
	enum rxe_reason reason = RXE_OK;
	bool type_1;

	if (!window || !rxe_key_is_window(window))
		return RXE_R_BIND_BAD_WINDOW;

	type_1 = window->kind == RXE_KEY_WINDOW_1;
	spin_lock(&window->lock);
	if (window->removed || window->pd != pd ||
	    (type_1 ? bind->access & IB_ZERO_BASED : window->valid))
		reason = RXE_R_BIND_BAD_WINDOW;
	else if (bind->length)
		reason = attach(window, bind, qpn);
	else if (type_1)
		rxe_key_revoke(window);
	else
		reason = RXE_R_BIND_BAD_RANGE;
	spin_unlock(&window->lock);
	return reason;
}
