// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/module.h>
#include <linux/prandom.h>

#include "dice.h"

static unsigned long long seed = 1;
module_param(seed, ullong, 0444);
MODULE_PARM_DESC(seed, "Seed of the property tests");

unsigned int dice_rounds = 2000;
module_param_named(rounds, dice_rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "How often each property is tried");

static struct rnd_state state;

int dice_reset(struct kunit *test)
{
	prandom_seed_state(&state, seed);
	return 0;
}

u32 dice(void)
{
	return prandom_u32_state(&state);
}

u64 dice64(void)
{
	u64 high = dice();

	return high << 32 | dice();
}

u32 dice_below(u32 bound)
{
	return reciprocal_scale(dice(), bound);
}

void dice_fill(void *bytes, size_t len)
{
	prandom_bytes_state(&state, bytes, len);
}

MODULE_DESCRIPTION("KUnit tests of rdma_rxe");
MODULE_LICENSE("Dual BSD/GPL");
