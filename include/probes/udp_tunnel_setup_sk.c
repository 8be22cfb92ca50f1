// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/udp_tunnel.h>

static_assert(__same_type(&setup_udp_tunnel_sock,
			  void (*)(struct net *net, struct sock *sk,
				   struct udp_tunnel_sock_cfg *config)));
