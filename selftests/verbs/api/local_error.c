// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Requests that fail at the requester: the status, the QP's state and the order of flushing. */
#include "harness.h"
#include "ring.h"

static enum ibv_qp_state state_after_send_error(void)
{
	return a.qp->qp_type == RC ? IBV_QPS_ERR : IBV_QPS_SQE;
}

/* SQD keeps a good request in the queue until the bad one is behind it. */
static void post_good_one(void)
{
	receive(&b, .id = 1, .length = 200, .local = 20 * KIB);
	receive(&b, .id = 2, .length = 20 * KIB);
	set_state(&a, IBV_QPS_SQD);
	post(&a, .op = SEND, .id = 1, .length = 100);
}

/* Request 2 fails alone: the one before it succeeds, and those after it are flushed. */
static void expect_failure_in_place(enum ibv_wc_status status)
{
	post(&a, .op = SEND, .id = 3, .length = 100);
	post(&a, .op = SEND, .id = 4, .length = 100, .unsignalled = true);
	set_state(&a, IBV_QPS_RTS);
	expect_send(&a, 1, OK);
	expect_send(&a, 2, status);
	expect_send(&a, 3, FLUSHED);
	expect_send(&a, 4, FLUSHED);
	expect_recv(&b, 1, OK);
	expect_state(&a, state_after_send_error());
	expect_buffer(&a);
	check_eq(query(&b).qp_state, IBV_QPS_RTS);
}

static const struct operation keyed[] = {
	{ "rc_send", RC, SEND }, { "rc_write", RC, WRITE }, { "rc_read", RC, READ },
	{ "rc_add", RC, ADD }, { "uc_send", UC, SEND }, { "ud_send", UD, SEND },
};

CASES(bad_lkey, keyed, EVERY_PATH)
{
	connect_pair(row->type);
	post_good_one();
	post(&a, .op = row->op, .id = 2, .length = 8, .lkey = a.mr->lkey ^ 1, .unsignalled = true);
	expect_failure_in_place(IBV_WC_LOC_PROT_ERR);
}

static struct ibv_sge of_another_pd(void)
{
	return (struct ibv_sge){
		address_in(&a, 0), 8, register_buffer(&a, other_pd(&a), FULL_ACCESS)->lkey
	};
}

static struct ibv_sge deregistered(void)
{
	struct ibv_mr *region = register_buffer(&a, a.pd, FULL_ACCESS);
	struct ibv_sge sge = { address_in(&a, 0), 8, region->lkey };

	check_ok(ibv_dereg_mr(region));
	return sge;
}

static struct ibv_sge past_the_end(void)
{
	return sge_in(&a, a.size - 3000, 3001);
}

static struct ibv_sge before_the_start(void)
{
	return sge_in(&a, -1, 8);
}

static struct ibv_sge wrapping_round(void)
{
	return (struct ibv_sge){ -4ULL, 8, a.mr->lkey };
}

static struct ibv_sge read_only(void)
{
	return (struct ibv_sge){ address_in(&a, 0), 8, register_buffer(&a, a.pd, 0)->lkey };
}

static struct ibv_sge with_key_zero(void)
{
	return (struct ibv_sge){ address_in(&a, 0), 8, 0 };
}

static const struct {
	const char *name;
	enum ibv_wr_opcode op;
	struct ibv_sge (*make)(void);
} bad_buffers[] = {
	{ "of_another_pd", SEND, of_another_pd }, { "deregistered", WRITE, deregistered },
	{ "past_the_end", WRITE, past_the_end }, { "before_the_start", SEND, before_the_start },
	{ "wrapping_round", WRITE, wrapping_round }, { "with_key_zero", SEND, with_key_zero },
	{ "read_only_for_read", READ, read_only }, { "read_only_for_atomic", SWAP, read_only },
};

CASES(buffer, bad_buffers, EVERY_PATH)
{
	struct ibv_sge sge;

	connect_pair(RC);
	sge = row->make();
	post_good_one();
	post(&a, .op = row->op, .id = 2, .sges = &sge, .sge_count = 1);
	expect_failure_in_place(IBV_WC_LOC_PROT_ERR);
}

CASE(bad_key_late_in_the_list, EVERY_PATH)
{
	struct ibv_sge list[2];

	connect_pair(RC);
	list[0] = sge_in(&a, 0, 5000);
	list[1] = of_another_pd();
	post_good_one();
	post(&a, .op = SEND, .id = 2, .sges = list, .sge_count = 2);
	expect_failure_in_place(IBV_WC_LOC_PROT_ERR);
	expect_quiet(&b);
}

static const struct operation lacking[] = {
	{ "uc_read", UC, READ }, { "uc_add", UC, ADD }, { "ud_write", UD, WRITE },
	{ "ud_read", UD, READ }, { "ud_send_inv", UD, SEND_INV }, { "rc_tso", RC, IBV_WR_TSO },
	/* The kernel's fast registration, whose request holds a kernel pointer. */
	{ "rc_reg_mr", RC, 0x20 }, { "rc_unknown", RC, 0x7fffffff },
};

