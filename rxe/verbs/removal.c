// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/qp.h"
#include "verbs/modify.h"
#include "verbs/removal.h"

static int watch_device(struct ib_device *device)
{
	return device->ops.owner == THIS_MODULE && device->ops.driver_id == RDMA_DRIVER_RXE ?
	       0 : -EOPNOTSUPP;
}

static void flush_programs(struct ib_device *device, void *unused)
{
	unsigned long number = 0;
	struct rxe_qp *qp;

	while ((qp = rxe_qp_of_entry(rxe_table_get_next(&rxe_qps, &number)))) {
		if (&qp->dev->ibdev == device && qp->user)
			rxe_force_qp_error(qp, RXE_R_DEVICE_REMOVED);
		rxe_qp_put(qp);
		cond_resched();
	}
}

/* Clients are removed last first, and uverbs was there before us. */
static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = watch_device,
	.remove = flush_programs,
};

int rxe_removal_init(void)
{
	return ib_register_client(&client);
}

void rxe_removal_exit(void)
{
	ib_unregister_client(&client);
}
