/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the libFuzzer targets share. */
#ifndef FUZZ_H
#define FUZZ_H

#include <assert.h>
#include <stdlib.h>

struct input {
	const u8 *at;
	size_t left;
};

/* Each target defines this. It aborts if the driver misbehaves. */
void fuzz(struct input *input);

/* An input that has run out goes on as zeros. */
void take_bytes(struct input *input, void *to, size_t size);
u32 take(struct input *input, size_t size);

/* A copy of exactly this size, so that the sanitizer sees an access beyond it. */
void *exact_copy(const void *bytes, size_t size);

#endif
