/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds objects by number without a lock, and counts their users. The last user frees nothing: it
 * wakes whoever removes the object, who frees it after an RCU grace period.
 */
#ifndef RXE_BASE_TABLE_H
#define RXE_BASE_TABLE_H

#include <linux/completion.h>
#include <linux/refcount.h>
#include <linux/xarray.h>

struct rxe_table {
	struct xarray entries;
	struct xa_limit limit;
	u32 next;
};

struct rxe_entry {
	refcount_t users;
	u32 number;
	struct completion unused;
};

#define RXE_TABLE_INIT(name, first, last) {			\
	.entries = XARRAY_INIT(name.entries, XA_FLAGS_ALLOC),	\
	.limit = { .min = first, .max = last },			\
}

int rxe_table_reserve(struct rxe_table *table, struct rxe_entry *entry);
void rxe_table_publish(struct rxe_table *table, struct rxe_entry *entry);
void rxe_table_remove(struct rxe_table *table, struct rxe_entry *entry);
struct rxe_entry *rxe_table_get_next(struct rxe_table *table, unsigned long *number);

/* The caller holds the RCU read lock. */
static inline struct rxe_entry *rxe_table_get(struct rxe_table *table, u32 number)
{
	struct rxe_entry *entry = xa_load(&table->entries, number);

	return entry && refcount_inc_not_zero(&entry->users) ? entry : NULL;
}

static inline void rxe_entry_put(struct rxe_entry *entry)
{
	if (refcount_dec_and_test(&entry->users))
		complete(&entry->unused);
}

#endif
