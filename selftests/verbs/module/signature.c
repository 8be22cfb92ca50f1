// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Integrity regions under traffic. The region is on "b". "a" uses plain memory, which so shows the
 * bytes of the wire. The KUnit suites try every pair of domains.
 */
#include <linux/crc-t10dif.h>
#include <linux/delay.h>
#include <linux/scatterlist.h>
#include <linux/t10-pi.h>
#include <net/checksum.h>

#include "pair.h"

#define ALL_ACCESS	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)
#define TUPLE		sizeof(struct t10_pi_tuple)
#define DATA_LENGTH	SZ_16K
#define APP_TAG		0x4242
#define REF_TAG		0x1000

/* Where things are in a buffer. A model of the wire is in that of "a", of memory in "b"'s. */
#define TUPLES_AT	SZ_16K
#define MODEL_AT	SZ_32K

enum guard { NONE, CRC, CSUM };

struct form {
	enum guard mem, wire;
	u32 interval;
};

static const struct form forms[] = {
	{ NONE, CRC, 512 }, { CRC, NONE, 4096 }, { CRC, CRC, 512 }, { CSUM, CRC, 4096 },
};

static u32 wire_length(const struct form *form)
{
	return DATA_LENGTH + (form->wire ? DATA_LENGTH / form->interval * TUPLE : 0);
}

static u32 memory_length(const struct form *form)
{
	return DATA_LENGTH + (form->mem ? DATA_LENGTH / form->interval * TUPLE : 0);
}

static void put_tuple(u8 *to, enum guard guard, const u8 *block, u32 interval, u32 number)
{
	struct t10_pi_tuple tuple = {
		guard == CRC ? cpu_to_be16(crc_t10dif(block, interval)) :
			       (__force __be16)ip_compute_csum(block, interval),
		cpu_to_be16(APP_TAG), cpu_to_be32(REF_TAG + number),
	};

	if (guard)
		memcpy(to, &tuple, TUPLE);
}

/* New data in both models, and in the buffer of @source. The other buffer is cleared. */
static void prepare(struct end *a, struct end *b, const struct form *form, struct end *source)
{
	u8 *wire = a->buffer + MODEL_AT, *memory = b->buffer + MODEL_AT;
	u32 interval = form->interval;

	get_random_bytes(memory, DATA_LENGTH);
	for (u32 number = 0; number < DATA_LENGTH / interval; number++) {
		const u8 *block = memory + number * interval;

		memcpy(wire, block, interval);
		put_tuple(wire + interval, form->wire, block, interval, number);
		put_tuple(memory + TUPLES_AT + number * TUPLE, form->mem, block, interval, number);
		wire += interval + (form->wire ? TUPLE : 0);
	}
	memcpy(source->buffer, source->buffer + MODEL_AT, MODEL_AT);
	memset(source->peer->buffer, 0, MODEL_AT);
}

static struct ib_sig_domain domain_of(enum guard guard, u32 interval)
{
	return (struct ib_sig_domain) {
		.sig_type = guard ? IB_SIG_TYPE_T10_DIF : IB_SIG_TYPE_NONE,
		.sig.dif = {
			.bg_type = guard == CSUM ? IB_T10DIF_CSUM : IB_T10DIF_CRC,
			.pi_interval = interval, .app_tag = APP_TAG, .ref_tag = REF_TAG,
			.ref_remap = true, .apptag_check_mask = 0xffff,
		},
	};
}

/* Two entries, which part inside a block or a tuple. */
static void split(struct scatterlist list[2], u64 address, u32 length)
{
	sg_init_table(list, 2);
	sg_dma_address(&list[0]) = address;
	sg_dma_len(&list[0]) = 11;
	sg_dma_address(&list[1]) = address + 11;
	sg_dma_len(&list[1]) = length - 11;
}

static bool map_region(struct end *end, const struct form *form)
{
	struct scatterlist data[2], tuples[2];

	if (!end->mr)
		end->mr = ib_alloc_mr_integrity(end->pd, 2, 2);
	if (!expect_made(end->mr))
		return false;

	*end->mr->sig_attrs = (struct ib_sig_attrs) {
		.check_mask = IB_SIG_CHECK_GUARD | IB_SIG_CHECK_APPTAG | IB_SIG_CHECK_REFTAG,
		.mem = domain_of(form->mem, form->interval),
		.wire = domain_of(form->wire, form->interval),
	};
	split(data, end->dma, DATA_LENGTH);
	split(tuples, end->dma + TUPLES_AT, DATA_LENGTH / form->interval * TUPLE);
	expect_eq(ib_map_mr_sg_pi(end->mr, data, 2, NULL, tuples, form->mem ? 2 : 0, NULL,
				  PAGE_SIZE), 0);
	return expect_eq(end->mr->length, memory_length(form));
}

static void register_as(struct end *end, enum ib_wr_opcode opcode, enum ib_wc_status status)
{
	struct ib_send_wr invalidation = {
		.opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = end->mr->rkey,
	};
	struct ib_reg_wr request = { .wr.opcode = opcode, .mr = end->mr, .access = ALL_ACCESS };

	post(end, &invalidation);
	expect_next(end->send_cq, IB_WC_SUCCESS);
	ib_update_fast_reg_key(end->mr, ib_inc_rkey(end->mr->rkey));
	request.key = end->mr->rkey;
	post(end, &request.wr);
	expect_next(end->send_cq, status);
}

static bool open_region(struct end *end, const struct form *form)
{
	if (map_region(end, form))
		register_as(end, IB_WR_REG_MR_INTEGRITY, IB_WC_SUCCESS);
	return !failed;
}

