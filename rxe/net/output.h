/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Hands a finished skb to the stack. */
#ifndef RXE_NET_OUTPUT_H
#define RXE_NET_OUTPUT_H

#include "base/reason.h"
#include "net/sender.h"

bool rxe_output_offloads(const struct rxe_route *route);
enum rxe_reason rxe_output(struct sk_buff *skb, struct rxe_sender *sender,
			   const struct rxe_path *path, const struct rxe_route *route);
u32 rxe_output_backlog(const struct rxe_sender *sender);

#endif
