// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests that fail at the responder: both statuses, the event, and memory left alone. */
#include "harness.h"

/* A refused request ends the connection on both sides, after the request before it. */
static void expect_refusal(const struct work *work, enum ibv_wc_status status,
			   enum ibv_event_type event)
{
	receive(&b, .id = 9);
	post(&a, .op = WRITE, .id = 1);
	check_ok(try_post_work(&a, work));
	post(&a, .op = WRITE, .id = 3, .length = 100);
	expect_send(&a, 1, OK);
	expect_send(&a, work->id, status);
	expect_send(&a, 3, FLUSHED);
	expect_event(&b, event, b.qp);
	expect_recv(&b, 9, FLUSHED);
	expect_state(&a, IBV_QPS_ERR);
	expect_state(&b, IBV_QPS_ERR);
	expect_buffer(&b);
}

#define expect_access_error(...) \
	HERE(expect_refusal(WORK(__VA_ARGS__), IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR))
#define expect_invalid_request(...) \
	HERE(expect_refusal(WORK(__VA_ARGS__), IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR))

static const struct {
	const char *name;
	enum ibv_wr_opcode op;
	size_t length;
	int right;
} accesses[] = {
	{ "write", WRITE, 3000, IBV_ACCESS_REMOTE_WRITE },
	{ "read", READ, 3000, IBV_ACCESS_REMOTE_READ },
	{ "add", ADD, 8, IBV_ACCESS_REMOTE_ATOMIC },
};

CASES(bad_rkey, accesses, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = row->op, .length = row->length, .operand = 1,
			    .rkey = b.mr->rkey ^ 1);
	expect_buffer(&a);
}

CASES(region_lacks_the_right, accesses, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = row->op, .length = row->length, .operand = 1,
			    .rkey = register_buffer(&b, b.pd, FULL_ACCESS & ~row->right)->rkey);
}

CASES(one_byte_past_the_region, accesses, EVERY_PATH)
{
	struct ibv_mr *region;

	connect_pair(RC);
	region = must(ibv_reg_mr(b.pd, b.buffer, row->length - 1, FULL_ACCESS));
	expect_access_error(.op = row->op, .length = row->length, .operand = 1,
			    .rkey = region->rkey);
}

CASES(qp_lacks_the_right, accesses, EVERY_PATH)
{
	struct ibv_qp_attr attr = { .qp_access_flags = REMOTE_ACCESS & ~row->right };

	connect_pair(RC);
	transfer(&a, .op = WRITE, .length = 8);
	check_ok(ibv_modify_qp(b.qp, &attr, IBV_QP_ACCESS_FLAGS));
	perform(&a, IBV_WC_REM_INV_REQ_ERR, .op = row->op, .length = row->length, .operand = 1);
	expect_event(&b, IBV_EVENT_QP_REQ_ERR, b.qp);
	expect_buffer(&a);
	expect_buffer(&b);
}

CASE(before_the_region, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = WRITE, .length = 8, .remote = -1);
}

CASE(address_wraps_round, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = READ, .length = 16, .remote = -8, .absolute = true);
}

CASE(region_of_another_pd, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = WRITE, .length = 8,
			    .rkey = register_buffer(&b, other_pd(&b), FULL_ACCESS)->rkey);
}

CASE(deregistered_region, EVERY_PATH)
{
	struct ibv_mr *region;
	uint32_t rkey;

	connect_pair(RC);
	region = register_buffer(&b, b.pd, FULL_ACCESS);
	rkey = region->rkey;
	transfer(&a, .op = WRITE, .length = 8, .rkey = rkey);
	check_ok(ibv_dereg_mr(region));
	expect_access_error(.op = WRITE, .length = 100, .rkey = rkey);
}

/* Through ibv_wr_*, because ibv_post_send() refuses this itself. */
CASE(misaligned_atomic, EVERY_PATH)
{
	options.builder_api = true;
	connect_pair(RC);
	expect_invalid_request(.op = ADD, .operand = 1, .remote = 4);
}

CASE(read_with_no_responder_resources, EVERY_PATH)
{
	options.attr.max_dest_rd_atomic = 0;
	connect_pair(RC);
	expect_invalid_request(.op = READ, .length = 8);
}

static const struct {
	const char *name;
	size_t room;
} short_buffers[] = { { "empty", 0 }, { "first_packet", 99 }, { "last_packet", 4999 } };

CASES(short_receive, short_buffers, EVERY_PATH)
{
	connect_pair(RC);
	receive(&b, .id = 1, .length = row->room);
	receive(&b, .id = 2, .length = b.size);
	perform(&a, IBV_WC_REM_INV_REQ_ERR, .op = SEND, .length = row->room + 1);
	expect_recv(&b, 1, IBV_WC_LOC_LEN_ERR);
	expect_recv(&b, 2, FLUSHED);
	expect_state(&b, IBV_QPS_ERR);
	arrives(&b, 0, b.buffer, row->room);
	expect_buffer(&b);
}

CASE(short_uc_receive, EVERY_PATH)
{
	connect_pair(UC);
	receive(&b, .length = 99);
	perform(&a, OK, .op = SEND, .length = 100);
	expect_recv(&b, 0, IBV_WC_LOC_LEN_ERR);
	arrives(&b, 0, b.buffer, 99);
	expect_buffer(&b);
}

CASES(receive_with_bad_lkey, all_types, EVERY_PATH)
{
	connect_pair(row->type);
	receive(&b, .length = 200, .lkey = b.mr->lkey ^ 1);
	perform(&a, row->type == RC ? IBV_WC_REM_OP_ERR : OK, .op = SEND, .length = 100);
	expect_recv(&b, 0, IBV_WC_LOC_PROT_ERR);
	expect_buffer(&b);
}

CASE(receive_into_read_only_region, EVERY_PATH)
{
	connect_pair(RC);
	receive(&b, .length = 200, .lkey = register_buffer(&b, b.pd, 0)->lkey);
	perform(&a, IBV_WC_REM_OP_ERR, .op = SEND, .length = 100);
	expect_recv(&b, 0, IBV_WC_LOC_PROT_ERR);
	expect_buffer(&b);
}

CASE(write_with_immediate_and_bad_rkey, EVERY_PATH)
{
	connect_pair(RC);
	receive(&b);
	perform(&a, IBV_WC_REM_ACCESS_ERR, .op = WRITE_IMM, .length = 8, .rkey = b.mr->rkey ^ 1);
	expect_recv(&b, 0, IBV_WC_LOC_ACCESS_ERR);
	expect_buffer(&b);
}

CASE(uc_drops_a_write_with_bad_rkey, EVERY_PATH)
{
	connect_pair(UC);
	perform(&a, OK, .op = WRITE, .length = 3000, .remote = 5000, .rkey = b.mr->rkey ^ 1);
	transfer(&a, .op = SEND, .length = 3000);
}

CASE(connection_works_again_after_reset, EVERY_PATH)
{
	connect_pair(RC);
	expect_access_error(.op = WRITE, .length = 8, .rkey = b.mr->rkey ^ 1);
	reconnect_pair();
	transfer(&a, .op = SEND, .length = 3000);
	transfer(&b, .op = READ, .length = 3000);
}
