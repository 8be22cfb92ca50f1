/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Address handles, by the number that a work request carries. They change no more once made. */
#ifndef RXE_PROTO_AH_H
#define RXE_PROTO_AH_H

#include <rdma/ib_verbs.h>

#include "net/path.h"

struct rxe_address {
	struct rxe_path path;
	const struct ib_pd *pd;
	u32 number;
	struct rcu_head rcu;
};

struct rxe_address *rxe_address_create(const struct ib_pd *pd, const struct rdma_ah_attr *attr,
				       bool may_sleep);
void rxe_address_destroy(struct rxe_address *address);
const struct rxe_path *rxe_address_find(u32 number, const struct ib_pd *pd);

#endif
