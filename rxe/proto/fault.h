/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's fault rules, and which of them a packet hits. impair.c carries the verdicts out. */
#ifndef RXE_PROTO_FAULT_H
#define RXE_PROTO_FAULT_H

#include <linux/list.h>
#include <linux/prandom.h>
#include <linux/spinlock.h>

#include "rxe_netlink.h"
#include "wire/packet.h"

#define RXE_ANY U32_MAX

struct rxe_rule {
	struct list_head node;
	u32 id;
	enum rxe_action action;
	u32 delay_us;

	/* Which packets match. */
	bool incoming;
	u32 qpn;	/* of the device's own QP, or RXE_ANY */
	u32 psn;	/* or RXE_ANY */
	u8 opcodes[RXE_OPCODE_SET_SIZE];

	/* Which of those are hit. A 0 sets no condition. */
	u64 nth;
	u64 every;
	u64 max_hits;
	u32 share_ppm;
	u64 seed;

	struct rnd_state dice;
	u64 matched;
	u64 hits;
};

struct rxe_faults {
	spinlock_t lock;	/* protects all of it; nests inside a copy section */
	struct list_head rules;	/* by id */
	u32 count;
	u32 last_id;
	bool *any;		/* kept true while there are rules */
};

struct rxe_verdict {
	u32 actions;		/* by enum rxe_action */
	u32 delay_us;
};

void rxe_faults_init(struct rxe_faults *faults, bool *any);
int rxe_faults_add(struct rxe_faults *faults, const struct rxe_rule *wanted);
bool rxe_faults_clear(struct rxe_faults *faults, u32 id);
bool rxe_faults_get_next(struct rxe_faults *faults, u32 after, struct rxe_rule *copy);
bool rxe_faults_hold_port_down(struct rxe_faults *faults);
struct rxe_verdict rxe_faults_judge_packet(struct rxe_faults *faults, bool incoming, u32 qpn,
					   const struct rxe_packet *packet);
enum rxe_reason rxe_faults_judge_request(struct rxe_faults *faults, u32 qpn,
					 const struct rxe_packet *packet);

#endif
