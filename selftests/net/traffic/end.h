/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef TRAFFIC_END_H
#define TRAFFIC_END_H

#include <rdma/rdma_cma.h>
#include <stdint.h>

#include "job.h"

#define GRH_BYTES 40
#define QKEY 0x1234
#define PATIENCE_MS 60000

/* Each QP has one of each in the registered memory. */
enum area { AREA_SOURCE, AREA_TARGET, AREA_READ_BACK, AREA_RECEIVE, AREA_COUNTER, AREAS };

/* What one end has to know of the other. */
struct card {
	union ibv_gid gid;
	uint64_t memory;
	uint32_t rkey;
	enum ibv_mtu mtu;
	uint16_t cm_port;
	uint32_t qpn[MAX_QPS];
};

struct end {
	const struct job *job;
	const struct place *place;
	int control;
	struct ibv_context *context;
	struct ibv_gid_entry gid;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_ah *ah;
	struct ibv_qp *qp[MAX_QPS];
	struct rdma_cm_id *bound_id;
	struct card own;
	struct card peer;
	bool removed;
};

void end_find_device(struct end *end);
void end_allocate(struct end *end);
struct ibv_qp_init_attr end_qp_shape(const struct end *end);
size_t end_offset(const struct end *end, unsigned int qp, enum area area);
void *end_area(const struct end *end, unsigned int qp, enum area area);
void end_swap_cards(struct end *end);
void end_report_events(struct end *end);
int end_next_completion(struct end *end, struct ibv_wc *wc);
bool end_await_removal(struct end *end);

#endif
