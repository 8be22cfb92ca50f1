/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include <rdma/rdma_cma.h>

#include "yardstick.h"

#define QKEY 0x1234
#define GRH_BYTES 40

struct endpoint {
	struct rdma_event_channel *cm_events;
	struct rdma_cm_id *cm_id;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_ah *ah;
	struct ibv_qp **qps;
	struct ibv_gid_entry gid;
	char *data;
};

/* Opens the device that owns the address. The data has room for a GRH before it. */
void endpoint_open(struct endpoint *end, const struct job *job, struct sockaddr_in address,
		   unsigned int seed);
struct ibv_mr *endpoint_register(struct endpoint *end, const struct job *job, void *start,
				 size_t length);
void endpoints_connect(struct endpoint *from, struct endpoint *to, const struct job *job);
/* Returns at least one completion; an error completion ends the program. */
int endpoint_reap(struct endpoint *end, struct ibv_wc *wcs, int room);

#endif
