// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/workqueue.h>

static_assert(sizeof(&system_dfl_wq));
