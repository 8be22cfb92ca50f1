/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef TRAFFIC_ROUND_H
#define TRAFFIC_ROUND_H

#include "end.h"

bool round_post_receives(struct end *end);
bool round_run(struct end *end, unsigned int round);
bool round_echo(struct end *end);

#endif
