// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Very many objects. Needs 3 GiB of memory. */
#include <arpa/inet.h>

#include "harness.h"

static void prepare_small_qps(void)
{
	write_file("4000000", "/proc/sys/vm/max_map_count");
	options.cap = (struct ibv_qp_cap){ 16, 16, 1, 1 };
}

/* Returns the QPs, those of "a" at the even places. */
static struct ibv_qp **connect_many(struct ibv_qp **qps, int count)
{
	for (int i = 0; i < count; i += 2) {
		connect_sides(&a, &b, RC);
		qps[i] = a.qp;
		qps[i + 1] = b.qp;
	}
	return qps;
}

static void use_each(struct ibv_qp **qps, int count)
{
	for (int i = 0; i < count; i += 2) {
		a.qp = qps[i];
		b.qp = qps[i + 1];
		transfer(&a, .op = SEND, .length = 16);
	}
}

CASE(idle_qp_costs_at_most_21_kb, TRAINS | ONCE, .seconds = 120)
{
	static struct ibv_qp *qps[3000];
	long long before, each;

	if (slow_kernel)
		skip("the sanitizer adds to every allocation");
	prepare_small_qps();
	options.size = 4 * KIB;
	open_sides();
	/* What only the first QPs cost, such as pages to transmit from, is not theirs. */
	use_each(connect_many(qps, 100), 100);
	before = kernel_memory();
	use_each(connect_many(qps, ARRAY_SIZE(qps)), ARRAY_SIZE(qps));
	each = (kernel_memory() - before) / (long long)ARRAY_SIZE(qps);
	note("%lld bytes for each QP", each);
	check_range(each, 2 * 4096, 21000);
}

CASE(fifty_thousand_connected_qps, TRAINS | ONCE, .seconds = 600)
{
	static struct ibv_qp *qps[50000];
	long long before;

	prepare_small_qps();
	options.size = 64;
	open_sides();
	before = kernel_memory();
	use_each(connect_many(qps, ARRAY_SIZE(qps)), ARRAY_SIZE(qps));
	note("%lld bytes for each QP", (kernel_memory() - before) / (long long)ARRAY_SIZE(qps));
}

static bool one_more_pd(void)
{
	return ibv_alloc_pd(a.context);
}

static bool one_more_mr(void)
{
	return ibv_reg_mr(a.pd, a.buffer, 1, 0);
}

static bool one_more_mw(void)
{
	return ibv_alloc_mw(a.pd, IBV_MW_TYPE_1);
}

static bool one_more_ah(void)
{
	struct ibv_ah_attr address = address_of(&a, a.gid);

	return ibv_create_ah(a.pd, &address);
}

static bool one_more_cq(void)
{
	return ibv_create_cq(a.context, 1, NULL, NULL, 0);
}

static bool one_more_srq(void)
{
	return ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){ .attr = { 1, 1 } });
}

static bool one_more_qp(void)
{
	options.cap = (struct ibv_qp_cap){ 1, 1, 1, 1 };
	return try_create_qp(&a, UD);
}

static bool attach_to(uint16_t number)
{
	union ibv_gid group;

	inet_pton(AF_INET6, path->ipv6 ? "ff0e::1:0" : "::ffff:239.1.0.0", &group);
	group.raw[14] = number >> 8;
	group.raw[15] = number;
	return !ibv_attach_mcast(a.qp, &group, 0);
}

static bool one_more_group(void)
{
	static uint16_t groups;

	if (!a.qp)
		create_qp(&a, UD);
	return attach_to(groups++);
}

static bool one_more_member(void)
{
	create_qp(&a, UD);
	return attach_to(0);
}

static struct ibv_device_attr device;

struct count_limit {
	const char *name;
	const int *limit;
	bool (*one_more)(void);
	int taken;	/* by open_side() */
};

static void reach(const struct count_limit *row)
{
	int log, count = row->taken;

	prepare_small_qps();
	open_side(&a, 0);
	check_ok(ibv_query_device(a.context, &device));
	log = open_kernel_log();
	while (count <= *row->limit && row->one_more())
		count++;
	note("reached %d of %d", count, *row->limit);
	check_eq(count, *row->limit);
	check_eq(print_kernel_log(log), 0);
}

static const struct count_limit small_limits[] = {
	{ "max_mcast_grp", &device.max_mcast_grp, one_more_group },
	{ "max_mcast_qp_attach", &device.max_mcast_qp_attach, one_more_member },
};

CASES(multicast_limit_is_exact, small_limits, DIRECT, .seconds = 120)
{
	reach(row);
}

static const struct count_limit large_limits[] = {
	{ "max_pd", &device.max_pd, one_more_pd, 1 }, { "max_mr", &device.max_mr, one_more_mr, 1 },
	{ "max_mw", &device.max_mw, one_more_mw }, { "max_ah", &device.max_ah, one_more_ah },
	{ "max_cq", &device.max_cq, one_more_cq, 2 }, { "max_srq", &device.max_srq, one_more_srq },
	{ "max_qp", &device.max_qp, one_more_qp },
};

CASES(limit_is_exact, large_limits, DIRECT | ONCE, .seconds = 300, .soak = true)
{
	reach(row);
}
