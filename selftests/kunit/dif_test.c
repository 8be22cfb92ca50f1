// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* T10-DIF for one block, against the routines that the block layer uses. */
#include <linux/crc-t10dif.h>
#include <linux/t10-pi.h>
#include <net/checksum.h>

#include "dice.h"
#include "mem/dif.h"
#include "scattered.h"

#define CHECK_ALL (IB_SIG_CHECK_GUARD | IB_SIG_CHECK_APPTAG | IB_SIG_CHECK_REFTAG)
#define PASSES (-1)

struct sample {
	struct ib_t10_dif_domain domain;
	struct rxe_dif_block block;
	struct rxe_dif_tuple tuple;
	struct scattered memory;
	u8 *bytes;
};

static struct sample *make_sample(struct kunit *test, enum ib_t10_dif_bg_type type, u32 interval)
{
	struct sample *sample = kunit_kzalloc(test, sizeof(*sample), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, sample);
	sample->domain = (struct ib_t10_dif_domain) {
		.bg_type = type, .pi_interval = interval, .app_tag = dice_below(0xffff),
		.ref_tag = dice() >> 1, .ref_remap = true, .apptag_check_mask = 0xffff,
	};
	sample->bytes = random_bytes(test, interval);
	scatter(test, &sample->memory, sample->bytes, interval);
	sample->block = (struct rxe_dif_block) { extents_of(test, &sample->memory), 0, 5 };
	rxe_dif_generate(&sample->domain, &sample->block, &sample->tuple);
	return sample;
}

/* PASSES, or the type of the error. */
static int verdict(const struct sample *sample, u8 check_mask)
{
	struct ib_sig_err error;

	return rxe_dif_check(&sample->domain, check_mask, &sample->block, &sample->tuple, &error) ?
	       PASSES : (int)error.err_type;
}

static void guards_equal_the_kernels_however_a_block_is_cut(struct kunit *test)
{
	for (unsigned int round = 0; round < min(dice_rounds / 40, 500U); round++) {
		u32 interval = round & 1 ? 4096 : 512;
		struct sample *crc = make_sample(test, IB_T10DIF_CRC, interval);
		struct sample *sum = make_sample(test, IB_T10DIF_CSUM, interval);

		KUNIT_ASSERT_EQ(test, be16_to_cpu(crc->tuple.guard_tag),
				crc_t10dif(crc->bytes, interval));
		KUNIT_ASSERT_EQ(test, (__force u16)sum->tuple.guard_tag,
				(__force u16)ip_compute_csum(sum->bytes, interval));
	}
}

static void the_crc_starts_from_the_domains_seed(struct kunit *test)
{
	struct sample *sample = make_sample(test, IB_T10DIF_CRC, 512);

	sample->domain.bg = 0xffff;
	rxe_dif_generate(&sample->domain, &sample->block, &sample->tuple);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(sample->tuple.guard_tag),
			crc_t10dif_update(0xffff, sample->bytes, 512));
}

static void the_reference_tag_counts_blocks_only_if_remapped(struct kunit *test)
{
	struct sample *sample = make_sample(test, IB_T10DIF_CRC, 512);

	sample->domain.ref_tag = U32_MAX - 1;
	rxe_dif_generate(&sample->domain, &sample->block, &sample->tuple);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(sample->tuple.ref_tag), 3);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(sample->tuple.app_tag), sample->domain.app_tag);

	sample->domain.ref_remap = false;
	rxe_dif_generate(&sample->domain, &sample->block, &sample->tuple);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(sample->tuple.ref_tag), U32_MAX - 1);
}

static void each_bit_of_the_check_mask_covers_one_byte(struct kunit *test)
{
	struct sample *sample = make_sample(test, IB_T10DIF_CRC, 512);
	u8 *tuple = (u8 *)&sample->tuple;

	KUNIT_EXPECT_EQ(test, verdict(sample, CHECK_ALL), PASSES);
	for (int byte = 0; byte < sizeof(sample->tuple); byte++) {
		int type = byte < 2 ? IB_SIG_BAD_GUARD : byte < 4 ? IB_SIG_BAD_APPTAG :
								    IB_SIG_BAD_REFTAG;
		u8 bit = 0x80 >> byte;

		tuple[byte] ^= 0x10;
		KUNIT_EXPECT_EQ(test, verdict(sample, bit), type);
		KUNIT_EXPECT_EQ(test, verdict(sample, CHECK_ALL & ~bit), PASSES);
		tuple[byte] ^= 0x10;
	}
}

static void the_application_tag_has_a_mask_of_its_own(struct kunit *test)
{
	struct sample *sample = make_sample(test, IB_T10DIF_CSUM, 512);

	sample->tuple.app_tag ^= cpu_to_be16(0x0100);
	sample->domain.apptag_check_mask = 0xfeff;
	KUNIT_EXPECT_EQ(test, verdict(sample, CHECK_ALL), PASSES);
	sample->domain.apptag_check_mask = 0x0100;
	KUNIT_EXPECT_EQ(test, verdict(sample, CHECK_ALL), IB_SIG_BAD_APPTAG);
}

static void an_escape_needs_every_tag_that_the_domain_names(struct kunit *test)
{
	enum { APP = 1, REF = 2 };
	struct sample *sample = make_sample(test, IB_T10DIF_CRC, 512);

	sample->tuple.guard_tag ^= cpu_to_be16(1);
	for (int named = 0; named <= (APP | REF); named++) {
		for (int set = 0; set <= (APP | REF); set++) {
			bool escaped = named && (set & named) == named;

			sample->domain.app_escape = named & APP;
			sample->domain.ref_escape = named & REF;
			sample->tuple.app_tag = set & APP ? T10_PI_APP_ESCAPE : 0;
			sample->tuple.ref_tag = set & REF ? T10_PI_REF_ESCAPE : 0;
			KUNIT_EXPECT_EQ_MSG(test, verdict(sample, CHECK_ALL),
					    escaped ? PASSES : IB_SIG_BAD_GUARD,
					    "named %d, set %d", named, set);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(guards_equal_the_kernels_however_a_block_is_cut),
	KUNIT_CASE(the_crc_starts_from_the_domains_seed),
	KUNIT_CASE(the_reference_tag_counts_blocks_only_if_remapped),
	KUNIT_CASE(each_bit_of_the_check_mask_covers_one_byte),
	KUNIT_CASE(the_application_tag_has_a_mask_of_its_own),
	KUNIT_CASE(an_escape_needs_every_tag_that_the_domain_names),
	{}
};

RXE_SUITE(rxe_dif, cases);
