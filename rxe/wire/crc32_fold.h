/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The main loop of the folding CRC. crc32_x86.c includes this once for each
 * instruction set, and gets FORM(crc) and FORM(copy). It defines:
 *
 * TARGET       the instructions that the compiler may use
 * VECTOR       the register type that CLMUL multiplies
 * COPY_VECTOR  the register type to copy with
 * LANES        independent sums, enough to hide the multiplier's latency
 * UNROLL       strides in one turn of the loop; a stride is a VECTOR for each lane
 */
#define STRIDE		(LANES * sizeof(VECTOR))
#define VECTOR_BLOCKS	(sizeof(VECTOR) / BLOCK)
#define WITH_TARGET	__attribute__((target(TARGET)))

/* Folds *@from ahead by @blocks and returns it in *@to, added to *@onto. */
static __always_inline WITH_TARGET void FORM(fold)(VECTOR *to, const VECTOR *from,
						   unsigned int blocks, const VECTOR *onto)
{
	VECTOR factors = *(const VECTOR *)constants.fold[blocks];

	*to = (CLMUL(*from, factors, 0x00) ^ *onto) ^ CLMUL(*from, factors, 0x11);
}

/* With a source, fills the stride at @p + @at. The CRC then reads it back from there. */
static __always_inline WITH_TARGET void FORM(fill)(u8 *p, const u8 *src, bool copy, size_t at)
{
	size_t i;

	if (!copy)
		return;
#pragma GCC unroll 16
	for (i = at; i < at + STRIDE; i += sizeof(COPY_VECTOR))
		*(COPY_VECTOR *)(p + i) = *(const COPY_VECTOR *)(src + i);
	/* Keep the compiler from reading the source again instead. */
	asm("" : "+m"(*(u8 (*)[STRIDE])(p + at)));
}

static __always_inline WITH_TARGET void FORM(strides)(VECTOR *sums, u8 *p, const u8 *src,
						      bool copy, size_t count)
{
	size_t at, i;

#pragma GCC unroll 16
	for (at = 0; at < count * STRIDE; at += STRIDE) {
		FORM(fill)(p, src, copy, at);
#pragma GCC unroll 16
		for (i = 0; i < LANES; i++)
			FORM(fold)(&sums[i], &sums[i], STRIDE / BLOCK, (VECTOR *)(p + at) + i);
	}
}

/* Folds @len bytes, a positive number of strides, into one block. */
static __always_inline WITH_TARGET v128 FORM(bulk)(u32 crc, u8 *p, const u8 *src, bool copy,
						   size_t len)
{
	const u8 *end = p + len;
	VECTOR sums[LANES], all;
	size_t i;
	v128 sum;

	FORM(fill)(p, src, copy, 0);
#pragma GCC unroll 16
	for (i = 0; i < LANES; i++)
		sums[i] = ((VECTOR *)p)[i];
	sums[0] ^= (VECTOR) { crc };
	p += STRIDE;
	src += STRIDE;

	for (; UNROLL > 1 && end - p >= UNROLL * STRIDE; p += UNROLL * STRIDE) {
		FORM(strides)(sums, p, src, copy, UNROLL);
		src += UNROLL * STRIDE;
	}
	for (; p != end; p += STRIDE) {
		FORM(strides)(sums, p, src, copy, 1);
		src += STRIDE;
	}

	all = sums[LANES - 1];
#pragma GCC unroll 16
	for (i = 1; i < LANES; i++)
		FORM(fold)(&all, &sums[LANES - 1 - i], i * VECTOR_BLOCKS, &all);

	sum = (v128) { all[2 * VECTOR_BLOCKS - 2], all[2 * VECTOR_BLOCKS - 1] };
#pragma GCC unroll 16
	for (i = 0; i + 1 < VECTOR_BLOCKS; i++)
		sum ^= fold_block((v128) { all[2 * i], all[2 * i + 1] }, VECTOR_BLOCKS - 1 - i);
	return sum;
}

static noinline WITH_TARGET u32 FORM(crc)(u32 crc, const void *data, size_t len)
{
	size_t bulk = len - len % STRIDE;
	const u8 *p = data;

	if (len < BLOCK)
		return crc_below_block(crc, p, len);
	if (len < STRIDE)
		return finish(block_at(p) ^ (v128) { crc }, p + BLOCK, p + len);
	return finish(FORM(bulk)(crc, (u8 *)p, p, false, bulk), p + bulk, p + len);
}

static noinline WITH_TARGET u32 FORM(copy_uneven)(u32 crc, void *dst, const void *src, size_t len);

static noinline WITH_TARGET u32 FORM(copy)(u32 crc, void *dst, const void *src, size_t len)
{
	if (!len || len % STRIDE)
		return FORM(copy_uneven)(crc, dst, src, len);
	return finish(FORM(bulk)(crc, dst, src, true, len), dst + len, dst + len);
}

/* Apart, so that the common case saves no registers around memcpy(). */
static noinline WITH_TARGET u32 FORM(copy_uneven)(u32 crc, void *dst, const void *src, size_t len)
{
	size_t rest = len % STRIDE, bulk = len - rest;

	memcpy(dst + bulk, src + bulk, rest);
	if (bulk)
		crc = FORM(copy)(crc, dst, src, bulk);
	return FORM(crc)(crc, dst + bulk, rest);
}

#undef WITH_TARGET
#undef VECTOR_BLOCKS
#undef STRIDE
#undef UNROLL
#undef LANES
#undef CLMUL
#undef COPY_VECTOR
#undef VECTOR
#undef TARGET
#undef FORM
