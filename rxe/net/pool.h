/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Transmit buffers. Kernels that zero every allocation would write each byte twice, so each CPU
 * keeps a few large pages and uses one again when the last skb has let go of it.
 */
#ifndef RXE_NET_POOL_H
#define RXE_NET_POOL_H

#include <linux/skbuff.h>

void *rxe_pool_append(struct sk_buff *skb, u32 size);
void *rxe_pool_extend(struct sk_buff *skb, u32 size, u32 *count);
void rxe_pool_exit(void);

#endif
