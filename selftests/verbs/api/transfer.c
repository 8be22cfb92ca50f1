// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Messages arrive whole: every operation, size, MTU, alignment and shape of list. */
#include "harness.h"

static size_t largest(enum ibv_qp_type type, size_t size)
{
	return type == UD && size > PORT_MTU ? PORT_MTU : size;
}

CASES(every_size, operations, EVERY_PATH)
{
	static const size_t sizes[] = {
		0, 1, 2, 3, 4, 5, 63, 1023, 1024, 1025, 2048, 2049, 4095, 4096, 4097, 16384, 20001
	};

	connect_pair(row->type);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		context("%zu bytes", sizes[i]);
		transfer(&a, .op = row->op, .id = random_word(), .immediate = random_word(),
			 .length = largest(row->type, sizes[i]),
			 .local = random_below(8 * KIB), .remote = random_below(8 * KIB));
	}
}

static const struct operation bulk[] = {
	{ "send", RC, SEND }, { "write", RC, WRITE }, { "read", RC, READ },
};

CASES(megabyte, bulk, EVERY_PATH)
{
	options.size = (slow_kernel ? 300 * KIB : MIB) + 8 * KIB;
	connect_pair(RC);
	transfer(&a, .op = row->op, .length = options.size - 5000, .local = 3, .remote = 4001);
	/* The responder's packets carry the data of a READ. */
	if (path->kind & (TRAINS | LOOP))
		check(counted(row->op == READ, "tx_trains") > 0);
}

static const struct {
	const char *name;
	enum ibv_mtu code;
	size_t bytes;
} mtus[] = {
	{ "256", IBV_MTU_256, 256 }, { "512", IBV_MTU_512, 512 }, { "1024", IBV_MTU_1024, 1024 },
	{ "2048", IBV_MTU_2048, 2048 }, { "4096", IBV_MTU_4096, 4096 },
};

/* The PSNs show into how many packets each message was cut, on the direct path too. */
CASES(path_mtu, mtus, EVERY_PATH)
{
	const size_t sizes[] = { row->bytes - 1, row->bytes, row->bytes + 1, 5 * row->bytes };
	uint32_t psn = options.attr.sq_psn;

	options.attr.path_mtu = row->code;
	connect_pair(RC);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(bulk); j++) {
			context("%s of %zu bytes", bulk[j].name, sizes[i]);
			transfer(&a, .op = bulk[j].op, .length = sizes[i]);
			psn += (sizes[i] + row->bytes - 1) / row->bytes;
			check_eq(query(&a).sq_psn, psn);
			check_eq(query(&b).rq_psn, psn);
		}
	}
}

static const struct operation wrapping[] = {
	{ "rc_send", RC, SEND }, { "rc_write", RC, WRITE }, { "rc_read", RC, READ },
	{ "uc_send", UC, SEND },
};

CASES(psn_wraps, wrapping, EVERY_PATH)
{
	options.attr.sq_psn = PSN_MASK - 4;
	options.attr.rq_psn = PSN_MASK - 4;
	connect_pair(row->type);
	transfer(&a, .op = row->op, .length = 10 * KIB);
	transfer(&a, .op = row->op, .length = 10 * KIB);
	check_eq(query(&a).sq_psn, 15);
	check_eq(query(&b).rq_psn, 15);
}

/* Out of order in memory, of unequal lengths, and one of them empty. */
static size_t odd_list(struct side *side, struct ibv_sge list[4])
{
	list[0] = sge_in(side, 9001, 7);
	list[1] = sge_in(side, 101, 2500);
	list[2] = sge_in(side, 5000, 0);
	list[3] = sge_in(side, 12286, 1030);
	return 7 + 2500 + 1030;
}

static size_t offset_of(const struct side *side, const struct ibv_sge *sge)
{
	return sge->addr - address_in(side, 0);
}

static void scatters_to(struct side *side, const struct ibv_sge list[4], const uint8_t *bytes)
{
	for (int i = 0; i < 4; bytes += list[i++].length)
		arrives(side, offset_of(side, &list[i]), bytes, list[i].length);
}

static const struct {
	const char *name;
	enum ibv_qp_type type;
	enum ibv_wr_opcode op;
	bool builder_api;
} gathers[] = {
	{ "rc_send", RC, SEND }, { "rc_write", RC, WRITE_IMM }, { "uc_send", UC, SEND },
	{ "ud_send", UD, SEND },
	/* The provider's total for these is the first length times the count. */
	{ "builder_send", RC, SEND, true }, { "builder_write", RC, WRITE_IMM, true },
};

CASES(gather, gathers, EVERY_PATH)
{
	struct ibv_sge list[4];
	size_t length, at;

	options.builder_api = row->builder_api;
	connect_pair(row->type);
	length = odd_list(&a, list);
	at = headroom(&b);
	receive(&b, .length = b.size);
	perform(&a, OK, .op = row->op, .sges = list, .sge_count = 4);
	check_eq(expect_recv(&b, 0, OK).byte_len, at + length);
	arrives(&b, 0, b.buffer, at);
	for (int i = 0; i < 4; at += list[i++].length)
		arrives(&b, at, a.buffer + offset_of(&a, &list[i]), list[i].length);
	expect_buffer(&b);
}

