// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/bytes.h"
#include "mem/copy.h"
#include "mem/mr.h"

DEFINE_PER_CPU(struct rxe_copy, rxe_copies);

/* Returns when every section that had begun has ended. Not for use inside one. */
void rxe_copy_wait(void)
{
	int cpu;

	/* Pairs with rxe_copy_begin(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		spinlock_t *lock = &per_cpu_ptr(&rxe_copies, cpu)->lock;

		/* Lockdep should see the wait even when there is nothing to wait for. */
		if (IS_ENABLED(CONFIG_LOCKDEP) || spin_is_locked(lock)) {
			spin_lock_bh(lock);
			spin_unlock_bh(lock);
		}
	}
	/* What the caller does next follows the sections that were seen to have ended. */
	smp_mb();
}

void rxe_copies_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		spin_lock_init(&per_cpu_ptr(&rxe_copies, cpu)->lock);
}

/* Finds the next contiguous run. */
void rxe_view_map(struct rxe_view *view)
{
	struct rxe_piece *piece = view->piece;
	u32 run;

	view->at = rxe_mr_map(piece->mr, piece->offset, &run);
	if (run < piece->length) {
		piece->offset += run;
		piece->length -= run;
		view->run = run;
	} else {
		view->run = piece->length;
		view->piece++;
	}
}

void rxe_view_write(struct rxe_view *to, const void *from, u32 length)
{
	while (length) {
		u32 run = length;
		void *at = rxe_view_next(to, &run);

		rxe_copy_bytes(at, from, run);
		from += run;
		length -= run;
	}
}

void rxe_view_copy(struct rxe_view *to, struct rxe_view *from, u32 length)
{
	while (length) {
		const void *source;
		u32 run;

		if (!to->run)
			rxe_view_map(to);
		run = min(length, to->run);
		source = rxe_view_next(from, &run);
		rxe_move_bytes(rxe_view_next(to, &run), source, run);
		length -= run;
	}
}
