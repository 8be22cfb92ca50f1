// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Integrity regions against a model that lays each domain out whole, with the kernel's guards. */
#include <linux/crc-t10dif.h>
#include <linux/t10-pi.h>
#include <net/checksum.h>

#include "dice.h"
#include "mem/integrity.h"
#include "scattered.h"

#define BLOCKS	3
#define TUPLE	sizeof(struct t10_pi_tuple)

enum guard { NONE, CRC, CSUM, GUARDS };

struct form {
	enum guard mem, wire;
	bool interleaved;
	u32 interval;
};

/* The same blocks as one domain has them. @tuples is NULL unless they are apart. */
struct image {
	u8 *bytes, *tuples;
	u32 length, stride;
};

struct rig {
	struct kunit *test;
	struct form form;
	struct ib_sig_attrs attrs;
	struct image mem, wire;
	struct scattered data, meta;
	struct rxe_integrity integrity;
};

#define expect_of(rig, condition)							\
	KUNIT_ASSERT_TRUE_MSG((rig)->test, condition, "mem %d, wire %d, interleaved %d, %u", \
			      (rig)->form.mem, (rig)->form.wire, (rig)->form.interleaved, \
			      (rig)->form.interval)

static struct ib_sig_domain domain_of(enum guard guard, u32 interval)
{
	return (struct ib_sig_domain) {
		.sig_type = guard == NONE ? IB_SIG_TYPE_NONE : IB_SIG_TYPE_T10_DIF,
		.sig.dif = {
			.bg_type = guard == CSUM ? IB_T10DIF_CSUM : IB_T10DIF_CRC,
			.pi_interval = interval, .app_tag = dice_below(0xffff), .ref_tag = dice(),
			.ref_remap = dice_below(2), .app_escape = true, .apptag_check_mask = 0xffff,
		},
	};
}

static struct t10_pi_tuple *tuple_in(const struct image *image, u32 block)
{
	return (void *)(image->tuples ? image->tuples + block * TUPLE :
					image->bytes + (block + 1) * image->stride - TUPLE);
}

static struct image lay_out(struct rig *rig, const u8 *data, const struct ib_sig_domain *domain,
			    bool interleaved)
{
	const struct ib_t10_dif_domain *dif = &domain->sig.dif;
	bool protected = domain->sig_type == IB_SIG_TYPE_T10_DIF;
	u32 interval = rig->form.interval;
	struct image image = { .stride = interval + (protected && interleaved ? TUPLE : 0) };

	image.length = BLOCKS * image.stride;
	image.bytes = random_bytes(rig->test, image.length);
	if (protected && !interleaved)
		image.tuples = random_bytes(rig->test, BLOCKS * TUPLE);

	for (u32 block = 0; block < BLOCKS; block++, data += interval) {
		memcpy(image.bytes + block * image.stride, data, interval);
		if (protected)
			*tuple_in(&image, block) = (struct t10_pi_tuple) {
				dif->bg_type == IB_T10DIF_CRC ?
					cpu_to_be16(crc_t10dif(data, interval)) :
					(__force __be16)ip_compute_csum(data, interval),
				cpu_to_be16(dif->app_tag),
				cpu_to_be32(dif->ref_tag + (dif->ref_remap ? block : 0)),
			};
	}
	return image;
}

/* With @alike, the two domains have the same tags. */
static struct rig *make_rig(struct kunit *test, struct form form, bool alike)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	u8 *data = random_bytes(test, BLOCKS * form.interval);

	KUNIT_ASSERT_NOT_NULL(test, rig);
	rig->test = test;
	rig->form = form;
	rig->attrs.check_mask = IB_SIG_CHECK_GUARD | IB_SIG_CHECK_APPTAG | IB_SIG_CHECK_REFTAG;
	rig->attrs.mem = domain_of(form.mem, form.interval);
	rig->attrs.wire = alike ? rig->attrs.mem : domain_of(form.wire, form.interval);
	rig->mem = lay_out(rig, data, &rig->attrs.mem, form.interleaved);
	rig->wire = lay_out(rig, data, &rig->attrs.wire, true);
	spin_lock_init(&rig->integrity.lock);
	return rig;
}

/* Registers a copy of the memory image, or as many other bytes. Returns the region's length. */
static u64 configure(struct rig *rig, bool filled)
{
	const struct image *mem = &rig->mem;
	const u8 *noise = filled ? NULL : random_bytes(rig->test, mem->length);

	scatter(rig->test, &rig->data, noise ?: mem->bytes, mem->length);
	scatter(rig->test, &rig->meta, noise ?: mem->tuples, mem->tuples ? BLOCKS * TUPLE : 0);
	rig->integrity.data = extents_of(rig->test, &rig->data);
	rig->integrity.meta = extents_of(rig->test, &rig->meta);
	return rxe_integrity_configure(&rig->integrity, &rig->attrs);
}