CASES(receive_scatters, connected_types, EVERY_PATH)
{
	struct ibv_sge list[4];
	size_t length;

	connect_pair(row->type);
	length = odd_list(&b, list);
	receive(&b, .sges = list, .sge_count = 4);
	perform(&a, OK, .op = SEND, .length = length);
	check_eq(expect_recv(&b, 0, OK).byte_len, length);
	scatters_to(&b, list, a.buffer);
	expect_buffer(&b);
}

static const struct {
	const char *name;
	bool builder_api;
} apis[] = { { "post_send", false }, { "builder", true } };

CASES(read_scatters, apis, EVERY_PATH)
{
	struct ibv_sge list[4];
	size_t length;

	options.builder_api = row->builder_api;
	connect_pair(RC);
	length = odd_list(&a, list);
	check_eq(perform(&a, OK, .op = READ, .sges = list, .sge_count = 4).byte_len, length);
	scatters_to(&a, list, b.buffer);
	expect_buffer(&a);
}

CASES(inline_data_needs_no_key, apis, EVERY_PATH)
{
	options.builder_api = row->builder_api;
	options.cap.max_inline_data = 512;
	options.attr.path_mtu = IBV_MTU_256;
	open_sides();
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (operations[i].op == READ)
			continue;
		if (!a.qp || a.qp->qp_type != operations[i].type)
			connect_sides(&a, &b, operations[i].type);
		context("%s", operations[i].name);
		for (size_t length = 1; length <= 512; length += 511)
			transfer(&a, .op = operations[i].op, .length = length, .lkey = 0xbad,
				 .flags = IBV_SEND_INLINE);
	}
}

CASES(inline_data_is_copied_when_posted, apis, EVERY_PATH)
{
	options.builder_api = row->builder_api;
	connect_pair(RC);
	arrives(&b, 0, a.buffer, 64);
	post(&a, .op = SEND, .length = 64, .flags = IBV_SEND_INLINE);
	refill(&a);
	receive(&b, .length = 64);
	expect_send(&a, 0, OK);
	expect_recv(&b, 0, OK);
	expect_buffer(&b);
}

CASE(builder_api_has_every_operation, EVERY_PATH)
{
	options.builder_api = true;
	open_sides();
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!a.qp || a.qp->qp_type != operations[i].type)
			connect_sides(&a, &b, operations[i].type);
		context("%s", operations[i].name);
		transfer(&a, .op = operations[i].op, .id = i, .immediate = 77, .length = 3000);
		transfer(&a, .op = operations[i].op, .id = i, .immediate = 78, .length = 0);
	}
}

CASE(aborted_batch_does_nothing, ANY_PATH)
{
	struct ibv_qp_ex *qp;

	options.builder_api = true;
	connect_pair(RC);
	qp = ibv_qp_to_qp_ex(a.qp);
	ibv_wr_start(qp);
	ibv_wr_rdma_write(qp, b.mr->rkey, address_in(&b, 1000));
	ibv_wr_set_sge(qp, a.mr->lkey, address_in(&a, 0), 100);
	ibv_wr_abort(qp);
	transfer(&a, .op = WRITE, .length = 10);
	expect_quiet(&a);
}

CASE(empty_rdma_checks_no_key, EVERY_PATH)
{
	connect_pair(RC);
	transfer(&a, .op = WRITE, .rkey = 0xbad);
	transfer(&a, .op = WRITE_IMM, .rkey = 0xbad, .immediate = 5);
	transfer(&a, .op = READ, .rkey = 0xbad);
}

CASE(region_has_its_own_addresses, EVERY_PATH)
{
	const uint64_t iova = 0x7000000123;
	struct ibv_mr *region;

	connect_pair(RC);
	region = must(ibv_reg_mr_iova2(b.pd, b.buffer + 0x123, 9000, iova, FULL_ACCESS));
	perform(&a, OK, .op = WRITE, .length = 8000, .rkey = region->rkey,
		.remote = iova + 1000, .absolute = true);
	arrives(&b, 0x123 + 1000, a.buffer, 8000);
	expect_buffer(&b);
}

CASE(qp_connected_to_itself, DIRECT | LOOP)
{
	open_side(&a, 0);
	a.peer = &a;
	create_qp(&a, RC);
	raise_to(&a, IBV_QPS_RTS);
	for (size_t i = 0; i < ARRAY_SIZE(bulk); i++)
		transfer(&a, .op = bulk[i].op, .length = 9000, .remote = 10000);
}

CASE(settings_change_under_traffic, DIRECT | TRAINS)
{
	options.size = 128 * KIB;
	connect_pair(RC);
	path_waive();
	for (int round = 0; round < 6; round++) {
		refill(&a);
		for (int i = 0; i < 4; i++)
			post(&a, .op = WRITE, .id = i, .length = 32 * KIB,
			     .local = i * 32 * KIB, .remote = i * 32 * KIB);
		set_both_devices("direct", round % 2 ? "on" : "off");
		set_both_devices("trains", round % 3 ? "on" : "off");
		for (int i = 0; i < 4; i++)
			expect_send(&a, i, OK);
		check_same(b.buffer, a.buffer, a.size);
	}
}
