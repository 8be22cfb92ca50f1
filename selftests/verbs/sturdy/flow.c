// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A side's buffer holds the target of its peer's RDMA, a slot for each of its requests and one
 * for each of its receives. The responder executes in order, so the model of the target, which
 * is that part of side->expected, changes when a request is posted. For a READ or an atomic,
 * the request's slot in side->expected holds what must come back.
 */
#include <arpa/inet.h>

#include "flow.h"
#include "harness.h"

#define LARGEST (20 * KIB)
#define LARGEST_GAP 64
#define SLOT_SIZE (LARGEST + FLOW_SGES * LARGEST_GAP)
#define TARGET_SIZE (48 * KIB)
#define RECEIVES (2 * FLOW_DEPTH)

static size_t request_offset(uint64_t number)
{
	return TARGET_SIZE + number % FLOW_DEPTH * SLOT_SIZE;
}

static size_t receive_offset(uint64_t number)
{
	return TARGET_SIZE + (FLOW_DEPTH + number % RECEIVES) * SLOT_SIZE;
}

size_t flow_buffer_size(void)
{
	return TARGET_SIZE + (FLOW_DEPTH + RECEIVES) * SLOT_SIZE;
}

static size_t random_length(void)
{
	switch (random_below(5)) {
	case 0:
		return random_below(LARGEST + 1);
	case 1:
		return (256 << random_below(6)) - 1 + random_below(3);
	case 2:
		return random_below(3000);
	default:
		return random_below(65);
	}
}

/* Cuts the length into pieces with gaps between them, and returns their number. */
static int random_list(struct side *side, size_t offset, size_t length, struct ibv_sge *list)
{
	int count = 1 + random_below(FLOW_SGES);

	memset(list, 0, FLOW_SGES * sizeof(*list));
	for (int i = 0; i < count; i++) {
		size_t piece = i == count - 1 ? length : random_below(length + 1);

		offset += random_below(LARGEST_GAP);
		list[i] = sge_in(side, offset, piece);
		offset += piece;
		length -= piece;
	}
	return count;
}

static void scatter(const struct ibv_sge *list, const uint8_t *bytes)
{
	for (int i = 0; i < FLOW_SGES && list[i].addr; bytes += list[i++].length)
		memcpy((void *)(uintptr_t)list[i].addr, bytes, list[i].length);
}

static void check_scattered(const struct ibv_sge *list, const uint8_t *bytes, size_t length)
{
	for (int i = 0; length; i++) {
		size_t piece = list[i].length < length ? list[i].length : length;

		check_same((void *)(uintptr_t)list[i].addr, bytes, piece);
		bytes += piece;
		length -= piece;
	}
}

/* Without a fence, a READ may return what a later request wrote. */
static bool overtakes_a_read(const struct flow *flow, const struct work *work)
{
	for (uint64_t number = flow->retired; number < flow->posted; number++) {
		const struct work *earlier = &flow->requests[number % FLOW_DEPTH].work;

		if (earlier->op == READ && earlier->remote < work->remote + work->length &&
		    work->remote < earlier->remote + earlier->length)
			return true;
	}
	return false;
}

static void plan_atomic(struct flow *flow, struct slot *slot)
{
	struct work *work = &slot->work;
	uint64_t *word;

	work->length = sizeof(*word);
	work->remote = random_below(16) * sizeof(*word);
	work->sge_count = 1;
	slot->sges[0] = sge_in(flow->from, request_offset(work->id), sizeof(*word));
	slot->on_tally = flow->tally && work->op == ADD && random_below(2);
	if (slot->on_tally) {
		work->remote = (uintptr_t)flow->tally->word;
		work->absolute = true;
		work->rkey = flow->tally->rkey;
		work->operand = 1;
		flow->tally->posted++;
		return;
	}
	word = (uint64_t *)(flow->to->expected + work->remote);
	arrives(flow->from, request_offset(work->id), word, sizeof(*word));
	work->operand = work->op == SWAP && random_below(2) ? *word : random_word();
	work->swap = random_word();
	if (work->op == ADD)
		*word += work->operand;
	else if (*word == work->operand)
		*word = work->swap;
}

static void plan_transfer(struct flow *flow, struct slot *slot)
{
	struct work *work = &slot->work;
	size_t offset = request_offset(work->id);
	uint8_t *bytes = flow->from->expected + offset;

	work->length = random_length();
	work->remote = random_below(TARGET_SIZE - work->length);
	work->sge_count = random_list(flow->from, offset, work->length, slot->sges);
	if (work->op == READ) {
		memcpy(bytes, flow->to->expected + work->remote, work->length);
		return;
	}
	slot->pattern = random_word();
	fill_pattern(bytes, work->length, slot->pattern);
	scatter(slot->sges, bytes);
	if (!is_send(work->op))
		arrives(flow->to, work->remote, bytes, work->length);
	if (work->length <= flow->from->cap.max_inline_data && random_below(2))
		work->flags |= IBV_SEND_INLINE;
}