static void read_packet(struct rig *rig, u8 *wire, u32 offset, u32 end)
{
	struct rxe_dif_tuple tuple;

	for (u32 run; offset < end; offset += run) {
		const void *at;

		run = end - offset;
		at = rxe_integrity_map_read(&rig->integrity, offset, &run, &tuple);
		memcpy(wire + offset, at, run);
	}
}

static void write_packet(struct rig *rig, u8 *wire, u32 offset, u32 end)
{
	struct rxe_landing landing = {};

	for (u32 run; offset < end; offset += run) {
		void *at;

		run = end - offset;
		at = rxe_integrity_map_write(&rig->integrity, offset, &run, &landing);
		memcpy(at, wire + offset, run);
		if (landing.integrity)
			rxe_integrity_land(&landing);
	}
}

/* Packets end anywhere, often in or beside a tuple. */
static u32 packet_end(const struct rig *rig, u32 offset)
{
	u32 end = offset + 1 + dice_below(1500);

	if (dice_below(2))
		end = roundup(offset + 1, rig->wire.stride) - dice_below(TUPLE + 2);
	return clamp(end, offset + 1, rig->wire.length);
}

/* Returns what the wire carried. Now and then the sender goes back, as after a loss. */
static u8 *read_region(struct rig *rig)
{
	u8 *wire = random_bytes(rig->test, rig->wire.length);
	unsigned int rewinds = 3;

	expect_of(rig, configure(rig, true) == rig->wire.length);
	for (u32 offset = 0; offset < rig->wire.length;) {
		u32 end = packet_end(rig, offset);

		read_packet(rig, wire, offset, end);
		offset = end;
		if (rewinds && !dice_below(4)) {
			rewinds--;
			offset = dice_below(end);
		}
	}
	return wire;
}

static void write_region(struct rig *rig)
{
	expect_of(rig, configure(rig, false) == rig->wire.length);
	for (u32 offset = 0, end; offset < rig->wire.length; offset = end) {
		end = packet_end(rig, offset);
		write_packet(rig, rig->wire.bytes, offset, end);
	}
}

static bool memory_is_as_modelled(const struct rig *rig)
{
	return holds(&rig->data, rig->mem.bytes) && holds(&rig->meta, rig->mem.tuples);
}

static bool is_clean(struct rig *rig)
{
	struct ib_sig_err error;

	return !rxe_integrity_take_error(&rig->integrity, &error);
}

static void in_every_form(struct kunit *test, void (*check)(struct rig *rig))
{
	for (unsigned int i = 0; i < GUARDS * GUARDS * 4; i++) {
		struct form form = { i / 4 / GUARDS, i / 4 % GUARDS, i & 2, i & 1 ? 4096 : 512 };

		if (form.mem != NONE || !form.interleaved)
			check(make_rig(test, form, false));
	}
}

static void check_both_ways(struct rig *rig)
{
	expect_of(rig, !memcmp(read_region(rig), rig->wire.bytes, rig->wire.length));
	expect_of(rig, memory_is_as_modelled(rig) && is_clean(rig));
	write_region(rig);
	expect_of(rig, memory_is_as_modelled(rig) && is_clean(rig));
}

static void every_pair_of_domains_converts_both_ways(struct kunit *test)
{
	in_every_form(test, check_both_ways);
}

static void a_packet_may_end_at_any_byte_of_a_tuple(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { CSUM, CRC, false, 512 }, false);

	for (u32 cut = 511; cut <= 521; cut++) {
		configure(rig, false);
		write_packet(rig, rig->wire.bytes, 0, cut);
		write_packet(rig, rig->wire.bytes, cut, cut + 1);
		write_packet(rig, rig->wire.bytes, cut + 1, rig->wire.length);
		KUNIT_EXPECT_TRUE_MSG(test, memory_is_as_modelled(rig) && is_clean(rig), "%u", cut);
	}
}

/* Spoils the last two blocks, and returns the report that the first of them should cause. */
static struct ib_sig_err spoil(struct rig *rig, struct image *image)
{
	struct ib_sig_err error = {
		.err_type = dice_below(3), .sig_err_offset = rig->form.interval + TUPLE,
	};
	struct t10_pi_tuple *tuple = tuple_in(image, 1);

