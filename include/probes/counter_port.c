// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

static_assert(__same_type(((struct ib_device_ops *)0)->counter_unbind_qp,
			  int (*)(struct ib_qp *qp, u32 port)));
