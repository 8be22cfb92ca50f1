/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Bulk copies. */
#ifndef RXE_BASE_BYTES_H
#define RXE_BASE_BYTES_H

#include <linux/string.h>

#define RXE_STRING_MOVE_MIN 256

/*
 * On x86 without FSRM, memcpy() is a loop of word moves, tuned for short copies. The string move
 * is faster for payloads. KASAN cannot see into it.
 */
static __always_inline void rxe_copy_bytes(void *to, const void *from, size_t length)
{
#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN)
	if (length >= RXE_STRING_MOVE_MIN) {
		size_t words = length / 8;

		asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
		length %= 8;
		if (!length)
			return;
	}
#endif
	memcpy(to, from, length);
}

/* For two buffers of one program, which may overlap. */
static __always_inline void rxe_move_bytes(void *to, const void *from, size_t length)
{
	if (unlikely(to < from + length && from < to + length))
		memmove(to, from, length);
	else
		rxe_copy_bytes(to, from, length);
}

#endif
