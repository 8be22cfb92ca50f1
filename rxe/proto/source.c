// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/bytes.h"
#include "proto/source.h"

void rxe_source_read(struct rxe_source *source, void *to, u32 length)
{
	u32 run;

	if (source->data) {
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

	if (source->data) {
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
