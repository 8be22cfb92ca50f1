/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes a port's netdev receive a multicast group, and tells the switches by IGMP or MLD. */
#ifndef RXE_NET_MCAST_H
#define RXE_NET_MCAST_H

#include "net/port.h"

struct rxe_membership {
	bool ip;
	bool link;
};

int rxe_mcast_join(struct rxe_port *port, const struct in6_addr *group,
		   struct rxe_membership *membership);
void rxe_mcast_leave(struct rxe_port *port, const struct in6_addr *group,
		     const struct rxe_membership *membership);

#endif
