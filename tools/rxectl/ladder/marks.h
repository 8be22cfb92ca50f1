/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_LADDER_MARKS_H
#define RXECTL_LADDER_MARKS_H

#include "ladder/connection.h"

/* Marks what went wrong, and inserts events for missing packets and RNR waits. */
void marks_add(struct connection *connection);

/* Joins runs of like packets in the middle of a message into one event. */
void marks_fold(struct connection *connection);

#endif