	image->bytes[2 * image->stride] ^= 1;
	if (error.err_type == IB_SIG_BAD_GUARD) {
		error.actual = be16_to_cpu(tuple->guard_tag);
		error.expected = error.actual ^ 0x100;
		tuple->guard_tag = cpu_to_be16(error.expected);
	} else if (error.err_type == IB_SIG_BAD_REFTAG) {
		error.actual = be32_to_cpu(tuple->ref_tag);
		error.expected = error.actual + 1;
		tuple->ref_tag = cpu_to_be32(error.expected);
	} else {
		error.actual = be16_to_cpu(tuple->app_tag);
		error.expected = !error.actual;
		tuple->app_tag = cpu_to_be16(error.expected);
	}
	return error;
}

static void expect_report(struct rig *rig, struct ib_sig_err wanted)
{
	struct ib_sig_err error;

	expect_of(rig, rxe_integrity_take_error(&rig->integrity, &error));
	expect_of(rig, error.err_type == wanted.err_type);
	expect_of(rig, error.sig_err_offset == wanted.sig_err_offset);
	expect_of(rig, error.expected == wanted.expected && error.actual == wanted.actual);
	expect_of(rig, is_clean(rig));
}

static void check_reports(struct rig *rig)
{
	struct ib_sig_err error;

	if (rig->form.mem != NONE) {
		error = spoil(rig, &rig->mem);
		read_region(rig);
		expect_report(rig, error);
	}
	if (rig->form.wire != NONE) {
		error = spoil(rig, &rig->wire);
		write_region(rig);
		expect_report(rig, error);
	}
}

static void the_first_bad_block_is_reported_once(struct kunit *test)
{
	in_every_form(test, check_reports);
}

static void the_lowest_bad_block_wins_in_any_order(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { CRC, NONE, false, 512 }, false);
	struct ib_sig_err error = spoil(rig, &rig->mem);

	configure(rig, true);
	for (int block = BLOCKS - 1; block >= 0; block--)
		read_packet(rig, rig->wire.bytes, block * 512, (block + 1) * 512);
	expect_report(rig, error);
}

static void a_new_registration_forgets_the_error(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { NONE, CRC, false, 512 }, false);

	spoil(rig, &rig->wire);
	write_region(rig);
	configure(rig, false);
	expect_of(rig, is_clean(rig));
}

static void damage_passes_between_equal_domains(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { CRC, CRC, true, 512 }, true);

	spoil(rig, &rig->mem);
	expect_of(rig, !memcmp(read_region(rig), rig->mem.bytes, rig->mem.length));
	expect_of(rig, !is_clean(rig));
}

/* This is how a disk returns a block that was never written. */
static void an_escaped_block_passes_unchecked_and_unchanged(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { CRC, CRC, false, 4096 }, true);

	memset(tuple_in(&rig->mem, 1), 0xff, TUPLE);
	memset(tuple_in(&rig->wire, 1), 0xff, TUPLE);
	check_both_ways(rig);
}

static void attributes_that_do_not_fit_are_refused(struct kunit *test)
{
	struct rig *rig = make_rig(test, (struct form) { CRC, CRC, false, 512 }, true);
	struct ib_t10_dif_domain *mem = &rig->attrs.mem.sig.dif, *wire = &rig->attrs.wire.sig.dif;
	/* Unequal, none, more blocks than tuples, and a block that the data ends inside. */
	static const u16 intervals[][2] = { { 512, 4096 }, { 0, 0 }, { 256, 256 }, { 1024, 1024 } };

	for (int i = 0; i < ARRAY_SIZE(intervals); i++) {
		mem->pi_interval = intervals[i][0];
		wire->pi_interval = intervals[i][1];
		KUNIT_EXPECT_EQ_MSG(test, configure(rig, true), 0, "row %d", i);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(every_pair_of_domains_converts_both_ways),
	KUNIT_CASE(a_packet_may_end_at_any_byte_of_a_tuple),
	KUNIT_CASE(the_first_bad_block_is_reported_once),
	KUNIT_CASE(the_lowest_bad_block_wins_in_any_order),
	KUNIT_CASE(a_new_registration_forgets_the_error),
	KUNIT_CASE(damage_passes_between_equal_domains),
	KUNIT_CASE(an_escaped_block_passes_unchecked_and_unchanged),
	KUNIT_CASE(attributes_that_do_not_fit_are_refused),
	{}
};

RXE_SUITE(rxe_integrity, cases);
