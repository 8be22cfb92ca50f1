// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

static_assert(sizeof_field(struct ib_device_ops, report_port_event));
