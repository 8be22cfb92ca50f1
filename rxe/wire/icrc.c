// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/string.h>

#include "compat.h"
#include "wire/crc32.h"
#include "wire/icrc.h"

/* The CRC after the eight bytes of ones that stand in for InfiniBand's LRH. */
#define CRC_AFTER_LRH	0xdebb20e3

#define BTH_VARIANT_BYTE 4

void rxe_icrc_init(struct rxe_icrc *icrc, enum rxe_network network, const u8 *envelope)
{
	u8 *masked = icrc->masked;

	icrc->network = network;
	icrc->envelope_size = rxe_envelope_size(network);

	if (network == RXE_IPV4) {
		memcpy(masked, envelope, RXE_IPV4_SIZE + RXE_UDP_SIZE);
		masked[1] = 0xff;			/* type of service */
		masked[8] = 0xff;			/* time to live */
		memset(masked + 10, 0xff, 2);		/* header checksum */
	} else {
		memcpy(masked, envelope, RXE_GRH_SIZE);
		masked[0] |= 0x0f;			/* traffic class and flow label */
		memset(masked + 1, 0xff, 3);
		masked[7] = 0xff;			/* hop limit */
		if (network == RXE_ROCE_V1)
			return;
		memcpy(masked + RXE_GRH_SIZE, envelope + RXE_GRH_SIZE, RXE_UDP_SIZE);
	}
	memset(masked + icrc->envelope_size - 2, 0xff, 2);	/* UDP checksum */
}

/**
 * rxe_icrc_start() - the CRC of a packet's headers, for rxe_crc32() to go on from
 * @icrc: the packet's envelope
 * @header: the BTH, and as many of the bytes after it as the caller likes
 * @header_size: from RXE_BTH_SIZE to RXE_MAX_HEADER_SIZE
 * @size: of the packet from the BTH to the ICRC, both included
 * @id: the IPv4 ID that the packet has on the wire
 *
 * Return: the running CRC.
 */
u32 rxe_icrc_start(struct rxe_icrc *icrc, const u8 *header, u32 header_size, u32 size, u16 id)
{
	u8 *bth = icrc->masked + icrc->envelope_size;

	rxe_envelope_resize(icrc->network, icrc->masked, size, id);
	memcpy(bth, header, RXE_BTH_SIZE);
	if (header_size > RXE_BTH_SIZE)
		memcpy(bth + RXE_BTH_SIZE, header + RXE_BTH_SIZE, header_size - RXE_BTH_SIZE);
	bth[BTH_VARIANT_BYTE] = 0xff;
	return rxe_crc32(icrc->vector, CRC_AFTER_LRH, icrc->masked,
			 icrc->envelope_size + header_size);
}
