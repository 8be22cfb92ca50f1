/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The CRC under the ICRC. Results equal crc32_le()'s: nothing is inverted.
 *
 * Taking the vector unit costs more than a small CRC, so a caller takes it once
 * around many calls and passes each of them what rxe_crc32_begin() returned.
 */
#ifndef RXE_WIRE_CRC32_H
#define RXE_WIRE_CRC32_H

#include <linux/types.h>

void rxe_crc32_init(void);
void rxe_crc32_calibrate(void);
const char *rxe_crc32_name(void);

/* Call with bottom halves off. @bytes is about the total up to rxe_crc32_end(). */
bool rxe_crc32_begin(size_t bytes);
void rxe_crc32_end(bool vector);

u32 rxe_crc32(bool vector, u32 crc, const void *data, size_t len);

/* The CRC is read from @dst, so @src may change meanwhile and @dst may not. */
u32 rxe_crc32_copy(bool vector, u32 crc, void *dst, const void *src, size_t len);

#endif
