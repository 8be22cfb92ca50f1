// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/bytes.h"
#include "proto/source.h"
#include "wire/packet.h"

/* An ICRC and a BTH lie between the payloads of a run. */
static const u8 *next_part(struct rxe_source *source)
{
	const u8 *part = source->data;

	source->data += source->part + RXE_MIN_PACKET_SIZE;
	return part;
}

void rxe_source_read(struct rxe_source *source, void *to, u32 length)
{
	u32 run;

	if (source->part) {
		for (; length; length -= source->part, to += source->part)
			rxe_copy_bytes(to, next_part(source), source->part);
	} else if (source->data) {
		rxe_copy_bytes(to, source->data, length);
		source->data += length;
	} else if (source->view) {
		for (; length; length -= run, to += run) {
			const void *from;

			run = length;
			from = rxe_view_next(source->view, &run);
			rxe_copy_bytes(to, from, run);
		}
	} else if (length) {
		skb_copy_bits(source->skb, source->offset, to, length);
		source->offset += length;
	}
}

void rxe_source_copy(struct rxe_source *source, struct rxe_view *to, u32 length)
{
	u32 run;

	if (source->part) {
		for (; length; length -= source->part)
			rxe_view_write(to, next_part(source), source->part);
	} else if (source->data) {
		rxe_view_write(to, source->data, length);
		source->data += length;
	} else if (source->view) {
		rxe_view_copy(to, source->view, length);
	} else {
		for (; length; length -= run) {
			void *at;

			run = length;
			at = rxe_view_next(to, &run);
			rxe_source_read(source, at, run);
		}
	}
}
