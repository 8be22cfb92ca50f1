// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The lengths of waits. Needs the instruction clock: tools/rxe-run --icount. */
#include "harness.h"

#define RNR(code, microseconds) { #code, code, (microseconds) * USEC }

/* The specification's encoding of the RNR NAK timer field. */
static const struct {
	const char *name;
	uint8_t code;
	uint64_t wait;
} rnr_codes[] = {
	RNR(0, 655360), RNR(1, 10), RNR(2, 20), RNR(3, 30), RNR(4, 40), RNR(5, 60), RNR(6, 80),
	RNR(7, 120), RNR(8, 160), RNR(9, 240), RNR(10, 320), RNR(11, 480), RNR(12, 640),
	RNR(13, 960), RNR(14, 1280), RNR(15, 1920), RNR(16, 2560), RNR(17, 3840), RNR(18, 5120),
	RNR(19, 7680), RNR(20, 10240), RNR(21, 15360), RNR(22, 20480), RNR(23, 30720),
	RNR(24, 40960), RNR(25, 61440), RNR(26, 81920), RNR(27, 122880), RNR(28, 163840),
	RNR(29, 245760), RNR(30, 327680), RNR(31, 491520),
};

/* Sleeps instead of polling, so that the guest is idle. */
static void sleep_until_completion(struct side *side)
{
	struct ibv_cq *cq;
	void *owner;

	check_ok(ibv_get_cq_event(side->channel, &cq, &owner));
	ibv_ack_cq_events(cq, 1);
}

static uint64_t time_to_failure(enum ibv_wc_status status)
{
	uint64_t start, taken;

	check_ok(ibv_req_notify_cq(a.send_cq, 0));
	start = now();
	post(&a, .op = SEND);
	sleep_until_completion(&a);
	taken = now() - start;
	expect_send(&a, 0, status);
	return taken;
}

/* The requester's own code is far from the responder's, which is the one that counts. */
static void connect_for_rnr(struct side *from, struct side *to, uint8_t code, uint8_t retries)
{
	struct ibv_qp_attr attr = { .min_rnr_timer = code ^ 16 };

	options.attr.min_rnr_timer = code;
	options.attr.rnr_retry = retries;
	connect_sides(from, to, RC);
	check_ok(ibv_modify_qp(from->qp, &attr, IBV_QP_MIN_RNR_TIMER));
}

static uint64_t time_rnr(uint8_t code, uint8_t retries)
{
	connect_for_rnr(&a, &b, code, retries);
	transfer(&a, .op = SEND);
	return time_to_failure(IBV_WC_RNR_RETRY_EXC_ERR);
}

static uint64_t tolerance(uint64_t wait)
{
	return wait / 20 > 200 * USEC ? wait / 20 : 200 * USEC;
}

CASES(rnr_code, rnr_codes, DIRECT | TRAINS)
{
	options.channel = true;
	open_sides();
	/* The first exchange pays for page faults and neighbour discovery. */
	time_rnr(row->code, 0);
	check_range(time_rnr(row->code, 1), row->wait, row->wait + tolerance(row->wait));
	/* Six waits show a short one that the time of the exchange itself would hide. */
	check_range(time_rnr(row->code, 6), 6 * row->wait, 6 * (row->wait + tolerance(row->wait)));
}

CASE(rnr_retry_0_does_not_wait, DIRECT | TRAINS)
{
	options.channel = true;
	open_sides();
	check_range(time_rnr(0, 0), 0, MSEC);
}

CASE(rnr_waits_end_in_the_order_of_their_deadlines, DIRECT | TRAINS)
{
	static const uint8_t codes[] = { 26, 18, 24, 16, 22, 20 }, order[] = { 3, 1, 5, 4, 2, 0 };
	struct side from[ARRAY_SIZE(codes)], to[ARRAY_SIZE(codes)];

	open_sides();
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		from[i] = a;
		to[i] = b;
		connect_for_rnr(&from[i], &to[i], codes[i], 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		post(&from[i], .op = SEND, .id = i);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		expect_send(&from[order[i]], order[i], IBV_WC_RNR_RETRY_EXC_ERR);
}

CASE(rnr_retries_are_counted_for_each_request, DIRECT | TRAINS)
{
	open_sides();
	connect_for_rnr(&a, &b, 20, 1);
	for (int id = 0; id < 4; id++) {
		post(&a, .op = SEND, .id = id);
		usleep(5000);
		receive(&b);
		expect_send(&a, id, OK);
	}
}

static const struct {
	const char *name;
	uint8_t timeout, retries;
} timeouts[] = {
	{ "4ms_no_retry", 10, 0 }, { "8ms_3_retries", 11, 3 }, { "67ms_7_retries", 14, 7 },
	{ "4s_1_retry", 20, 1 },
};

/* The specification allows each timeout to last from one to four times its nominal length. */
CASES(transport_timeout, timeouts, DIRECT | TRAINS)
{
	uint64_t nominal = (4096ULL << row->timeout) * (row->retries + 1);

	options.channel = true;
	options.attr.timeout = row->timeout;
	options.attr.retry_cnt = row->retries;
	connect_pair(RC);
	transfer(&a, .op = SEND);
	/* What the direct path cannot deliver goes as packets. */
	path_verify();
	set_state(&b, IBV_QPS_RESET);
	check_range(time_to_failure(IBV_WC_RETRY_EXC_ERR), nominal, 4 * nominal);
}
