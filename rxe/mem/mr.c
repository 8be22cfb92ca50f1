// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>
#include <rdma/ib_umem.h>

#include "mem/mr.h"
#include "mem/odp.h"

static void *map_extent(const struct rxe_mr *mr, u64 offset, u32 *run)
{
	u32 low = 0, high = max(READ_ONCE(mr->count), 1U) - 1;
	const struct rxe_extent *extent;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (offset < mr->extents[middle].end)
			high = middle;
		else
			low = middle + 1;
	}

	/* A client may map a shorter list before it invalidates. Stay inside that list. */
	extent = &mr->extents[low];
	*run = offset < extent->end ? extent->end - offset : 1;
	return extent->limit - *run;
}

void *rxe_mr_map_slow(struct rxe_mr *mr, u64 offset, u32 *run)
{
	switch (mr->layout) {
	case RXE_LAYOUT_EXTENTS:
		return map_extent(mr, offset, run);
	case RXE_LAYOUT_ON_DEMAND:
		return rxe_odp_map(mr->odp, offset, run);
	default:
		*run = U32_MAX;
		return (void *)(uintptr_t)offset;
	}
}

static struct rxe_mr *alloc_mr(enum rxe_layout layout)
{
	struct rxe_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);

	if (mr) {
		mr->layout = layout;
		mr->key.mr = mr;
	}
	return mr;
}

static void free_mr(struct rxe_mr *mr)
{
	if (mr->layout == RXE_LAYOUT_ON_DEMAND)
		rxe_odp_destroy(mr->odp);
	else
		kvfree(mr->pages);
	ib_umem_release(mr->umem);
	kfree_rcu(mr, rcu);
}

/* The last step of creation. Frees the region if this or an earlier step failed. */
static struct rxe_mr *publish(struct rxe_mr *mr, enum rxe_key_kind kind, struct ib_pd *pd, int err)
{
	if (!err)
		err = rxe_key_add(&mr->key, kind, pd);
	if (err) {
		free_mr(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->key.value;
	mr->ibmr.rkey = mr->key.value;
	if (kind == RXE_KEY_FIXED) {
		spin_lock_bh(&mr->key.lock);
		rxe_key_grant(&mr->key, mr->key.value);
		spin_unlock_bh(&mr->key.lock);
	}
	return mr;
}

static int pin_pages(struct rxe_mr *mr, struct ib_device *device)
{
	struct ib_umem *umem = ib_umem_get(device, mr->start, mr->key.length, mr->key.access);
	struct scatterlist *sg;
	unsigned int i;
	u8 **page;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;

	mr->pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*mr->pages),
				   GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!mr->pages)
		return -ENOMEM;

	page = mr->pages;
	for_each_sgtable_sg(&umem->sgt_append.sgt, sg, i) {
		u8 *at = sg_virt(sg), *end = at + sg->length;

		for (; at < end; at += PAGE_SIZE)
			*page++ = at;
	}
	mr->page_shift = PAGE_SHIFT;
	mr->key.offset = offset_in_page(mr->start);
	return 0;
}

struct rxe_mr *rxe_mr_create_user(struct ib_pd *pd, u64 start, u64 length, u64 iova, u32 access)
{
	bool on_demand = access & IB_ACCESS_ON_DEMAND;
	struct rxe_mr *mr;
	int err;

	if (iova + length < iova)
		return ERR_PTR(-EINVAL);

	mr = alloc_mr(on_demand ? RXE_LAYOUT_ON_DEMAND : RXE_LAYOUT_PAGES);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->start = start;
	mr->key.iova = access & IB_ZERO_BASED ? 0 : iova;
	mr->key.length = length;
	mr->key.access = access;
	if (on_demand) {
		mr->key.offset = start;
		err = rxe_odp_create(&mr->odp, start, length);
	} else {
		err = pin_pages(mr, pd->device);
	}
	return publish(mr, RXE_KEY_FIXED, pd, err);
}

