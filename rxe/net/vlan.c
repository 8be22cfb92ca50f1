// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_vlan.h>
#include <linux/netfilter.h>
#include <linux/rtnetlink.h>

#include "net/port.h"
#include "net/sender.h"
#include "net/vlan.h"

/* A netdev that carries VLANs. */
struct trunk {
	struct nf_hook_ops hook;
	bool hooked;
	bool marked;
	struct list_head node;
};

static LIST_HEAD(trunks);

static u16 with_priority(u16 tci, const struct sk_buff *skb)
{
	return (tci & ~VLAN_PRIO_MASK) | ((skb->priority << VLAN_PRIO_SHIFT) & VLAN_PRIO_MASK);
}

static unsigned int amend_tag(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (!rxe_sender_owns(skb))
		return NF_ACCEPT;

	if (skb_vlan_tag_present(skb)) {
		skb->vlan_tci = with_priority(skb->vlan_tci, skb);
	} else if (eth_type_vlan(skb->protocol) && !skb_ensure_writable(skb, VLAN_ETH_HLEN)) {
		struct vlan_ethhdr *header = (struct vlan_ethhdr *)skb->data;

		header->h_vlan_TCI = htons(with_priority(ntohs(header->h_vlan_TCI), skb));
	}
	return NF_ACCEPT;
}

static struct net_device *trunk_of(const struct net_device *netdev)
{
#if IS_ENABLED(CONFIG_VLAN_8021Q)
	if (is_vlan_dev(netdev))
		return vlan_dev_priv(netdev)->real_dev;
#endif
	return NULL;
}

/* Where memory is short, the egress map applies until the next change of netdevs. */
static int mark_trunk_of(struct net_device *netdev, struct netdev_nested_priv *unused)
{
	struct trunk *trunk;

	netdev = trunk_of(netdev);
	if (!netdev)
		return 0;

	list_for_each_entry(trunk, &trunks, node) {
		if (trunk->hook.dev == netdev) {
			trunk->marked = true;
			return 0;
		}
	}

	trunk = kzalloc(sizeof(*trunk), GFP_ATOMIC);
	if (trunk) {
		trunk->hook.hook = amend_tag;
		trunk->hook.dev = netdev;
		trunk->hook.pf = NFPROTO_NETDEV;
		trunk->hook.hooknum = NF_NETDEV_EGRESS;
		trunk->hook.priority = INT_MIN;
		trunk->marked = true;
		list_add(&trunk->node, &trunks);
	}
	return 0;
}

static void mark_trunks(void)
{
	struct rxe_port *port;

	rcu_read_lock();
	rxe_for_each_port_under(port, NULL) {
		mark_trunk_of(port->netdev, NULL);
		netdev_walk_all_upper_dev_rcu(port->netdev, mark_trunk_of, NULL);
		netdev_walk_all_lower_dev_rcu(port->netdev, mark_trunk_of, NULL);
	}
	rcu_read_unlock();
}

/* Leaves hooks where they are needed, and none on a netdev that is @leaving its namespace. */
void rxe_vlans_update(const struct net_device *leaving)
{
	struct trunk *trunk, *next;

	ASSERT_RTNL();
	mark_trunks();
	list_for_each_entry_safe(trunk, next, &trunks, node) {
		struct net_device *netdev = trunk->hook.dev;

		if (trunk->marked && netdev != leaving && netdev->reg_state == NETREG_REGISTERED) {
			trunk->marked = false;
			if (!trunk->hooked)
				trunk->hooked = !nf_register_net_hook(dev_net(netdev), &trunk->hook);
			continue;
		}
		if (trunk->hooked)
			nf_unregister_net_hook(dev_net(netdev), &trunk->hook);
		list_del(&trunk->node);
		kfree(trunk);
	}
}
