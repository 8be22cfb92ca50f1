/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The commands behind "rxectl fault". */
#ifndef RXE_CONTROL_FAULTS_H
#define RXE_CONTROL_FAULTS_H

#include <net/genetlink.h>

int rxe_dump_faults(struct sk_buff *skb, struct netlink_callback *cb);
int rxe_add_fault(struct sk_buff *skb, struct genl_info *info);
int rxe_clear_faults(struct sk_buff *skb, struct genl_info *info);

#endif
