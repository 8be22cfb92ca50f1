// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The largest message. Needs 3 GiB of memory and the instruction clock. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "harness.h"

#define LENGTH (2 * GIB)
/* An odd number of pages, so that no offset which is off by a power of two looks right. */
#define PERIOD (1021 * 4 * KIB)
#define LONGEST_STALL (50 * MSEC)

static atomic_bool finished;

/* The same pages over and over: 2 GiB of addresses for 4 MiB of memory. */
static uint8_t *map_source(void)
{
	uint8_t *source = map_memory(LENGTH + PERIOD);
	int file = memfd_create("source", 0);

	check_ok(ftruncate(file, PERIOD));
	for (size_t at = 0; at < LENGTH; at += PERIOD)
		check(mmap(source + at, PERIOD, PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) != MAP_FAILED);
	fill_pattern(source, PERIOD, random_word());
	return source;
}

static void use_buffer(struct side *side, uint8_t *buffer)
{
	side->buffer = buffer;
	side->size = LENGTH;
	side->mr = register_buffer(side, side->pd, FULL_ACCESS);
}

/* The guest has one CPU, so this thread runs only when the driver lets go of it. */
static void *watch_for_stalls(void *result)
{
	uint64_t *longest = result;

	for (uint64_t last = now(); !finished;) {
		uint64_t gap;

		usleep(1000);
		gap = now() - last;
		last += gap;
		if (gap > *longest)
			*longest = gap;
	}
	return NULL;
}

static void move_everything(enum ibv_wr_opcode op)
{
	struct side *from = op == READ ? &b : &a, *to = from == &a ? &b : &a;
	uint64_t longest_stall = 0;
	pthread_t watcher;
	struct ibv_cq *cq;
	struct ibv_wc wc;
	void *owner;

	options.attr.path_mtu = IBV_MTU_4096;
	options.channel = true;
	connect_pair(RC);
	use_buffer(from, map_source());
	use_buffer(to, map_memory(LENGTH));
	receive(&b, .length = op == SEND ? LENGTH : 0);
	check_ok(ibv_req_notify_cq(a.send_cq, 0));
	check_ok(pthread_create(&watcher, NULL, watch_for_stalls, &longest_stall));
	usleep(2000);
	post(&a, .op = op, .length = LENGTH);
	check_ok(ibv_get_cq_event(a.channel, &cq, &owner));
	finished = true;
	check_ok(pthread_join(watcher, NULL));
	wc = expect_send(&a, 0, OK);
	if (op != READ)
		wc = expect_recv(&b, 0, OK);
	check_eq(wc.byte_len, LENGTH);
	check_same(to->buffer, from->buffer, LENGTH);
	note("longest stall: %.1f ms", (double)longest_stall / MSEC);
	check_range(longest_stall, 0, LONGEST_STALL);
}

CASE(direct_send, DIRECT | ONCE, .seconds = 600)
{
	move_everything(SEND);
}

CASE(read_in_trains, TRAINS | ONCE, .seconds = 600)
{
	move_everything(READ);
}

static const struct operation every_operation[] = {
	{ "send", RC, SEND }, { "write", RC, WRITE_IMM }, { "read", RC, READ },
};

CASES(on_each_path, every_operation, DIRECT | WIRE, .seconds = 600, .soak = true)
{
	move_everything(row->op);
}
