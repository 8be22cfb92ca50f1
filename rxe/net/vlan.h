/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * An adapter sends the service level as the VLAN priority. A VLAN netdev takes that from its egress
 * map alone, which is empty by default, so a hook on the netdev below it amends our packets' tags.
 * Only VLANs that are stacked with a port have one. All of this runs under the RTNL.
 */
#ifndef RXE_NET_VLAN_H
#define RXE_NET_VLAN_H

#include <linux/netdevice.h>

#ifdef CONFIG_NETFILTER_EGRESS
void rxe_vlans_update(const struct net_device *leaving);
#else
static inline void rxe_vlans_update(const struct net_device *leaving) {}
#endif

#endif
