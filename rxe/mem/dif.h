/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The rules of T10-DIF for one block: its guard, and the 8-byte tuple that protects it. */
#ifndef RXE_MEM_DIF_H
#define RXE_MEM_DIF_H

#include <linux/types.h>
#include <rdma/signature.h>

#include "mem/extent.h"

struct rxe_dif_tuple {
	__be16 guard_tag;
	__be16 app_tag;
	__be32 ref_tag;
};

struct rxe_dif_block {
	const struct rxe_extents *data;
	u64 offset;	/* in @data */
	u32 number;
};

bool rxe_dif_check(const struct ib_t10_dif_domain *domain, u8 check_mask,
		   const struct rxe_dif_block *block, const struct rxe_dif_tuple *tuple,
		   struct ib_sig_err *error);
void rxe_dif_generate(const struct ib_t10_dif_domain *domain, const struct rxe_dif_block *block,
		      struct rxe_dif_tuple *tuple);
void rxe_dif_convert(const struct ib_t10_dif_domain *from, const struct ib_t10_dif_domain *to,
		     const struct rxe_dif_block *block, struct rxe_dif_tuple *tuple);

#endif
