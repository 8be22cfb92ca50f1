/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SETUP_H
#define SETUP_H

#include "yardstick.h"

/* Registers and deregisters job->size bytes that are already in memory. */
void time_registration(const struct job *job);
/* Creates job->qps pairs of QPs and connects them. */
void time_connections(const struct job *job);

#endif