CASES(opcode_that_the_type_lacks, lacking, DIRECT | TRAINS)
{
	struct ring ring = connect_pair_with_ring(row->type);

	post_good_one();
	ring_prepare(&ring, &a, row->op, 8)->wr.wr_id = 2;
	ring_post(&ring, &a);
	expect_failure_in_place(IBV_WC_LOC_QP_OP_ERR);
}

CASE(more_sges_than_the_qp_has, ANY_PATH)
{
	struct ring ring = connect_pair_with_ring(RC);
	struct rxe_send_wqe *wqe;

	post_good_one();
	wqe = ring_prepare(&ring, &a, SEND, 8);
	wqe->wr.wr_id = 2;
	wqe->dma.num_sge = a.cap.max_send_sge + 1;
	ring_post(&ring, &a);
	expect_failure_in_place(IBV_WC_LOC_QP_OP_ERR);
}

CASE(atomic_of_another_length, ANY_PATH)
{
	connect_pair(RC);
	post_good_one();
	post(&a, .op = ADD, .id = 2, .length = 16);
	expect_failure_in_place(IBV_WC_LOC_LEN_ERR);
}

CASE(message_above_two_gibibytes, ANY_PATH)
{
	const size_t piece = 64 * MIB + 1;
	struct ibv_sge list[32];
	struct ibv_mr *region;

	if (slow_kernel)
		skip("pinning 64 MiB takes too long on this kernel");
	options.cap.max_send_sge = ARRAY_SIZE(list);
	connect_pair(RC);
	region = must(ibv_reg_mr(a.pd, map_memory(piece), piece, 0));
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = (struct ibv_sge){ (uintptr_t)region->addr, piece - !!i, region->lkey };
	post_good_one();
	post(&a, .op = SEND, .id = 2, .sges = list, .sge_count = ARRAY_SIZE(list));
	expect_failure_in_place(IBV_WC_LOC_LEN_ERR);
}

CASE(datagram_above_the_mtu, EVERY_PATH)
{
	connect_pair(UD);
	post_good_one();
	post(&a, .op = SEND, .id = 2, .length = PORT_MTU + 1);
	expect_failure_in_place(IBV_WC_LOC_LEN_ERR);
	expect_quiet(&b);
}

CASE(address_handle_of_another_pd, EVERY_PATH)
{
	connect_pair(UD);
	post_good_one();
	post(&a, .op = SEND, .id = 2, .length = 8, .ah = create_ah(&a, other_pd(&a), b.gid));
	expect_failure_in_place(IBV_WC_LOC_QP_OP_ERR);
	expect_quiet(&b);
}

/* Providers of old wrote a whole address into the ring instead of a handle's number. */
CASE(address_handle_zero, ANY_PATH)
{
	struct ring ring = connect_pair_with_ring(UD);
	struct rxe_send_wqe *wqe;

	post_good_one();
	wqe = ring_prepare(&ring, &a, SEND, 8);
	wqe->wr.wr_id = 2;
	wqe->wr.wr.ud.remote_qpn = b.qp->qp_num;
	wqe->wr.wr.ud.remote_qkey = QKEY;
	wqe->wr.wr.ud.ah_num = 0;
	ring_post(&ring, &a);
	expect_failure_in_place(IBV_WC_LOC_QP_OP_ERR);
}

CASE(rc_error_flushes_receives, EVERY_PATH)
{
	connect_pair(RC);
	receive(&a, .id = 1);
	receive(&a, .id = 2);
	perform(&a, IBV_WC_LOC_PROT_ERR, .op = SEND, .length = 8, .lkey = a.mr->lkey ^ 1);
	expect_recv(&a, 1, FLUSHED);
	expect_recv(&a, 2, FLUSHED);
}

CASES(sqe_still_receives, unreliable_types, EVERY_PATH)
{
	connect_pair(row->type);
	perform(&a, IBV_WC_LOC_PROT_ERR, .op = SEND, .length = 8, .lkey = a.mr->lkey ^ 1);
	expect_state(&a, IBV_QPS_SQE);
	perform(&a, FLUSHED, .op = SEND, .length = 8);
	transfer(&b, .op = SEND, .length = 2000);
}

CASES(sqe_resumes_in_rts, unreliable_types, EVERY_PATH)
{
	connect_pair(row->type);
	perform(&a, IBV_WC_LOC_PROT_ERR, .op = SEND, .length = 8, .lkey = a.mr->lkey ^ 1);
	expect_state(&a, IBV_QPS_SQE);
	set_state(&a, IBV_QPS_RTS);
	transfer(&a, .op = SEND, .length = 2000);
}
