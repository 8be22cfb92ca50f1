// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/ring.h"
#include "dice.h"

KUNIT_DEFINE_ACTION_WRAPPER(destroy_ring, rxe_ring_destroy, struct rxe_ring *);

static struct rxe_ring *new_ring(struct kunit *test, u32 entries, size_t slot_size)
{
	struct rxe_ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ring);
	KUNIT_ASSERT_EQ(test, rxe_ring_init(ring, entries, slot_size), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_ring, ring), 0);
	return ring;
}

static bool produce(struct rxe_ring *ring, u32 value)
{
	u32 producer = rxe_ring_producer(ring);

	if (rxe_ring_full(ring, producer))
		return false;
	*(u32 *)rxe_ring_slot(ring, producer) = value;
	rxe_ring_set_producer(ring, producer + 1);
	return true;
}

static void a_ring_holds_what_was_asked_and_tells_its_geometry(struct kunit *test)
{
	static const u32 sizes[] = { 0, 1, 2, 15, 16, 17, 255, 256 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct rxe_ring *ring = new_ring(test, sizes[i], 72);
		u32 held = 0;

		KUNIT_EXPECT_NULL(test, memchr_inv(ring->buf->data, 0,
						   rxe_ring_size(ring) - sizeof(*ring->buf)));
		while (produce(ring, held))
			held++;
		KUNIT_EXPECT_GE(test, held, sizes[i]);
		KUNIT_EXPECT_LE(test, held, 2 * sizes[i]);
		KUNIT_EXPECT_EQ(test, rxe_ring_capacity(ring), held);
		KUNIT_EXPECT_EQ(test, ring->buf->index_mask, held);
		KUNIT_EXPECT_EQ(test, ring->buf->log2_elem_size, 7);
	}
}

static void entries_come_out_in_order(struct kunit *test)
{
	struct rxe_ring *ring = new_ring(test, 7, 4);
	u32 in = 0, out = 0;

	for_each_round() {
		if (dice() % 2) {
			bool room = in - out < 7;

			KUNIT_ASSERT_EQ(test, produce(ring, in), room);
			in += room;
		} else if (out != in) {
			KUNIT_ASSERT_EQ(test, *(u32 *)rxe_ring_slot(ring, ring->index), out++);
			rxe_ring_consume(ring);
		} else if (produce(ring, 0)) {
			rxe_ring_discard(ring);
		}
		KUNIT_ASSERT_EQ(test, rxe_ring_count(ring, rxe_ring_consumer(ring),
						     rxe_ring_producer(ring)), in - out);
	}
}

static void a_scribbled_header_leads_nowhere_outside(struct kunit *test)
{
	struct rxe_ring *ring = new_ring(test, 100, 200);
	void *end = (void *)ring->buf + rxe_ring_size(ring);

	for_each_round() {
		void *slot;

		dice_fill(ring->buf, sizeof(*ring->buf));
		slot = rxe_ring_slot(ring, dice());
		KUNIT_ASSERT_TRUE(test, slot >= (void *)ring->buf->data && slot + 200 <= end);
		KUNIT_ASSERT_LE(test, rxe_ring_producer(ring), 127);
		KUNIT_ASSERT_LE(test, rxe_ring_consumer(ring), 127);
		KUNIT_ASSERT_EQ(test, rxe_ring_capacity(ring), 127);
	}
}

static void moving_keeps_entries_across_the_wrap_or_refuses(struct kunit *test)
{
	struct rxe_ring *from = new_ring(test, 7, 4), *small = new_ring(test, 3, 4);
	struct rxe_ring *large = new_ring(test, 20, 4);

	rxe_ring_set_producer(from, 6);
	rxe_ring_discard(from);
	for (u32 i = 0; i < 4; i++)
		KUNIT_ASSERT_TRUE(test, produce(from, 100 + i));

	KUNIT_EXPECT_EQ(test, rxe_ring_move(small, from, 6, 2, U32_MAX), -EINVAL);
	KUNIT_EXPECT_EQ(test, rxe_ring_move(large, from, 6, 2, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, rxe_ring_move(small, from, 7, 2, U32_MAX), 3);
	KUNIT_EXPECT_EQ(test, rxe_ring_move(large, from, 6, 2, U32_MAX), 4);
	KUNIT_EXPECT_EQ(test, rxe_ring_producer(large), 4);
	for (u32 i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, *(u32 *)rxe_ring_slot(large, i), 100 + i);
	/* A second move appends. */
	KUNIT_EXPECT_EQ(test, rxe_ring_move(large, from, 7, 0, 4), -EINVAL);
	KUNIT_EXPECT_EQ(test, rxe_ring_move(large, from, 7, 0, 5), 5);
	KUNIT_EXPECT_EQ(test, *(u32 *)rxe_ring_slot(large, 4), 101);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_ring_holds_what_was_asked_and_tells_its_geometry),
	KUNIT_CASE(entries_come_out_in_order),
	KUNIT_CASE(a_scribbled_header_leads_nowhere_outside),
	KUNIT_CASE(moving_keeps_entries_across_the_wrap_or_refuses),
	{}
};

RXE_SUITE(rxe_rings, cases);
