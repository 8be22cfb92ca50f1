/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SHARE_H
#define SHARE_H

#include "yardstick.h"

/* Keeps every flow busy for a time, then prints the bytes that each QP moved, and TCP last. */
void count_shares(const struct job *job);

#endif
