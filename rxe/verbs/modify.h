/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXE_VERBS_MODIFY_H
#define RXE_VERBS_MODIFY_H

#include <rdma/ib_verbs.h>

#include "base/reason.h"

struct rxe_qp;

int rxe_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
bool rxe_force_qp_error(struct rxe_qp *qp, enum rxe_reason reason);

#endif