/* "a" reaches into the region, or "b" uses it as its local buffer. */
static void post_transfer(struct end *from, struct end *b, enum ib_wr_opcode opcode, u32 length)
{
	struct ib_sge region = { b->mr->iova, length, b->mr->lkey };

	if (from == b)
		post_message(b, opcode, region, b->peer->pd->unsafe_global_rkey, b->peer->dma);
	else
		post_message(from, opcode, dma_sge(from, 0, length), b->mr->rkey, b->mr->iova);
}

static struct ib_mr_status status_of(struct end *end)
{
	struct ib_mr_status status = {};

	expect_eq(ib_check_mr_status(end->mr, IB_MR_CHECK_SIG_STATUS, &status), 0);
	return status;
}

static void expect_models(struct end *a, struct end *b, const struct form *form)
{
	expect(!memcmp(a->buffer, a->buffer + MODEL_AT, wire_length(form)));
	expect(!memcmp(b->buffer, b->buffer + MODEL_AT, memory_length(form)));
	expect_eq(status_of(b).fail_status, 0);
}

static void write_and_read_every_form(struct end *a, struct end *b, struct end *requester)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(forms); i++) {
		const struct form *form = &forms[i / 2];
		bool read = i & 1;

		prepare(a, b, form, read ? requester->peer : requester);
		if (!open_region(b, form))
			return;
		post_transfer(requester, b, read ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE,
			      wire_length(form));
		expect_next(requester->send_cq, IB_WC_SUCCESS);
		expect_models(a, b, form);
	}
}

static void integrity_region_serves_a_peer(struct end *a, struct end *b)
{
	write_and_read_every_form(a, b, a);
}

static void integrity_region_is_a_local_buffer(struct end *a, struct end *b)
{
	write_and_read_every_form(a, b, b);
}

/* Until the receive is posted, RNR NAKs make the sender start again. */
static void integrity_region_is_sent_again(struct end *a, struct end *b)
{
	const struct form *form = &forms[0];

	prepare(a, b, form, b);
	if (!open_region(b, form))
		return;
	post_transfer(b, b, IB_WR_SEND, wire_length(form));
	msleep(50);
	post_receive(a, dma_sge(a, 0, MODEL_AT));
	expect_next(b->send_cq, IB_WC_SUCCESS);
	expect_eq(expect_next(a->recv_cq, IB_WC_SUCCESS).byte_len, wire_length(form));
	expect_models(a, b, form);
}

/* The transfer itself succeeds, as on an adapter. */
static void expect_bad_third_block(struct end *a, struct end *b, enum ib_wr_opcode opcode)
{
	const struct form *form = &forms[2];
	struct end *source = opcode == IB_WR_RDMA_READ ? b : a;
	struct ib_mr_status status;

	prepare(a, b, form, source);
	source->buffer[1200] ^= 1;
	source->buffer[9000] ^= 1;
	if (!open_region(b, form))
		return;
	post_transfer(a, b, opcode, wire_length(form));
	expect_next(a->send_cq, IB_WC_SUCCESS);

	status = status_of(b);
	expect_eq(status.fail_status, IB_MR_CHECK_SIG_STATUS);
	expect_eq(status.sig_err.err_type, IB_SIG_BAD_GUARD);
	expect_eq(status.sig_err.sig_err_offset, 2 * (512 + TUPLE));
	expect_eq(status.sig_err.expected, crc_t10dif(b->buffer + MODEL_AT + 1024, 512));
	expect_eq(status.sig_err.actual, crc_t10dif(b->buffer + 1024, 512));
	expect_eq(status.sig_err.key, b->mr->lkey);
	expect_eq(status_of(b).fail_status, 0);
}

static void integrity_region_reports_the_first_bad_block(struct end *a, struct end *b)
{
	expect_bad_third_block(a, b, IB_WR_RDMA_WRITE);
	expect_bad_third_block(a, b, IB_WR_RDMA_READ);
}

static void integrity_region_is_as_long_as_the_wire(struct end *a, struct end *b)
{
	exchange(a, 8);
	if (!open_region(b, &forms[1]))
		return;
	post_transfer(a, b, IB_WR_RDMA_WRITE, wire_length(&forms[1]) + 1);
	expect_next(a->send_cq, IB_WC_REM_ACCESS_ERR);
}

static void integrity_region_refuses_a_plain_registration(struct end *a, struct end *b)
{
	exchange(a, 8);
	if (map_region(b, &forms[0]))
		register_as(b, IB_WR_REG_MR, IB_WC_MW_BIND_ERR);
}

static void integrity_region_needs_a_qp_made_for_it(struct end *a, struct end *b)
{
	struct ib_reg_wr request = { .wr.opcode = IB_WR_REG_MR_INTEGRITY, .access = ALL_ACCESS };

	if (!map_region(b, &forms[0]))
		return;
	request.mr = b->mr;
	request.key = b->mr->rkey;
	expect_eq(ib_post_send(b->qp, &request.wr, NULL), -EINVAL);
	exchange(b, 8);
}

#define SIGNATURE_CASE(function) \
	KERNEL_CASE(function, .pd_flags = IB_PD_UNSAFE_GLOBAL_RKEY, \
		    .qp_flags = IB_QP_CREATE_INTEGRITY_EN)

const struct kernel_case signature_cases[] = {
	SIGNATURE_CASE(integrity_region_serves_a_peer),
	SIGNATURE_CASE(integrity_region_is_a_local_buffer),
	SIGNATURE_CASE(integrity_region_is_sent_again),
	SIGNATURE_CASE(integrity_region_reports_the_first_bad_block),
	SIGNATURE_CASE(integrity_region_is_as_long_as_the_wire),
	SIGNATURE_CASE(integrity_region_refuses_a_plain_registration),
	KERNEL_CASE(integrity_region_needs_a_qp_made_for_it),
	{}
};
