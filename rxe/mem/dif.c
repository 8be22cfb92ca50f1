// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/crc-t10dif.h>
#include <linux/t10-pi.h>
#include <net/checksum.h>

#include "mem/dif.h"

static u16 guard_of(const struct ib_t10_dif_domain *domain, const struct rxe_dif_block *block)
{
	__wsum sum = (__force __wsum)cpu_to_be16(domain->bg);
	bool is_crc = domain->bg_type == IB_T10DIF_CRC;
	u16 crc = domain->bg;
	u32 done, run;

	for (done = 0; done < domain->pi_interval; done += run) {
		const u8 *at = rxe_extents_map(block->data, block->offset + done, &run);

		run = min(run, domain->pi_interval - done);
		if (is_crc)
			crc = crc_t10dif_update(crc, at, run);
		else
			sum = csum_block_add(sum, csum_partial(at, run, 0), done);
	}
	return is_crc ? crc : be16_to_cpu((__force __be16)csum_fold(sum));
}

static u32 ref_tag_of(const struct ib_t10_dif_domain *domain, const struct rxe_dif_block *block)
{
	return domain->ref_tag + (domain->ref_remap ? block->number : 0);
}

/* With both escapes on, both tags must ask for it, as in protection of type 3. */
static bool escapes(const struct ib_t10_dif_domain *domain, const struct rxe_dif_tuple *tuple)
{
	if (domain->app_escape && tuple->app_tag != T10_PI_APP_ESCAPE)
		return false;
	if (domain->ref_escape && tuple->ref_tag != T10_PI_REF_ESCAPE)
		return false;
	return domain->app_escape || domain->ref_escape;
}

/* A check mask has one bit for each byte of the tuple. */
static u64 checked_bits(u8 check_mask)
{
	u64 bits = 0;
	int byte;

	for (byte = 0; byte < sizeof(bits); byte++)
		if (check_mask & BIT(byte))
			bits |= 0xffULL << byte * BITS_PER_BYTE;
	return bits;
}

/* As adapters report it, "expected" is what the tuple says and "actual" what was worked out. */
static bool agrees(enum ib_sig_err_type type, u32 in_tuple, u32 worked_out, u32 bits,
		   struct ib_sig_err *error)
{
	*error = (struct ib_sig_err) {
		.err_type = type, .expected = in_tuple, .actual = worked_out
	};
	return !((in_tuple ^ worked_out) & bits);
}

/* Returns false, with the first field that is wrong in @error, if @tuple does not fit @block. */
bool rxe_dif_check(const struct ib_t10_dif_domain *domain, u8 check_mask,
		   const struct rxe_dif_block *block, const struct rxe_dif_tuple *tuple,
		   struct ib_sig_err *error)
{
	u64 bits = checked_bits(check_mask);

	if (escapes(domain, tuple))
		return true;
	if (check_mask & IB_SIG_CHECK_GUARD &&
	    !agrees(IB_SIG_BAD_GUARD, be16_to_cpu(tuple->guard_tag), guard_of(domain, block),
		    bits >> 48, error))
		return false;
	return agrees(IB_SIG_BAD_REFTAG, be32_to_cpu(tuple->ref_tag), ref_tag_of(domain, block),
		      lower_32_bits(bits), error) &&
	       agrees(IB_SIG_BAD_APPTAG, be16_to_cpu(tuple->app_tag), domain->app_tag,
		      upper_32_bits(bits) & domain->apptag_check_mask, error);
}

void rxe_dif_generate(const struct ib_t10_dif_domain *domain, const struct rxe_dif_block *block,
		      struct rxe_dif_tuple *tuple)
{
	tuple->guard_tag = cpu_to_be16(guard_of(domain, block));
	tuple->app_tag = cpu_to_be16(domain->app_tag);
	tuple->ref_tag = cpu_to_be32(ref_tag_of(domain, block));
}

/* A field that the domains agree on passes unchanged, so that the far end sees damage too. */
void rxe_dif_convert(const struct ib_t10_dif_domain *from, const struct ib_t10_dif_domain *to,
		     const struct rxe_dif_block *block, struct rxe_dif_tuple *tuple)
{
	if (from->bg_type != to->bg_type || from->bg != to->bg)
		tuple->guard_tag = cpu_to_be16(guard_of(to, block));
	if (from->app_tag != to->app_tag)
		tuple->app_tag = cpu_to_be16(to->app_tag);
	if (from->ref_tag != to->ref_tag || from->ref_remap != to->ref_remap)
		tuple->ref_tag = cpu_to_be32(ref_tag_of(to, block));
}
