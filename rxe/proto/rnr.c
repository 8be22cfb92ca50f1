// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>
#include <linux/time64.h>

#include "proto/rnr.h"

/* 4.2 ms. Adapters have a floor too; below ours, scheduling alone would use up the retries. */
#define MIN_TIMEOUT_CODE 10

/* IBA 9.7.5.2.8, table 45, in units of 10 microseconds. */
static const u32 rnr_delays[32] = {
	65536, 1, 2, 3, 4, 6, 8, 12,
	16, 24, 32, 48, 64, 96, 128, 192,
	256, 384, 512, 768, 1024, 1536, 2048, 3072,
	4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152,
};

u64 rxe_rnr_delay_ns(u8 code)
{
	return (u64)rnr_delays[code & 31] * 10 * NSEC_PER_USEC;
}

/* IBA 9.7.6.1.3. Code 0, and the result 0, mean no timeout. */
u64 rxe_timeout_ns(u8 code)
{
	return code ? 4096ULL << max_t(u8, code & 31, MIN_TIMEOUT_CODE) : 0;
}
