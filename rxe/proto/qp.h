/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A queue pair, and its state. */
#ifndef RXE_PROTO_QP_H
#define RXE_PROTO_QP_H

#include "compat.h"
#include "base/table.h"
#include "proto/device.h"
#include "proto/requester.h"
#include "proto/responder.h"
#include "queue/cq.h"

#define RXE_GSI_QPN 1

struct rxe_qp_attr {
	u32 access;
	u32 qkey;
	u32 dest_qpn;
	u8 mtu_shift;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
	bool notify_drained;
};

/*
 * The core frees its ib_qp at once, so this is apart from it and goes after an RCU grace period.
 * attr and path change only while both engines are stopped, so the owner of either may read them.
 */
struct rxe_qp {
	struct rxe_entry entry;
	struct rxe_dev *dev;
	struct ib_qp *ibqp;
	const struct ib_pd *pd;
	struct rxe_cq *send_cq;
	struct rxe_cq *recv_cq;
	struct rxe_stats __percpu *stats;	/* the counter set that it is bound to, if any */
	u32 qpn;
	enum ib_qp_state state;
	u8 transport;
	bool user;
	bool signal_all;
	atomic_t groups;			/* that it is attached to */

	struct rxe_qp_attr attr;
	struct rxe_path path;
	struct rxe_sender sender;
	struct rxe_events events;

	struct rxe_requester req;
	struct rxe_responder resp;
	struct rxe_owner owner;
	struct rcu_head rcu;
};

/* QP numbers are unique across devices, but for QP1, which the table has under another. */
extern struct rxe_table rxe_qps;

static inline struct rxe_qp *rxe_qp_of_entry(struct rxe_entry *entry)
{
	return entry ? container_of(entry, struct rxe_qp, entry) : NULL;
}

static inline void rxe_qp_put(struct rxe_qp *qp)
{
	rxe_entry_put(&qp->entry);
}

static inline enum ib_qp_state rxe_qp_state(const struct rxe_qp *qp)
{
	return READ_ONCE(qp->state);
}

static inline void rxe_qp_count(struct rxe_qp *qp, unsigned int stat, u64 amount)
{
	struct rxe_stats __percpu *own = READ_ONCE(qp->stats);

	rxe_stats_add(qp->dev->stats, stat, amount);
	if (unlikely(own))
		rxe_stats_add(own, stat, amount);
}

struct rxe_local_gid;

int rxe_qps_init(void);
void rxe_qps_exit(void);

struct rxe_qp *rxe_qp_create(struct ib_qp *ibqp, const struct ib_qp_init_attr *attr,
			     struct rxe_rq *srq, bool user);
void rxe_qp_destroy(struct rxe_qp *qp);
struct rxe_qp *rxe_qp_get(const struct rxe_local_gid *gid, u32 qpn);

void rxe_qp_stop(struct rxe_qp *qp);
void rxe_qp_start(struct rxe_qp *qp);
void rxe_qp_set_state(struct rxe_qp *qp, enum ib_qp_state state);
void rxe_qp_fail(struct rxe_qp *qp, struct rxe_half *half);

enum rxe_reason rxe_qp_admit(struct rxe_qp *qp, const struct rxe_packet *packet,
			     const struct rxe_path *origin, int ifindex);
bool rxe_qp_complete(struct rxe_qp *qp, struct rxe_half *half, struct ib_wc *wc,
		     enum rxe_reason reason, bool solicited);

#endif
