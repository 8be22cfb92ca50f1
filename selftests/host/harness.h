/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* TAP output and seeded bytes for the C programs here. */
#ifndef HOST_HARNESS_H
#define HOST_HARNESS_H

#include <stdlib.h>

static int tap_count, tap_failures;

static inline void tap_case(bool passed, const char *subject, const char *name)
{
	printf("%sok %d - %s %s\n", passed ? "" : "not ", ++tap_count, subject, name);
	tap_failures += !passed;
}

static inline void tap_skip(const char *name, const char *why)
{
	printf("ok %d - %s # SKIP %s\n", ++tap_count, name, why);
}

static inline int tap_end(void)
{
	printf("1..%d\n", tap_count);
	return tap_failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static inline void seed_from_environment(void)
{
	const char *seed = getenv("RXE_SEED");

	srand48(seed ? strtol(seed, NULL, 0) : 1);
}

static inline void fill_random(u8 *bytes, size_t len)
{
	while (len--)
		*bytes++ = mrand48();
}

#endif
