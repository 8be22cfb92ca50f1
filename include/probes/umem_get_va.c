// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_umem.h>

static_assert(sizeof(&ib_umem_get_va));
