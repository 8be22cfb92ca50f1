/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXE_VERBS_QP_H
#define RXE_VERBS_QP_H

#include <rdma/ib_verbs.h>

#include "proto/qp.h"

struct rxe_ibqp {
	struct ib_qp ibqp;
	struct mutex lock;	/* held to stop the engines, and to follow qp from a netlink dump */
	struct rxe_qp *qp;	/* NULL once destruction has begun */
	struct rdma_ah_attr ah_attr;
};

static inline struct rxe_ibqp *to_rxe_ibqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct rxe_ibqp, ibqp);
}

extern const struct ib_device_ops rxe_qp_ops;

#endif