struct rxe_mr *rxe_mr_create_dma(struct ib_pd *pd, u32 access)
{
	struct rxe_mr *mr = alloc_mr(RXE_LAYOUT_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->key.length = ULONG_MAX;
	mr->key.access = access;
	return publish(mr, RXE_KEY_FIXED, pd, 0);
}

struct rxe_mr *rxe_mr_create_fast(struct ib_pd *pd, enum rxe_layout layout, u32 capacity)
{
	size_t size = layout == RXE_LAYOUT_PAGES ? sizeof(u8 *) : sizeof(struct rxe_extent);
	struct rxe_mr *mr = alloc_mr(layout);

	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->capacity = capacity;
	mr->pages = kvcalloc(capacity, size, GFP_KERNEL);
	return publish(mr, RXE_KEY_FAST, pd, mr->pages ? 0 : -ENOMEM);
}

/* Gives a program's region another PD and other rights, over the same pages. */
int rxe_mr_change(struct rxe_mr *mr, const struct ib_pd *pd, u32 access)
{
	struct rxe_key *key = &mr->key;
	int err = -EBUSY;

	spin_lock_bh(&key->lock);
	if (!atomic_read(&mr->windows)) {
		rxe_key_revoke(key);
		key->pd = pd;
		key->access = access;
		rxe_key_grant(key, key->value);
		err = 0;
	}
	spin_unlock_bh(&key->lock);
	return err;
}

int rxe_mr_destroy(struct rxe_mr *mr)
{
	struct rxe_key *key = &mr->key;

	spin_lock_bh(&key->lock);
	if (atomic_read(&mr->windows)) {
		spin_unlock_bh(&key->lock);
		return -EBUSY;
	}
	key->removed = true;
	rxe_key_revoke(key);
	spin_unlock_bh(&key->lock);

	rxe_key_remove(key);
	free_mr(mr);
	return 0;
}

/* A device without DMA gets kernel addresses for DMA addresses. */
static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct rxe_mr *mr = to_rxe_mr(ibmr);

	if (mr->count == mr->capacity)
		return -ENOMEM;
	mr->pages[mr->count++] = (u8 *)(uintptr_t)address;
	return 0;
}

static int add_extents(struct rxe_mr *mr, struct scatterlist *list, int count, unsigned int *skip)
{
	unsigned int offset = skip ? *skip : 0;
	struct scatterlist *sg;
	u64 end = 0;
	int i;

	if (count <= 0 || offset > sg_dma_len(list))
		return -EINVAL;

	mr->ibmr.iova = sg_dma_address(list) + offset;
	for_each_sg(list, sg, min_t(u32, count, mr->capacity), i) {
		end += sg_dma_len(sg) - offset;
		offset = 0;
		mr->extents[i].end = end;
		mr->extents[i].limit = (u8 *)(uintptr_t)sg_dma_address(sg) + sg_dma_len(sg);
	}
	mr->ibmr.length = end;
	WRITE_ONCE(mr->count, i);
	if (skip)
		*skip = 0;
	return i;
}

/* The work of ib_map_mr_sg(). */
int rxe_mr_map_sg(struct rxe_mr *mr, struct scatterlist *list, int count, unsigned int *skip)
{
	int mapped;

	if (mr->key.kind != RXE_KEY_FAST)
		return -EINVAL;
	if (mr->layout == RXE_LAYOUT_EXTENTS)
		return add_extents(mr, list, count, skip);
	if (!is_power_of_2(mr->ibmr.page_size))
		return -EINVAL;

	mr->count = 0;
	mapped = ib_sg_to_pages(&mr->ibmr, list, count, skip, add_page);
	mr->first_offset = mr->ibmr.iova & (mr->ibmr.page_size - 1);
	return mapped;
}

static u64 mapped_length(const struct rxe_mr *mr)
{
	if (!mr->count)
		return 0;
	if (mr->layout == RXE_LAYOUT_EXTENTS)
		return mr->extents[mr->count - 1].end;
	return (u64)mr->count * mr->ibmr.page_size - mr->first_offset;
}

/* IB_WR_REG_MR. The client may have changed the address and the length since it mapped. */
enum rxe_reason rxe_mr_register(u32 value, const struct ib_pd *pd, u32 access)
{
	enum rxe_reason reason = RXE_R_REGISTER_REFUSED;
	struct rxe_key *key = rxe_key_find(value);
	struct rxe_mr *mr;

	if (!key || key->kind != RXE_KEY_FAST)
		return reason;

	mr = key->mr;
	spin_lock(&key->lock);
	if (!key->valid && !key->removed && key->pd == pd && mr->ibmr.length <= mapped_length(mr)) {
		mr->page_shift = ilog2(mr->ibmr.page_size | 1);
		key->iova = mr->ibmr.iova;
		key->length = mr->ibmr.length;
		key->offset = mr->first_offset;
		key->access = access;
		rxe_key_grant(key, value);
		reason = RXE_OK;
	}
	spin_unlock(&key->lock);
	return reason;
}
