// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hash.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/route.h>

#include "net/inroute.h"

#define SLOT_BITS 6

/* Only its own CPU writes the key. Any CPU may take the route away. */
struct inroute {
	struct dst_entry *dst;
	const struct net_device *netdev;
	__be32 saddr;
	__be32 daddr;
	u32 mark;
	u8 tos;
};

static struct inroute __percpu *inroutes __read_mostly;

static struct inroute *slot_for(const struct iphdr *ip)
{
	return this_cpu_ptr(inroutes) + hash_32((__force u32)ip->saddr, SLOT_BITS);
}

static bool fits(const struct inroute *route, const struct sk_buff *skb, const struct iphdr *ip)
{
	return route->netdev == skb->dev && route->saddr == ip->saddr && route->daddr == ip->daddr &&
	       route->mark == skb->mark && route->tos == (ip->tos & ~INET_ECN_MASK);
}

/* Gives an skb that has no route the one that the last packet like it was given, if there is one. */
bool rxe_inroute_apply(struct sk_buff *skb)
{
	const struct iphdr *ip = ip_hdr(skb);
	const struct inroute *route = slot_for(ip);
	struct dst_entry *dst = READ_ONCE(route->dst);

	if (!dst || !fits(route, skb, ip) || !dst_check(dst, 0))
		return false;

	skb_dst_set_noref(skb, dst);
	return true;
}

/* For an skb that the stack has routed. Behind a VRF it no longer shows where it came in. */
void rxe_inroute_remember(const struct sk_buff *skb)
{
	struct rtable *found = skb_rtable(skb);
	const struct iphdr *ip = ip_hdr(skb);
	struct inroute *route = slot_for(ip);

	if (!rt_is_input_route(found) || found->rt_type != RTN_LOCAL || found->dst.lwtstate ||
	    inet_sdif(skb) || (READ_ONCE(route->dst) == &found->dst && fits(route, skb, ip)) ||
	    !dst_hold_safe(&found->dst))
		return;

	route->netdev = skb->dev;
	route->saddr = ip->saddr;
	route->daddr = ip->daddr;
	route->mark = skb->mark;
	route->tos = ip->tos & ~INET_ECN_MASK;
	dst_release(xchg(&route->dst, &found->dst));
}

/* A route holds a netdev, so this is due whenever one wants to go. */
void rxe_inroutes_forget(void)
{
	int cpu, i;

	for_each_possible_cpu(cpu)
		for (i = 0; i < BIT(SLOT_BITS); i++)
			dst_release(xchg(&per_cpu_ptr(inroutes, cpu)[i].dst, NULL));
}

int rxe_inroutes_init(void)
{
	inroutes = __alloc_percpu(sizeof(*inroutes) << SLOT_BITS, __alignof__(*inroutes));
	return inroutes ? 0 : -ENOMEM;
}

void rxe_inroutes_exit(void)
{
	rxe_inroutes_forget();
	free_percpu(inroutes);
}
