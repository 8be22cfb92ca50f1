// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>
#include <rdma/ib_addr.h>

#include "net/gid.h"
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/trace.h"

/* Numbers below 16 are the specification's, and the highest stands for multicast. */
struct rxe_table rxe_qps = RXE_TABLE_INIT(rxe_qps, 16, RXE_MULTICAST_QPN - 1);

#define PKEY_PARTITION 0x7fff

/* kmalloc() would round a QP up by a third. */
static struct kmem_cache *qp_cache;

int rxe_qps_init(void)
{
	qp_cache = KMEM_CACHE(rxe_qp, SLAB_HWCACHE_ALIGN | SLAB_ACCOUNT);
	return qp_cache ? 0 : -ENOMEM;
}

void rxe_qps_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(qp_cache);
}

static u8 transport_of(enum ib_qp_type type)
{
	if (type == IB_QPT_RC)
		return RXE_RC;
	return type == IB_QPT_UC ? RXE_UC : RXE_UD;
}

static void return_to_cache(struct rcu_head *rcu)
{
	kmem_cache_free(qp_cache, container_of(rcu, struct rxe_qp, rcu));
}

static void free_qp(struct rxe_qp *qp)
{
	rxe_responder_destroy(qp);
	rxe_requester_destroy(qp);
	rxe_sender_destroy(&qp->sender);
	rxe_owner_destroy(&qp->owner);
	call_rcu(&qp->rcu, return_to_cache);
}

struct rxe_qp *rxe_qp_create(struct ib_qp *ibqp, const struct ib_qp_init_attr *attr,
			     struct rxe_rq *srq, bool user)
{
	struct rxe_qp *qp = kmem_cache_zalloc(qp_cache, GFP_KERNEL);

	if (!qp)
		return NULL;

	qp->dev = to_rxe_dev(ibqp->device);
	qp->ibqp = ibqp;
	qp->pd = ibqp->pd;
	qp->send_cq = to_rxe_cq(attr->send_cq);
	qp->recv_cq = to_rxe_cq(attr->recv_cq);
	qp->transport = transport_of(attr->qp_type);
	qp->user = user;
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->attr.mtu_shift = ilog2(RXE_MAX_MTU);
	rxe_owner_init(&qp->owner, user ? NULL : ibqp->res.kern_name ?: "kernel");
	rxe_events_init(&qp->events, ibqp, user);

	if (rxe_sender_init(&qp->sender) || rxe_requester_init(qp, attr) ||
	    rxe_responder_init(qp, attr, srq) || rxe_table_reserve(&rxe_qps, &qp->entry)) {
		free_qp(qp);
		return NULL;
	}

	qp->qpn = attr->qp_type == IB_QPT_GSI ? RXE_GSI_QPN : qp->entry.number;
	qp->sender.source_port = rdma_get_udp_sport(0, qp->qpn, RXE_GSI_QPN);
	ibqp->qp_num = qp->qpn;
	rxe_table_publish(&rxe_qps, &qp->entry);
	if (qp->qpn == RXE_GSI_QPN)
		WRITE_ONCE(qp->dev->gsi_number, qp->entry.number);
	return qp;
}

void rxe_qp_destroy(struct rxe_qp *qp)
{
	if (qp->qpn == RXE_GSI_QPN)
		WRITE_ONCE(qp->dev->gsi_number, 0);
	rxe_table_remove(&rxe_qps, &qp->entry);

	rxe_qp_stop(qp);
	rxe_half_silence(qp, &qp->req.half);
	rxe_half_silence(qp, &qp->resp.half);
	rxe_engine_destroy(&qp->resp.half.engine);
	rxe_engine_destroy(&qp->req.half.engine);
	rxe_events_destroy(&qp->events);
	free_qp(qp);
}

/* Of the devices that have @gid, rdma_cm binds to the oldest that the namespace can see. */
static noinline u32 gsi_number_at(const struct rxe_local_gid *gid)
{
	const struct rxe_local_gid *twin = NULL;
	const struct rxe_dev *oldest = NULL;

	while ((twin = rxe_gid_next_twin(gid, twin))) {
		const struct rxe_dev *dev = rxe_dev_of_port(twin->port);

		if (rdma_dev_access_netns(&dev->ibdev, gid->net) &&
		    (!oldest || dev->ibdev.index < oldest->ibdev.index))
			oldest = dev;
	}
	return READ_ONCE((oldest ?: rxe_dev_of_port(gid->port))->gsi_number);
}

