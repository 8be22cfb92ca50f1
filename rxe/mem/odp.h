/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * On-demand paging: a sparse mirror of a range of a program's page tables. It holds no reference
 * to a page. The mm tells it before a page goes, and it then waits for the copies that run.
 */
#ifndef RXE_MEM_ODP_H
#define RXE_MEM_ODP_H

#include <linux/bits.h>
#include <linux/errno.h>
#include <linux/types.h>

#define RXE_ODP_WRITE		BIT(0)
#define RXE_ODP_PREFETCH	BIT(1)	/* the program asked, not an engine */
#define RXE_ODP_NO_FAULT	BIT(2)	/* take only the pages that are there */

struct rxe_odp;

/* In pages. */
struct rxe_odp_counts {
	u64 faults;
	u64 invalidations;
	u64 prefetches;
};

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

int rxe_odp_create(struct rxe_odp **created, u64 start, u64 length);
void rxe_odp_destroy(struct rxe_odp *odp);
void rxe_odp_hold(struct rxe_odp *odp);
void rxe_odp_put(struct rxe_odp *odp);
int rxe_odp_fault(struct rxe_odp *odp, u64 addr, u32 length, unsigned int flags);
bool rxe_odp_steady(struct rxe_odp *odp);
bool rxe_odp_find(struct rxe_odp *odp, u64 addr, u32 length, bool write, u8 **pages);
void rxe_odp_read_counts(struct rxe_odp *odp, struct rxe_odp_counts *counts);

#else

static inline int rxe_odp_create(struct rxe_odp **created, u64 start, u64 length)
{
	return -EOPNOTSUPP;
}

static inline void rxe_odp_destroy(struct rxe_odp *odp) {}
static inline void rxe_odp_hold(struct rxe_odp *odp) {}
static inline void rxe_odp_put(struct rxe_odp *odp) {}
static inline void rxe_odp_read_counts(struct rxe_odp *odp, struct rxe_odp_counts *counts) {}

static inline int rxe_odp_fault(struct rxe_odp *odp, u64 addr, u32 length, unsigned int flags)
{
	return -EFAULT;
}

static inline bool rxe_odp_steady(struct rxe_odp *odp)
{
	return false;
}

static inline bool rxe_odp_find(struct rxe_odp *odp, u64 addr, u32 length, bool write, u8 **pages)
{
	return false;
}
#endif

#endif
