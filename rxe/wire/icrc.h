/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The invariant CRC (IBA 7.8.1, A17.3.3) covers a packet from its envelope on, with the fields
 * that routers may change set to ones. The packets of a train share an envelope, so it is masked
 * once and only its lengths and ID are set for each.
 */
#ifndef RXE_WIRE_ICRC_H
#define RXE_WIRE_ICRC_H

#include "wire/envelope.h"
#include "wire/opcode.h"

struct rxe_icrc {
	u8 masked[RXE_MAX_ENVELOPE_SIZE + RXE_MAX_HEADER_SIZE];
	u8 network;
	u8 envelope_size;
	bool vector;	/* from rxe_crc32_begin(); the caller sets it */
};

void rxe_icrc_init(struct rxe_icrc *icrc, enum rxe_network network, const u8 *envelope);
u32 rxe_icrc_start(struct rxe_icrc *icrc, const u8 *header, u32 header_size, u32 size, u16 id);

static inline __le32 rxe_icrc_finish(u32 crc)
{
	return cpu_to_le32(~crc);
}

#endif
