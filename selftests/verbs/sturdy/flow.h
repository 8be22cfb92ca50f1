/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Random RC traffic in one direction, with a model of every byte and completion. */
#ifndef FLOW_H
#define FLOW_H

#include <stdatomic.h>

#include "work.h"

#define FLOW_DEPTH 8
#define FLOW_SGES 4

/* A word that many flows add one to. Each value must be returned exactly once. */
struct tally {
	uint64_t *word;
	uint32_t rkey;
	atomic_uchar *seen;
	uint64_t capacity;
	atomic_ulong posted;
};

struct slot {
	struct work work;
	struct ibv_sge sges[FLOW_SGES];
	uint64_t pattern;
	bool on_tally;
};

struct flow {
	struct side *from, *to;
	struct tally *tally;
	uint64_t random;
	uint64_t total, posted, retired;
	/* Requests that take a receive: sent, given one, and seen to arrive. */
	uint64_t messages, offered, arrived;
	struct slot requests[FLOW_DEPTH];
	struct slot expected_messages[2 * FLOW_DEPTH];
	struct ibv_sge receives[2 * FLOW_DEPTH][FLOW_SGES];
};

/* The size of buffer that each side needs, for a flow in each direction. */
size_t flow_buffer_size(void);
/* Does what can be done without waiting, and says whether that was anything. */
bool flow_step(struct flow *flow);
bool flow_done(const struct flow *flow);
void flow_check_target(const struct flow *flow);

#endif
