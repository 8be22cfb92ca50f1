// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>
#include <linux/xarray.h>

#include "net/gid.h"
#include "proto/ah.h"

/* Number 0 would ask the provider to pass a whole address in the ring. */
static DEFINE_XARRAY_FLAGS(addresses, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
static u32 next_number;

struct rxe_address *rxe_address_create(const struct ib_pd *pd, const struct rdma_ah_attr *attr,
				       bool may_sleep)
{
	gfp_t gfp = may_sleep ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC;
	struct rxe_address *address = kmalloc(sizeof(*address), gfp);
	unsigned long flags;
	int err;

	if (!address)
		return ERR_PTR(-ENOMEM);

	address->pd = pd;
	err = rxe_path_init(&address->path, attr);
	if (!err) {
		xa_lock_irqsave(&addresses, flags);
		err = __xa_alloc_cyclic(&addresses, &address->number, address, xa_limit_31b,
					&next_number, gfp);
		xa_unlock_irqrestore(&addresses, flags);
	}
	if (err < 0) {
		kfree(address);
		return ERR_PTR(err);
	}
	return address;
}

/* Works in any context. */
void rxe_address_destroy(struct rxe_address *address)
{
	unsigned long flags;

	xa_lock_irqsave(&addresses, flags);
	__xa_erase(&addresses, address->number);
	xa_unlock_irqrestore(&addresses, flags);
	kfree_rcu(address, rcu);
}

/* Good for as long as the RCU read lock is held. */
const struct rxe_path *rxe_address_find(u32 number, const struct ib_pd *pd)
{
	const struct rxe_address *address = xa_load(&addresses, number);

	return address && address->pd == pd ? &address->path : NULL;
}
