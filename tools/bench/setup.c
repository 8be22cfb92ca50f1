// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "endpoint.h"
#include "setup.h"

void time_registration(const struct job *job)
{
	char *memory = random_buffer(job->size, 1);
	struct job small = *job;
	struct endpoint end;
	double start;

	small.size = 8;
	endpoint_open(&end, &small, job->from, 1);
	start = now_ns();
	for (long i = 0; i < job->count; i++)
		must(!ibv_dereg_mr(endpoint_register(&end, job, memory, job->size)));
	printf("%.0f\n", (now_ns() - start) / job->count);
}

void time_connections(const struct job *job)
{
	struct endpoint from, to;
	double start;

	endpoint_open(&from, job, job->from, 1);
	endpoint_open(&to, job, job->to, 2);
	start = now_ns();
	endpoints_connect(&from, &to, job);
	printf("%.0f\n", (now_ns() - start) / job->qps);
}
