/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_LADDER_LADDER_H
#define RXECTL_LADDER_LADDER_H

#include "cli.h"

extern const struct command ladder_command;

#endif
