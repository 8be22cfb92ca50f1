// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/table.h"

/* Numbers go round, so that late packets for a dead object do not find its successor. */
int rxe_table_reserve(struct rxe_table *table, struct rxe_entry *entry)
{
	int err;

	INIT_HLIST_NODE(&entry->node);
	refcount_set(&entry->users, 1);
	init_completion(&entry->unused);
	err = xa_alloc_cyclic(&table->entries, &entry->number, NULL, table->limit, &table->next,
			      GFP_KERNEL);
	return err < 0 ? -ENOMEM : 0;
}

void rxe_table_publish(struct rxe_table *table, struct rxe_entry *entry)
{
	xa_lock(&table->entries);
	/* The slot is reserved, so this allocates nothing. */
	__xa_store(&table->entries, entry->number, entry, GFP_NOWAIT);
	hlist_add_head_rcu(&entry->node, &table->buckets[entry->number % RXE_TABLE_BUCKETS]);
	xa_unlock(&table->entries);
}

/* Returns when the entry, published or only reserved, has no users left. */
void rxe_table_remove(struct rxe_table *table, struct rxe_entry *entry)
{
	xa_lock(&table->entries);
	hlist_del_init_rcu(&entry->node);
	__xa_erase(&table->entries, entry->number);
	xa_unlock(&table->entries);
	rxe_entry_put(entry);
	wait_for_completion(&entry->unused);
}

/* Gets the first entry at or after *@number, and moves *@number past it. */
struct rxe_entry *rxe_table_get_next(struct rxe_table *table, unsigned long *number)
{
	struct rxe_entry *entry;

	rcu_read_lock();
	do {
		entry = xa_find(&table->entries, number, ULONG_MAX, XA_PRESENT);
		++*number;
	} while (entry && !refcount_inc_not_zero(&entry->users));
	rcu_read_unlock();
	return entry;
}
