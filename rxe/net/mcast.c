// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <linux/rtnetlink.h>
#include <net/addrconf.h>

#include "net/mcast.h"

static int join_ip(struct net_device *netdev, const struct in6_addr *group)
{
	struct in_device *in_dev = __in_dev_get_rtnl(netdev);

	if (!ipv6_addr_v4mapped(group))
		return ipv6_mod_enabled() ? ipv6_dev_mc_inc(netdev, group) : -EAFNOSUPPORT;
	if (!in_dev)
		return -EAFNOSUPPORT;
	ip_mc_inc_group(in_dev, group->s6_addr32[3]);
	return 0;
}

static void leave_ip(struct net_device *netdev, const struct in6_addr *group)
{
	struct in_device *in_dev = __in_dev_get_rtnl(netdev);

	if (!ipv6_addr_v4mapped(group))
		ipv6_dev_mc_dec(netdev, group);
	else if (in_dev)
		ip_mc_dec_group(in_dev, group->s6_addr32[3]);
}

/* RoCE v1 needs only the Ethernet address, and must have it where IPv6 is off. */
int rxe_mcast_join(struct rxe_port *port, const struct in6_addr *group,
		   struct rxe_membership *membership)
{
	u8 mac[ETH_ALEN];
	int err;

	ipv6_eth_mc_map(group, mac);
	rtnl_lock();
	err = join_ip(port->netdev, group);
	membership->ip = !err;
	membership->link = port->roce_v1 && !dev_mc_add(port->netdev, mac);
	rtnl_unlock();
	return membership->link ? 0 : err;
}

void rxe_mcast_leave(struct rxe_port *port, const struct in6_addr *group,
		     const struct rxe_membership *membership)
{
	u8 mac[ETH_ALEN];

	ipv6_eth_mc_map(group, mac);
	rtnl_lock();
	if (membership->ip)
		leave_ip(port->netdev, group);
	if (membership->link)
		dev_mc_del(port->netdev, mac);
	rtnl_unlock();
}
