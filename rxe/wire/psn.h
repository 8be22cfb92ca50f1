/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A PSN has 24 bits on the wire. The driver counts in 32, so that even a 2 GiB message at the
 * smallest MTU, half of the wire's space, is an ordinary distance.
 */
#ifndef RXE_WIRE_PSN_H
#define RXE_WIRE_PSN_H

#include <linux/types.h>

#define RXE_PSN_MASK 0xffffff

static inline bool rxe_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static inline u32 rxe_psn_min(u32 a, u32 b)
{
	return rxe_psn_before(a, b) ? a : b;
}

static inline u32 rxe_psn_max(u32 a, u32 b)
{
	return rxe_psn_before(a, b) ? b : a;
}

/* The count that ends in the 24 bits of @wire and lies in [@near - 2^23, @near + 2^23). */
static inline u32 rxe_psn_expand(u32 wire, u32 near)
{
	return near + ((s32)((wire - near) << 8) >> 8);
}

/* The PSNs that a message takes. An empty one takes one too. */
static inline u32 rxe_psn_count(u32 length, u32 mtu_shift)
{
	return length ? ((length - 1) >> mtu_shift) + 1 : 1;
}

#endif
