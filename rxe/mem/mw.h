/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory windows of types 1 and 2B (IBA 10.6.7.2). */
#ifndef RXE_MEM_MW_H
#define RXE_MEM_MW_H

#include "mem/key.h"

struct rxe_mw {
	struct rxe_key key;
	struct rcu_head rcu;
};

struct rxe_bind {
	u64 addr;
	u64 length;
	u32 region_key;
	u32 window_key;
	u32 new_key;	/* only its tag counts */
	u32 access;
};

struct rxe_mw *rxe_mw_create(const struct ib_pd *pd, enum rxe_key_kind kind);
void rxe_mw_destroy(struct rxe_mw *mw);
enum rxe_reason rxe_mw_bind(const struct rxe_bind *bind, const struct ib_pd *pd, u32 qpn);

#endif
