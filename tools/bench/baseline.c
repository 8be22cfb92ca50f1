// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "baseline.h"

struct tcp_flow tcp_connect(const struct job *job)
{
	struct tcp_flow flow = { .sender = socket(AF_INET, SOCK_STREAM, 0) };
	int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	struct sockaddr_in to = job->to;
	socklen_t length = sizeof(to);

	must(!bind(listener, (struct sockaddr *)&to, length) && !listen(listener, 1));
	must(!getsockname(listener, (struct sockaddr *)&to, &length));
	must(!bind(flow.sender, (const struct sockaddr *)&job->from, length));
	must(!connect(flow.sender, (struct sockaddr *)&to, length));
	must(!setsockopt(flow.sender, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	flow.receiver = accept(listener, NULL, NULL);
	must(flow.receiver >= 0);
	return flow;
}

void time_tcp(const struct job *job)
{
	long size = job->size, total = size * job->count, sent = 0, received = 0, moved;
	char *source = random_buffer(size, 1), *sink = random_buffer(size, 2);
	struct tcp_flow flow = tcp_connect(job);
	struct pollfd writable = { .fd = flow.sender, .events = POLLOUT };
	double elapsed = -now_ns();

	while (received < total) {
		while (sent < total && sent - received < size * job->depth) {
			moved = send(flow.sender, source + sent % size, size - sent % size,
				     MSG_DONTWAIT);
			if (moved <= 0)
				break;
			sent += moved;
		}
		if (sent == received) {
			must(poll(&writable, 1, -1) == 1);
			continue;
		}
		moved = recv(flow.receiver, sink + received % size, size - received % size, 0);
		must(moved > 0);
		received += moved;
	}
	elapsed += now_ns();
	if (memcmp(source, sink, size))
		errx(1, "wrong data");
	printf("%.0f\n", elapsed / job->count);
}

/* The kernel has no vector copy, so on x86 time the string move that it uses. */
static void copy_as_the_kernel_does(void *to, const void *from, long size)
{
#ifdef __x86_64__
	long words = size / 8;

	asm volatile("rep movsq" : "+S"(from), "+D"(to), "+c"(words) : : "memory");
#else
	memcpy(to, from, size);
	asm volatile("" : : "r"(to) : "memory");
#endif
}

void time_memcpy(const struct job *job)
{
	char *source = random_buffer(job->size, 1), *sink = random_buffer(job->size, 2);
	double start = now_ns();

	for (long i = 0; i < job->count; i++)
		copy_as_the_kernel_does(sink, source, job->size);
	printf("%.0f\n", (now_ns() - start) / job->count);
}
