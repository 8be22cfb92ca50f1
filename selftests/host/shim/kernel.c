// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <zlib.h>

/* zlib inverts before and after, and takes a null pointer as a request for its seed. */
u32 crc32_le(u32 crc, const unsigned char *data, size_t len)
{
	return len ? ~(u32)crc32_z(~crc, data, len) : crc;
}
