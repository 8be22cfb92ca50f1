/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What is behind an integrity region. Offsets count bytes as they are on the wire. Data is copied
 * in place; a tuple passes through a few bytes of the copier's. A block is checked from memory when
 * its last byte passes, so packets may cut it anywhere and may be sent again.
 */
#ifndef RXE_MEM_INTEGRITY_H
#define RXE_MEM_INTEGRITY_H

#include <linux/spinlock.h>

#include "mem/dif.h"

struct rxe_integrity {
	struct rxe_extents *data;
	struct rxe_extents *meta;

	/* As of the last registration. */
	struct ib_sig_attrs attrs;
	u32 interval;		/* 0 if neither domain has tuples */
	bool interleaved;	/* memory's tuples are in @data, each behind its block */

	struct rxe_dif_tuple cut;	/* the start of a tuple whose end has yet to arrive */

	spinlock_t lock;	/* for the two below; taken in any context */
	bool failed;
	struct ib_sig_err error;
};

/* A block whose last bytes are being written. */
struct rxe_landing {
	struct rxe_integrity *integrity;	/* NULL if there is none */
	u32 number;
	struct rxe_dif_tuple tuple;
};

struct rxe_integrity *rxe_integrity_create(u32 data_capacity, u32 meta_capacity);
void rxe_integrity_destroy(struct rxe_integrity *integrity);
u64 rxe_integrity_configure(struct rxe_integrity *integrity, const struct ib_sig_attrs *attrs);
bool rxe_integrity_take_error(struct rxe_integrity *integrity, struct ib_sig_err *error);

/* Both give the address for up to *@run bytes at @offset, and say in *@run for how many. */
void *rxe_integrity_map_read(struct rxe_integrity *integrity, u64 offset, u32 *run,
			     struct rxe_dif_tuple *tuple);
void *rxe_integrity_map_write(struct rxe_integrity *integrity, u64 offset, u32 *run,
			      struct rxe_landing *landing);
void rxe_integrity_land(struct rxe_landing *landing);

#endif
