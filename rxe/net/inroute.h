/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The last IPv4 input routes that led to this host, on each CPU. The stack looks one up for every
 * packet, unless, as for TCP, a socket has kept the last. Any change of routes, rules or addresses
 * makes them stale.
 */
#ifndef RXE_NET_INROUTE_H
#define RXE_NET_INROUTE_H

#include <linux/skbuff.h>

/* For both, bottom halves are off and the skb begins at its IPv4 header. */
bool rxe_inroute_apply(struct sk_buff *skb);
void rxe_inroute_remember(const struct sk_buff *skb);

void rxe_inroutes_forget(void);
int rxe_inroutes_init(void);
void rxe_inroutes_exit(void);

#endif
