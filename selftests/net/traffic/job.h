/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef TRAFFIC_JOB_H
#define TRAFFIC_JOB_H

#include <infiniband/verbs.h>
#include <stdbool.h>

#define MAX_QPS 64

/* Where one end runs. An empty @netns means the caller's namespace. */
struct place {
	char netns[32];
	char device[IBV_SYSFS_NAME_MAX];
	char address[48];
};

/* What to do. The client sends a copy to the server, so it holds no pointers. */
struct job {
	struct place client;
	struct place server;
	enum ibv_qp_type type;
	enum ibv_gid_type gid_type;
	bool use_cm;
	bool one_sided;
	bool await_removal;
	unsigned int qps;
	unsigned int size;
	unsigned int rounds;
	unsigned int seed;
	unsigned int timeout;
	unsigned int service_level;
	unsigned int traffic_class;
	unsigned int flow_label;
	unsigned int hop_limit;
};

#endif
