/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef TRAFFIC_H
#define TRAFFIC_H

#include "endpoint.h"

#define MAX_LIST 64
#define REAP_BATCH 32

/* Posts job->list requests to one QP. Only the last is signalled; its wr_id is the QP's index. */
void post_list(struct endpoint *from, struct endpoint *to, const struct job *job, long qp);
void time_traffic(const struct job *job);

#endif
