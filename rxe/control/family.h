/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The generic netlink family of rxe_netlink.h. */
#ifndef RXE_CONTROL_FAMILY_H
#define RXE_CONTROL_FAMILY_H

#include <net/genetlink.h>

#include "rxe_netlink.h"

extern struct genl_family rxe_family;

int rxe_family_init(void);
void rxe_family_exit(void);

#endif