static bool post_request(struct flow *flow)
{
	static const enum ibv_wr_opcode ops[] = {
		SEND, SEND_IMM, WRITE, WRITE, WRITE_IMM, READ, READ, SWAP, ADD, ADD
	};
	struct slot *slot = &flow->requests[flow->posted % FLOW_DEPTH];
	struct work *work = &slot->work;

	if (flow->posted == flow->total || flow->posted - flow->retired == FLOW_DEPTH ||
	    flow->messages - flow->arrived == RECEIVES)
		return false;
	*slot = (struct slot){
		.work = { ops[random_below(ARRAY_SIZE(ops))], flow->posted, .sges = slot->sges },
	};
	work->immediate = random_word();
	/* A signalled one in every few keeps the queue moving. */
	work->unsignalled = work->id % 4 != 3 && work->id != flow->total - 1 && random_below(2);
	if (is_atomic(work->op))
		plan_atomic(flow, slot);
	else
		plan_transfer(flow, slot);
	if (!random_below(16) || (work->op != READ && overtakes_a_read(flow, work)))
		work->flags |= IBV_SEND_FENCE;
	if (takes_receive(work->op))
		flow->expected_messages[flow->messages++ % RECEIVES] = *slot;
	check_ok(try_post_work(flow->from, work));
	flow->posted++;
	return true;
}

/* Receives come late, since each is posted only after its message. */
static bool offer_receive(struct flow *flow)
{
	struct ibv_sge *list = flow->receives[flow->offered % RECEIVES];
	size_t length = flow->expected_messages[flow->offered % RECEIVES].work.length;

	if (flow->offered == flow->messages)
		return false;
	if (random_below(2))
		length += random_below(LARGEST - length + 1);
	receive(flow->to, .id = flow->offered, .sges = list,
		.sge_count = random_list(flow->to, receive_offset(flow->offered), length, list));
	flow->offered++;
	return true;
}

static void retire_request(struct flow *flow)
{
	const struct slot *slot = &flow->requests[flow->retired % FLOW_DEPTH];
	size_t offset = request_offset(flow->retired);

	context("QP %#x, request %llu, opcode %d, %zu bytes", flow->from->qp->qp_num,
		(unsigned long long)flow->retired, slot->work.op, slot->work.length);
	if (slot->on_tally) {
		uint64_t value = *word_in(flow->from, offset);

		check(value < flow->tally->capacity);
		check_eq(flow->tally->seen[value]++, 0);
	} else if (slot->work.op == READ || is_atomic(slot->work.op)) {
		check_scattered(slot->sges, flow->from->expected + offset, slot->work.length);
	}
	flow->retired++;
}

static bool reap_request(struct flow *flow)
{
	struct ibv_wc wc;

	if (!poll_one(flow->from->send_cq, &wc))
		return false;
	check_status(&wc, OK);
	check(flow->retired < flow->posted);
	while (flow->requests[flow->retired % FLOW_DEPTH].work.unsignalled)
		retire_request(flow);
	check_eq(wc.wr_id, flow->retired);
	check_eq(wc.opcode, completion_opcode(flow->requests[wc.wr_id % FLOW_DEPTH].work.op));
	retire_request(flow);
	return true;
}

static bool reap_receive(struct flow *flow)
{
	const struct slot *slot = &flow->expected_messages[flow->arrived % RECEIVES];
	uint8_t bytes[LARGEST];
	struct ibv_wc wc;

	if (!poll_one(flow->to->recv_cq, &wc))
		return false;
	context("QP %#x, receive %llu", wc.qp_num, (unsigned long long)flow->arrived);
	check_status(&wc, OK);
	check_eq(wc.wr_id, flow->arrived);
	check_eq(wc.byte_len, slot->work.length);
	check_eq(wc.opcode, is_send(slot->work.op) ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM);
	check_eq(wc.wc_flags, slot->work.op == SEND ? 0 : IBV_WC_WITH_IMM);
	if (slot->work.op != SEND)
		check_eq(ntohl(wc.imm_data), slot->work.immediate);
	if (is_send(slot->work.op)) {
		fill_pattern(bytes, wc.byte_len, slot->pattern);
		check_scattered(flow->receives[flow->arrived % RECEIVES], bytes, wc.byte_len);
	}
	flow->arrived++;
	return true;
}

bool flow_step(struct flow *flow)
{
	bool progress = false;

	for (int burst = 1 + random_below(FLOW_DEPTH); burst; burst--) {
		/* The requests of a flow depend on the seed alone, not on timing. */
		random_seed(flow->random + flow->posted);
		progress |= post_request(flow);
	}
	random_seed(~flow->random + flow->offered + flow->retired);
	for (int burst = 1 + random_below(FLOW_DEPTH); burst; burst--)
		progress |= offer_receive(flow);
	while (reap_request(flow) || reap_receive(flow))
		progress = true;
	return progress;
}

bool flow_done(const struct flow *flow)
{
	return flow->retired == flow->total && flow->arrived == flow->messages;
}

void flow_check_target(const struct flow *flow)
{
	context("the target of QP %#x", flow->from->qp->qp_num);
	check_same(flow->to->buffer, flow->to->expected, TARGET_SIZE);
}