/* Gets the QP with number @qpn that can be reached at @gid. The caller holds the RCU read lock. */
struct rxe_qp *rxe_qp_get(const struct rxe_local_gid *gid, u32 qpn)
{
	u32 number = qpn == RXE_GSI_QPN ? gsi_number_at(gid) : qpn;
	struct rxe_qp *qp = rxe_qp_of_entry(rxe_table_get(&rxe_qps, number));

	if (!qp || (qp->qpn == qpn && (likely(gid->port == &qp->dev->port) ||
				       rxe_gid_shared_with(gid, &qp->dev->port))))
		return qp;
	rxe_qp_put(qp);
	return NULL;
}

void rxe_qp_stop(struct rxe_qp *qp)
{
	rxe_engine_stop(&qp->req.half.engine);
	rxe_engine_stop(&qp->resp.half.engine);
}

/* The engines run at once, so the flushes of a new error state are done on return. */
void rxe_qp_start(struct rxe_qp *qp)
{
	rxe_engine_start(&qp->resp.half.engine);
	rxe_engine_start(&qp->req.half.engine);
}

/*
 * The only place where the state changes. The owner of one engine may set an error state, which
 * each engine then finds for itself. Any other state needs both stopped.
 */
void rxe_qp_set_state(struct rxe_qp *qp, enum ib_qp_state state)
{
	enum ib_qp_state old = rxe_qp_state(qp);

	do {
		if (old == IB_QPS_ERR && state != IB_QPS_RESET)
			return;
	} while (!try_cmpxchg(&qp->state, &old, state));
	trace_rxe_qp_state(qp, old, state);

	if (state == IB_QPS_RESET) {
		rxe_requester_reset(qp);
		rxe_responder_reset(qp);
		qp->attr = (struct rxe_qp_attr) { .mtu_shift = ilog2(RXE_MAX_MTU) };
		qp->path = (struct rxe_path) {};
	}
}

/* @half is owned, and runs before it is released. */
void rxe_qp_fail(struct rxe_qp *qp, struct rxe_half *half)
{
	rxe_engine_assert_owned(&half->engine);
	rxe_qp_set_state(qp, IB_QPS_ERR);
	half->failed_qp = true;
}

/* Whether the QP may look at a packet at all (IBA 9.6). @ifindex has the destination GID. */
enum rxe_reason rxe_qp_admit(struct rxe_qp *qp, const struct rxe_packet *packet,
			     const struct rxe_path *origin, int ifindex)
{
	enum ib_qp_state state = rxe_qp_state(qp);

	if (unlikely(state < IB_QPS_RTR || state == IB_QPS_ERR))
		return RXE_R_RX_QP_NOT_READY;
	if (unlikely((packet->opcode & RXE_TRANSPORT_MASK) != qp->transport) &&
	    !(packet->flags & RXE_CNP && qp->transport != RXE_UD))
		return RXE_R_RX_WRONG_TRANSPORT;
	if (unlikely((packet->pkey ^ RXE_DEFAULT_PKEY) & PKEY_PARTITION))
		return RXE_R_RX_BAD_PKEY;

	if (qp->transport == RXE_UD)
		return packet->qkey == qp->attr.qkey ? RXE_OK : RXE_R_RX_BAD_QKEY;
	if (unlikely(ifindex != qp->path.ifindex || !rxe_path_is_reverse(&qp->path, origin)))
		return RXE_R_RX_WRONG_PEER;
	return RXE_OK;
}

/* Every completion goes through here. Returns false if it is lost, since the CQ has overflowed. */
bool rxe_qp_complete(struct rxe_qp *qp, struct rxe_half *half, struct ib_wc *wc,
		     enum rxe_reason reason, bool solicited)
{
	struct rxe_cq *cq = half == &qp->req.half ? qp->send_cq : qp->recv_cq;

	wc->qp = qp->ibqp;
	wc->port_num = RXE_PORT;
	if (unlikely(reason)) {
		wc->status = rxe_reasons[reason].status;
		wc->vendor_err = reason;
	}
	trace_rxe_completion(qp, wc);

	if (likely(rxe_cq_post(cq, wc, solicited)))
		return true;
	if (rxe_qp_state(qp) != IB_QPS_ERR) {
		rxe_report(qp, RXE_R_CQ_OVERFLOW, .fatal = true);
		rxe_qp_fail(qp, half);
		rxe_events_raise(&qp->events, IB_EVENT_QP_FATAL);
	}
	return false;
}
