// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/gfp.h>
#include <linux/sizes.h>

#include "net/pool.h"

/* Enough for the largest window, 1 MiB, to be in flight. */
#define POOL_PAGES	40
#define POOL_GFP	(GFP_ATOMIC | __GFP_COMP | __GFP_NOWARN | __GFP_NOMEMALLOC)

struct pool {
	struct page *page;	/* the one that is being filled */
	u32 offset;
	u32 size;
	unsigned int victim;
	struct page *pages[POOL_PAGES];
};

static DEFINE_PER_CPU(struct pool, pools);

/* The lowest free page is the likeliest to be in the cache. */
static struct page *take_page(struct pool *pool, u32 size)
{
	struct page *page;
	unsigned int i;

	for (i = 0; i < POOL_PAGES && pool->pages[i]; i++)
		if (page_ref_count(pool->pages[i]) == 1 && page_size(pool->pages[i]) >= size)
			return pool->pages[i];

	page = alloc_pages(POOL_GFP, get_order(SZ_32K)) ?: alloc_pages(POOL_GFP, get_order(size));
	if (!page)
		return NULL;

	if (i == POOL_PAGES) {
		i = pool->victim++ % POOL_PAGES;
		put_page(pool->pages[i]);
	}
	pool->pages[i] = page;
	return page;
}

/*
 * Adds @size contiguous bytes to the fragments of @skb, which has room for one more. They hold an
 * earlier packet, so the caller must write them all. Bottom halves are off.
 */
void *rxe_pool_append(struct sk_buff *skb, u32 size)
{
	struct pool *pool = this_cpu_ptr(&pools);
	int frags = skb_shinfo(skb)->nr_frags;
	u32 offset = pool->offset;

	if (size > pool->size - offset) {
		struct page *page = take_page(pool, size);

		if (!page)
			return NULL;
		pool->page = page;
		pool->size = page_size(page);
		offset = 0;
	}

	if (skb_can_coalesce(skb, frags, pool->page, offset)) {
		skb_frag_size_add(&skb_shinfo(skb)->frags[frags - 1], size);
	} else {
		get_page(pool->page);
		skb_fill_page_desc(skb, frags, pool->page, offset, size);
	}
	skb_len_add(skb, size);
	pool->offset = offset + size;
	return page_address(pool->page) + offset;
}

/* Straight after rxe_pool_append(): adds up to *@count more of @size, as its page has room for. */
void *rxe_pool_extend(struct sk_buff *skb, u32 size, u32 *count)
{
	struct pool *pool = this_cpu_ptr(&pools);
	void *at = page_address(pool->page) + pool->offset;

	*count = min(*count, (pool->size - pool->offset) / size);
	size *= *count;
	skb_frag_size_add(&skb_shinfo(skb)->frags[skb_shinfo(skb)->nr_frags - 1], size);
	skb_len_add(skb, size);
	pool->offset += size;
	return at;
}

void rxe_pool_exit(void)
{
	int cpu, i;

	for_each_possible_cpu(cpu) {
		struct pool *pool = per_cpu_ptr(&pools, cpu);

		for (i = 0; i < POOL_PAGES && pool->pages[i]; i++)
			put_page(pool->pages[i]);
	}
}
