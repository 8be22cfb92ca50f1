// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "baseline.h"
#include "share.h"
#include "traffic.h"

static struct tcp_flow flow;
static atomic_long tcp_bytes;

static void *send_for_ever(void *unused)
{
	static char block[65536];

	for (;;)
		must(send(flow.sender, block, sizeof(block), 0) > 0);
	return NULL;
}

static void *receive_for_ever(void *unused)
{
	static char block[65536];

	for (;;) {
		long received = recv(flow.receiver, block, sizeof(block), 0);

		must(received > 0);
		tcp_bytes += received;
	}
	return NULL;
}

static void start_tcp(const struct job *job)
{
	pthread_t thread;

	flow = tcp_connect(job);
	must(!pthread_create(&thread, NULL, receive_for_ever, NULL));
	must(!pthread_create(&thread, NULL, send_for_ever, NULL));
}

void count_shares(const struct job *job)
{
	long *bytes = calloc(job->qps, sizeof(*bytes));
	struct ibv_wc wcs[REAP_BATCH];
	struct endpoint from, to;
	double deadline;

	must(bytes);
	if (job->depth % job->qps || job->list != 1)
		errx(2, "share divides the depth evenly among the QPs, and posts no lists");
	endpoint_open(&from, job, job->from, 1);
	endpoint_open(&to, job, job->to, 2);
	endpoints_connect(&from, &to, job);
	if (job->beside_tcp)
		start_tcp(job);

	deadline = now_ns() + job->milliseconds * 1e6;
	for (long i = 0; i < job->depth; i++)
		post_list(&from, &to, job, i % job->qps);
	while (now_ns() < deadline) {
		int count = endpoint_reap(&from, wcs, REAP_BATCH);

		for (int i = 0; i < count; i++) {
			bytes[wcs[i].wr_id] += job->size;
			post_list(&from, &to, job, wcs[i].wr_id);
		}
	}
	for (long qp = 0; qp < job->qps; qp++)
		printf("%ld ", bytes[qp]);
	if (job->beside_tcp)
		printf("%ld", (long)tcp_bytes);
	printf("\n");
	free(bytes);
}
