// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The packets that an engine keeps for later. */
#include "dice.h"
#include "proto/held.h"

static struct rxe_store store;
static atomic_t device_bytes;
static u8 payload[RXE_MAX_MTU];

/* The real one would bring in all of mem/, and these sources are plain bytes. */
void rxe_source_read(struct rxe_source *source, void *to, u32 length)
{
	memcpy(to, source->data, length);
}

static enum rxe_reason keep(bool early, u8 opcode, u32 psn, u32 length, ktime_t now)
{
	static const struct rxe_path origin;
	struct rxe_source source = { .origin = &origin, .data = payload };
	struct rxe_packet packet = { .psn = psn, .length = length };
	enum rxe_reason reason;

	rxe_packet_set_opcode(&packet, opcode);
	memcpy(payload, &psn, sizeof(psn));
	local_bh_disable();
	reason = early ? rxe_early_add(&store, &packet, &source, psn, now) :
			 rxe_inbox_add(&store, &packet, &source);
	local_bh_enable();
	return reason;
}

static void early_packets_are_sorted_across_the_wrap_and_kept_once(struct kunit *test)
{
	const u32 first = -20;
	struct rxe_held *held;
	u64 given = 0;

	for (int i = 0; i < 100; i++) {
		u32 offset = dice_below(64);

		KUNIT_ASSERT_EQ(test, keep(true, 0x01, first + offset, 256, 1), RXE_OK);
		given |= BIT_ULL(offset);
	}
	list_for_each_entry(held, &store.early, node) {
		KUNIT_ASSERT_NE(test, given, 0);
		KUNIT_ASSERT_EQ(test, held->psn, first + (u32)__ffs64(given));
		KUNIT_ASSERT_EQ(test, *(u32 *)held->data, held->psn);
		given &= given - 1;
	}
	KUNIT_EXPECT_EQ(test, given, 0);
}

static void data_replaces_an_ack_of_its_psn_but_not_the_reverse(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, keep(true, RXE_OP_ACK, 7, 0, 100), RXE_OK);
	KUNIT_ASSERT_EQ(test, keep(true, RXE_OP_ATOMIC_ACK, 7, 0, 200), RXE_OK);
	KUNIT_ASSERT_EQ(test, keep(true, RXE_OP_ACK, 7, 0, 300), RXE_OK);
	KUNIT_ASSERT_TRUE(test, list_is_singular(&store.early));
	KUNIT_EXPECT_EQ(test, rxe_early_first(&store)->packet.opcode, RXE_OP_ATOMIC_ACK);
	KUNIT_EXPECT_EQ(test, rxe_early_first(&store)->since, 100);
}

static void the_inbox_keeps_the_order_of_arrival(struct kunit *test)
{
	static const u32 psns[] = { 5, 3, 3, 9 };

	for (int i = 0; i < ARRAY_SIZE(psns); i++)
		KUNIT_ASSERT_EQ(test, keep(false, 0x04, psns[i], 4, 0), RXE_OK);
	for (int i = 0; i < ARRAY_SIZE(psns); i++) {
		struct rxe_held *held = rxe_inbox_take(&store);

		KUNIT_ASSERT_NOT_NULL(test, held);
		KUNIT_EXPECT_EQ(test, held->packet.psn, psns[i]);
		rxe_held_free(&store, held);
	}
	KUNIT_EXPECT_TRUE(test, rxe_inbox_empty(&store));
}

static void a_flood_is_bounded_and_leaves_room_for_the_missing_packet(struct kunit *test)
{
	enum rxe_reason reason;
	u32 count = 0;

	while (!(reason = keep(true, 0x01, count + 1, RXE_MAX_MTU, 1)) && count < 1024)
		count++;
	KUNIT_EXPECT_EQ(test, reason, RXE_R_RX_BACKLOG_FULL);
	KUNIT_EXPECT_GE(test, count * RXE_MAX_MTU, SZ_1M);
	KUNIT_EXPECT_EQ(test, keep(false, 0x00, 0, RXE_MAX_MTU, 0), RXE_OK);
}

static void a_full_device_still_grants_each_engine_one_packet(struct kunit *test)
{
	atomic_add(SZ_1G, &device_bytes);
	KUNIT_EXPECT_EQ(test, keep(false, 0x04, 0, 64, 0), RXE_OK);
	KUNIT_EXPECT_EQ(test, keep(false, 0x04, 1, 64, 0), RXE_R_RX_BACKLOG_FULL);
	atomic_sub(SZ_1G, &device_bytes);
}

static int set_up(struct kunit *test)
{
	memset(&store, 0, sizeof(store));
	rxe_store_init(&store, &device_bytes);
	return dice_reset(test);
}

static void purge_and_expect_nothing_charged(struct kunit *test)
{
	rxe_store_purge(&store);
	KUNIT_EXPECT_EQ(test, atomic_read(&store.bytes), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&device_bytes), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(early_packets_are_sorted_across_the_wrap_and_kept_once),
	KUNIT_CASE(data_replaces_an_ack_of_its_psn_but_not_the_reverse),
	KUNIT_CASE(the_inbox_keeps_the_order_of_arrival),
	KUNIT_CASE(a_flood_is_bounded_and_leaves_room_for_the_missing_packet),
	KUNIT_CASE(a_full_device_still_grants_each_engine_one_packet),
	{}
};

static struct kunit_suite rxe_held_packets = {
	.name = "rxe_held_packets",
	.init = set_up,
	.exit = purge_and_expect_nothing_charged,
	.test_cases = cases,
};

kunit_test_suite(rxe_held_packets);
