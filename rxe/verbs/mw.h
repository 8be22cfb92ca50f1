/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXE_VERBS_MW_H
#define RXE_VERBS_MW_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops rxe_mw_ops;

#endif
