/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sets of opcodes, and the names that a fault rule may give them. */
#ifndef RXECTL_OPCODES_H
#define RXECTL_OPCODES_H

#include "rxe_netlink.h"
#include "text.h"

struct opcode_set {
	uint8_t bits[RXE_OPCODE_SET_SIZE];
};

struct opcode_set opcodes_parse(const char *text);
struct phrase opcodes_name(const struct opcode_set *set);

#endif
