// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* retry_cnt and rnr_retry. The lengths of the waits are measured in clock/. */
#include "harness.h"

static const struct {
	const char *name;
	int count;
} counts[] = { { "0", 0 }, { "1", 1 }, { "6", 6 }, { "7", 7 } };

CASES(dead_peer_gets_retry_cnt_retries, counts, EVERY_PATH)
{
	options.attr.timeout = SHORT_TIMEOUT;
	options.attr.retry_cnt = row->count;
	connect_pair(RC);
	check_ok(ibv_destroy_qp(b.qp));
	perform(&a, IBV_WC_RETRY_EXC_ERR, .op = WRITE, .length = 8);
	expect_state(&a, IBV_QPS_ERR);
	if (path->kind & PACKETS)
		check_eq(counted(0, "tx_packets") - counted(0, "tail_probes"), row->count + 1);
}

CASE(exceeded_retries_flush_the_rest, EVERY_PATH)
{
	options.attr.timeout = SHORT_TIMEOUT;
	connect_pair(RC);
	set_state(&b, IBV_QPS_RESET);
	for (int id = 0; id < 4; id++)
		post(&a, .op = id % 2 ? WRITE : READ, .id = id, .length = 3000);
	for (int id = 0; id < 4; id++)
		expect_send(&a, id, id ? FLUSHED : IBV_WC_RETRY_EXC_ERR);
}

CASE(timeout_zero_waits_for_ever, DIRECT | TRAINS)
{
	options.attr.timeout = 0;
	options.attr.retry_cnt = 0;
	connect_pair(RC);
	set_state(&b, IBV_QPS_RESET);
	post(&a, .op = WRITE, .length = 8);
	expect_quiet(&a);
	set_state(&a, IBV_QPS_ERR);
	expect_send(&a, 0, FLUSHED);
}

static const struct {
	const char *name;
	int count;
	enum ibv_wr_opcode op;
} rnr_counts[] = { { "0", 0, SEND }, { "1", 1, WRITE_IMM }, { "6", 6, SEND } };

CASES(missing_receive_gets_rnr_retry_retries, rnr_counts, EVERY_PATH)
{
	options.attr.rnr_retry = row->count;
	connect_pair(RC);
	perform(&a, IBV_WC_RNR_RETRY_EXC_ERR, .op = row->op, .length = 8);
	expect_state(&a, IBV_QPS_ERR);
	check_eq(query(&b).qp_state, IBV_QPS_RTS);
	/* A probe that crosses a NAK can stand in for a retry. */
	if (path->kind & WIRE)
		check_range(counted(0, "tx_packets"), row->count + 1,
			    row->count + 1 + counted(0, "tail_probes"));
}

CASE(rnr_retry_7_is_for_ever_and_uses_no_transport_retry, EVERY_PATH)
{
	options.attr.retry_cnt = 0;
	options.attr.timeout = 20;
	options.attr.min_rnr_timer = 8;
	connect_pair(RC);
	post(&a, .op = SEND, .length = 3000);
	if (path->kind & WIRE)
		wait_until(counted(1, "tx_packets") > 20);
	expect_quiet(&a);
	receive(&b, .length = 3000);
	expect_send(&a, 0, OK);
	expect_recv(&b, 0, OK);
	check_same(b.buffer, a.buffer, 3000);
}

CASE(rnr_wait_outlasts_the_transport_timeout, DIRECT)
{
	options.attr.retry_cnt = 0;
	options.attr.timeout = SHORT_TIMEOUT;
	options.attr.min_rnr_timer = 22;
	options.attr.rnr_retry = 2;
	connect_pair(RC);
	perform(&a, IBV_WC_RNR_RETRY_EXC_ERR, .op = SEND);
}

/* The immediate comes last, so only the last packet of the WRITE meets the RNR. */
CASE(write_with_immediate_waits_for_a_receive, EVERY_PATH)
{
	connect_pair(RC);
	post(&a, .op = WRITE_IMM, .length = 9000);
	expect_quiet(&a);
	receive(&b);
	expect_send(&a, 0, OK);
	check_eq(expect_recv(&b, 0, OK).byte_len, 9000);
	arrives(&b, 0, a.buffer, 9000);
	expect_buffer(&b);
}

CASE(rnr_holds_back_later_requests, EVERY_PATH)
{
	connect_pair(RC);
	*word_in(&b, 8) = 0;
	post(&a, .op = ADD, .id = 1, .operand = 1, .remote = 8);
	post(&a, .op = SEND, .id = 2);
	post(&a, .op = ADD, .id = 3, .operand = 10, .remote = 8);
	expect_send(&a, 1, OK);
	expect_quiet(&a);
	check_eq(*word_in(&b, 8), 1);
	receive(&b);
	expect_send(&a, 2, OK);
	expect_send(&a, 3, OK);
	check_eq(*word_in(&b, 8), 11);
}

CASES(unreliable_message_without_a_receive_is_lost, unreliable_types, DIRECT | WIRE)
{
	struct side second[2];

	connect_pair(row->type);
	connect_second(second, row->type);
	perform(&a, OK, .op = SEND, .length = 3000);
	/* Time for the message to be dropped; the next one must then take the receive. */
	transfer(second, .op = SEND, .length = 10);
	expect_quiet(&b);
	transfer(&a, .op = SEND, .length = 2000);
}
