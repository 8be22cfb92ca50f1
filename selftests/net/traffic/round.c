// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A round: on every QP the client SENDs fresh bytes, which the server sends back. On RC it also
 * WRITEs them, READs them back and adds one to a counter. The client checks all that returns.
 */
#include "round.h"

#include <err.h>
#include <errno.h>
#include <string.h>

static unsigned int grh_bytes(const struct end *end)
{
	return end->job->type == IBV_QPT_UD ? GRH_BYTES : 0;
}

static void *received(const struct end *end, unsigned int qp)
{
	return end_area(end, qp, AREA_RECEIVE) + grh_bytes(end);
}

static bool post_receive(struct end *end, unsigned int qp)
{
	struct ibv_sge sge = { (uintptr_t)end_area(end, qp, AREA_RECEIVE),
			       end->job->size + grh_bytes(end), end->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = qp, .sg_list = &sge, .num_sge = 1 }, *bad;

	errno = ibv_post_recv(end->qp[qp], &wr, &bad);
	if (errno)
		warn("post receive");
	return !errno;
}

bool round_post_receives(struct end *end)
{
	for (unsigned int qp = 0; qp < end->job->qps; qp++) {
		if (!post_receive(end, qp))
			return false;
	}
	return true;
}

static bool post(struct end *end, unsigned int qp, enum ibv_wr_opcode opcode, void *buffer)
{
	struct ibv_sge sge = { (uintptr_t)buffer, end->job->size, end->mr->lkey };
	struct ibv_send_wr wr = { .sg_list = &sge, .num_sge = 1, .opcode = opcode }, *bad;

	if (end->job->type == IBV_QPT_UD) {
		wr.wr.ud.ah = end->ah;
		wr.wr.ud.remote_qpn = end->peer.qpn[qp];
		wr.wr.ud.remote_qkey = QKEY;
	} else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		sge.length = sizeof(uint64_t);
		wr.wr.atomic.remote_addr = end->peer.memory + end_offset(end, qp, AREA_COUNTER);
		wr.wr.atomic.rkey = end->peer.rkey;
		wr.wr.atomic.compare_add = 1;
	} else {
		wr.wr.rdma.remote_addr = end->peer.memory + end_offset(end, qp, AREA_TARGET);
		wr.wr.rdma.rkey = end->peer.rkey;
	}
	errno = ibv_post_send(end->qp[qp], &wr, &bad);
	if (errno)
		warn("post send");
	return !errno;
}

static bool uses_rdma(const struct end *end)
{
	return end->job->type == IBV_QPT_RC;
}

static bool start(struct end *end, unsigned int qp, unsigned int round)
{
	uint64_t state = ((uint64_t)round * MAX_QPS + qp) << 32 | end->job->seed;
	uint64_t *source = end_area(end, qp, AREA_SOURCE);

	for (size_t i = 0; i * sizeof(*source) < end->job->size; i++) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		source[i] = state ^ state >> 32;
	}
	if (uses_rdma(end) &&
	    !(post(end, qp, IBV_WR_RDMA_WRITE, source) &&
	      post(end, qp, IBV_WR_RDMA_READ, end_area(end, qp, AREA_READ_BACK)) &&
	      post(end, qp, IBV_WR_ATOMIC_FETCH_AND_ADD, end_area(end, qp, AREA_COUNTER))))
		return false;
	return end->job->one_sided || post(end, qp, IBV_WR_SEND, source);
}

static void verify(const struct end *end, unsigned int qp, unsigned int round)
{
	const uint64_t *counter = end_area(end, qp, AREA_COUNTER);
	const void *source = end_area(end, qp, AREA_SOURCE);

	if (!end->job->one_sided && memcmp(source, received(end, qp), end->job->size))
		errx(1, "round %u, QP %u: wrong bytes in the echo", round, qp);
	if (!uses_rdma(end))
		return;
	if (memcmp(source, end_area(end, qp, AREA_READ_BACK), end->job->size))
		errx(1, "round %u, QP %u: wrong bytes read back", round, qp);
	if (*counter != round)
		errx(1, "round %u, QP %u: the counter is %lu", round, qp, *counter);
}

/* Checks the length of a received message and makes room for the next. */
static bool accept_message(struct end *end, const struct ibv_wc *wc)
{
	if (wc->byte_len != end->job->size + grh_bytes(end))
		errx(1, "%s: a message of %u bytes", end->place->device, wc->byte_len);
	return post_receive(end, wc->wr_id);
}

bool round_run(struct end *end, unsigned int round)
{
	unsigned int per_qp = (uses_rdma(end) ? 3 : 0) + (end->job->one_sided ? 0 : 2);
	struct ibv_wc wc;

	for (unsigned int qp = 0; qp < end->job->qps; qp++) {
		if (!start(end, qp, round))
			return false;
	}
	for (unsigned int due = per_qp * end->job->qps; due; due--) {
		if (end_next_completion(end, &wc) <= 0)
			return false;
		if (wc.opcode == IBV_WC_RECV && !accept_message(end, &wc))
			return false;
	}
	for (unsigned int qp = 0; qp < end->job->qps; qp++)
		verify(end, qp, round);
	return true;
}

/* The server's part of all rounds. Returns when the client leaves. */
bool round_echo(struct end *end)
{
	struct ibv_wc wc;
	int found;

	while ((found = end_next_completion(end, &wc)) > 0) {
		if (wc.opcode != IBV_WC_RECV)
			continue;
		if (!accept_message(end, &wc) ||
		    !post(end, wc.wr_id, IBV_WR_SEND, received(end, wc.wr_id)))
			return false;
	}
	return !found;
}
