/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A capture is a tap that belongs to a netlink socket, and ends with it however that ends. */
#ifndef RXE_CONTROL_CAPTURE_H
#define RXE_CONTROL_CAPTURE_H

#include <net/genetlink.h>

int rxe_start_capture(struct sk_buff *skb, struct genl_info *info);
int rxe_stop_capture(struct sk_buff *skb, struct genl_info *info);
int rxe_captures_init(void);
void rxe_captures_exit(void);

#endif
