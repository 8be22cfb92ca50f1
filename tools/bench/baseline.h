/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef BASELINE_H
#define BASELINE_H

#include "yardstick.h"

struct tcp_flow {
	int sender, receiver;
};

struct tcp_flow tcp_connect(const struct job *job);
void time_tcp(const struct job *job);
void time_memcpy(const struct job *job);

#endif
