// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/skbuff.h>

static_assert(sizeof(&skb_frags_readable));
