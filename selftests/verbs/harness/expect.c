// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completions, events and the contents of buffers. */
#include <arpa/inet.h>

#include "harness.h"

enum ibv_wc_opcode completion_opcode(enum ibv_wr_opcode op)
{
	static const enum ibv_wc_opcode opcodes[] = {
		[SEND] = IBV_WC_SEND, [SEND_IMM] = IBV_WC_SEND, [SEND_INV] = IBV_WC_SEND,
		[WRITE] = IBV_WC_RDMA_WRITE, [WRITE_IMM] = IBV_WC_RDMA_WRITE,
		[READ] = IBV_WC_RDMA_READ, [SWAP] = IBV_WC_COMP_SWAP, [ADD] = IBV_WC_FETCH_ADD,
		[IBV_WR_LOCAL_INV] = IBV_WC_LOCAL_INV, [IBV_WR_BIND_MW] = IBV_WC_BIND_MW,
	};

	return opcodes[op];
}

size_t headroom(const struct side *side)
{
	return side->qp->qp_type == UD ? GRH_SIZE : 0;
}

bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	if (ibv_poll_cq(cq, 1, wc) != 1)
		return false;
	if (wc->status == OK && (wc->opcode & IBV_WC_RECV ||
				 (wc->opcode >= IBV_WC_RDMA_WRITE && wc->opcode < IBV_WC_BIND_MW)))
		path_carried_traffic();
	return true;
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct wait wait = {};
	struct ibv_wc wc;

	while (!poll_one(cq, &wc))
		keep_waiting(&wait, "a completion");
	return wc;
}

void check_status(const struct ibv_wc *wc, enum ibv_wc_status status)
{
	if (wc->status != status)
		fail("work %llu ended with \"%s\" (vendor_err %u), expected \"%s\"",
		     (unsigned long long)wc->wr_id, ibv_wc_status_str(wc->status), wc->vendor_err,
		     ibv_wc_status_str(status));
	if (status != OK && status != FLUSHED && !wc->vendor_err && !any_driver)
		fail("\"%s\" came with no reason in vendor_err", ibv_wc_status_str(status));
}

struct ibv_wc await_completion(struct side *side, struct ibv_cq *cq, uint64_t id,
			       enum ibv_wc_status status)
{
	struct ibv_wc wc = next_completion(cq);

	check_status(&wc, status);
	check_eq(wc.wr_id, id);
	check_eq(wc.qp_num, side->qp->qp_num);
	return wc;
}

void check_no_completion(struct side *side)
{
	struct ibv_wc wc;

	settle();
	if (poll_one(side->send_cq, &wc) || poll_one(side->recv_cq, &wc))
		fail("work %llu ended with \"%s\", expected no completion",
		     (unsigned long long)wc.wr_id, ibv_wc_status_str(wc.status));
}

struct ibv_wc post_and_await(struct side *side, const struct work *work,
			     enum ibv_wc_status status)
{
	struct ibv_wc wc;

	check_ok(try_post_work(side, work));
	wc = await_completion(side, side->send_cq, work->id, status);
	if (status == OK)
		check_eq(wc.opcode, completion_opcode(work->op));
	return wc;
}

void await_event(struct side *side, enum ibv_event_type type, const void *object)
{
	struct ibv_async_event event;
	struct wait wait = {};

	while (ibv_get_async_event(side->context, &event))
		keep_waiting(&wait, ibv_event_type_str(type));
	if (event.event_type != type)
		fail("event \"%s\", expected \"%s\"", ibv_event_type_str(event.event_type),
		     ibv_event_type_str(type));
	check(!object || event.element.qp == object);
	ibv_ack_async_event(&event);
}

void check_no_event(struct side *side)
{
	struct ibv_async_event event;

	settle();
	if (!ibv_get_async_event(side->context, &event))
		fail("event \"%s\", expected none", ibv_event_type_str(event.event_type));
}

void refill(struct side *side)
{
	fill_pattern(side->buffer, side->size, random_word());
	memcpy(side->expected, side->buffer, side->size);
}

void arrives(struct side *side, size_t offset, const void *bytes, size_t length)
{
	memcpy(side->expected + offset, bytes, length);
}

static struct ibv_wc await_message(struct side *receiver, const struct work *work)
{
	struct ibv_wc wc = await_completion(receiver, receiver->recv_cq, ~work->id, OK);
	bool immediate = work->op == SEND_IMM || work->op == WRITE_IMM;
	size_t grh = headroom(receiver);

	check_eq(wc.opcode, work->op == WRITE_IMM ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
	check_eq(wc.byte_len, grh + work->length);
	check_eq(wc.wc_flags, (grh ? IBV_WC_GRH : 0) | (immediate ? IBV_WC_WITH_IMM : 0) |
			      (work->op == SEND_INV ? IBV_WC_WITH_INV : 0));
	if (immediate)
		check_eq(ntohl(wc.imm_data), work->immediate);
	if (work->op == SEND_INV)
		check_eq(wc.invalidated_rkey, work->immediate);
	/* The GRH has cases of its own. */
	arrives(receiver, work->remote, receiver->buffer + work->remote, grh);
	return wc;
}

struct ibv_wc transfer_work(struct side *side, const struct work *work)
{
	struct side *peer = side->peer;
	size_t grh = headroom(peer);
	struct ibv_wc wc;

	/* Fresh bytes, or an earlier transfer could stand in for this one. */
	if (work->op == READ) {
		fill_pattern(peer->buffer + work->remote, work->length, random_word());
		arrives(peer, work->remote, peer->buffer + work->remote, work->length);
		arrives(side, work->local, peer->buffer + work->remote, work->length);
	} else {
		fill_pattern(side->buffer + work->local, work->length, random_word());
		arrives(side, work->local, side->buffer + work->local, work->length);
		arrives(peer, work->remote + grh, side->buffer + work->local, work->length);
	}
	if (takes_receive(work->op))
		receive(peer, .id = ~work->id, .local = work->remote,
			.length = is_send(work->op) ? grh + work->length : 0);
	wc = post_and_await(side, work, OK);
	if (work->op == READ)
		check_eq(wc.byte_len, work->length);
	if (takes_receive(work->op))
		wc = await_message(peer, work);
	else if (side->qp->qp_type == UC)
		wait_until(!memcmp(peer->buffer, peer->expected, peer->size));
	expect_buffer(side);
	expect_buffer(peer);
	return wc;
}
