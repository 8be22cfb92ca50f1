// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "base/table.h"
#include "dice.h"

#define FIRST	16
#define COUNT	4

static struct rxe_table table = RXE_TABLE_INIT(table, FIRST, FIRST + COUNT - 1);
static struct rxe_entry entries[COUNT + 1];

static bool can_find(u32 number)
{
	struct rxe_entry *entry;

	rcu_read_lock();
	entry = rxe_table_get(&table, number);
	rcu_read_unlock();
	if (entry)
		rxe_entry_put(entry);
	return entry;
}

static void an_entry_is_found_only_while_published(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, rxe_table_reserve(&table, entries), 0);
	KUNIT_EXPECT_FALSE(test, can_find(entries->number));
	rxe_table_publish(&table, entries);
	KUNIT_EXPECT_TRUE(test, can_find(entries->number));
	rxe_table_remove(&table, entries);
	KUNIT_EXPECT_FALSE(test, can_find(entries->number));
}

static void a_number_returns_only_after_all_others(struct kunit *test)
{
	unsigned long seen = 0;

	for (int i = 0; i < COUNT; i++) {
		KUNIT_ASSERT_EQ(test, rxe_table_reserve(&table, entries), 0);
		seen |= BIT(entries->number);
		rxe_table_remove(&table, entries);
	}
	KUNIT_EXPECT_EQ(test, seen, GENMASK(FIRST + COUNT - 1, FIRST));
}

static void a_full_table_refuses_and_a_walk_meets_the_published(struct kunit *test)
{
	unsigned long number = 0, seen = 0;
	struct rxe_entry *entry;

	for (int i = 0; i < COUNT; i++)
		KUNIT_ASSERT_EQ(test, rxe_table_reserve(&table, &entries[i]), 0);
	KUNIT_EXPECT_EQ(test, rxe_table_reserve(&table, &entries[COUNT]), -ENOMEM);

	rxe_table_publish(&table, &entries[1]);
	rxe_table_publish(&table, &entries[3]);
	while ((entry = rxe_table_get_next(&table, &number))) {
		seen += BIT(entry - entries);
		rxe_entry_put(entry);
	}
	KUNIT_EXPECT_EQ(test, seen, BIT(1) | BIT(3));
	for (int i = 0; i < COUNT; i++)
		rxe_table_remove(&table, &entries[i]);
}

static bool put_done;

static void put_late(struct work_struct *work)
{
	msleep(20);
	WRITE_ONCE(put_done, true);
	rxe_entry_put(entries);
}

static void removal_waits_for_the_last_user(struct kunit *test)
{
	static DECLARE_WORK(work, put_late);
	unsigned long number = 0;

	KUNIT_ASSERT_EQ(test, rxe_table_reserve(&table, entries), 0);
	rxe_table_publish(&table, entries);
	KUNIT_ASSERT_PTR_EQ(test, rxe_table_get_next(&table, &number), &entries[0]);
	schedule_work(&work);
	rxe_table_remove(&table, entries);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(put_done));
	flush_work(&work);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(an_entry_is_found_only_while_published),
	KUNIT_CASE(a_number_returns_only_after_all_others),
	KUNIT_CASE(a_full_table_refuses_and_a_walk_meets_the_published),
	KUNIT_CASE(removal_waits_for_the_last_user),
	{}
};

RXE_SUITE(rxe_tables, cases);
