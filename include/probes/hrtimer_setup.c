// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hrtimer.h>

static_assert(sizeof(&hrtimer_setup));
