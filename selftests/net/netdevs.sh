#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The kinds of netdev that a device can be on, or below.
. selftests/net/common.sh

stacked() {
	stacked_pair "$@"
	all_ways a/rxe0 b/rxe1
}

# Both devices have the macvlan's GIDs. rdma_cm takes the older, and verbs may take either.
on_and_below() {
	stacked_pair va macvlan
	add_device a rxe2 ua
	add_device b rxe3 ub
	traffic --cm $A4 $B4
	traffic $A4 b/rxe3/192.0.2.2
	traffic --ud a/rxe2/2001:db8::1 $B6
}

routing_ipvlans() {
	local end

	new_namespaces a b
	ip link add t-parent up type dummy
	for end in a b; do
		ip link add link t-parent name v$end netns $end type ipvlan mode "$1"
		ip -n $end link set v$end up
	done
	topo_device a rxe0 va 1
	topo_device b rxe1 vb 2
	all_ways a/rxe0 b/rxe1
}

# enslaved ua|va TYPE...: va is a port of ua. The device and the addresses are on either.
enslaved() {
	bare_pair mtu 1500
	ips a "link add ua up type ${*:2}; link set va master ua"
	topo_device a rxe0 "$1" 1
	topo_device b rxe1 vb 2
	all_ways a/rxe0 b/rxe1
}

active_port_is() {
	[ "$(in_netns a cat /sys/class/net/bond/bonding/active_slave)" = "$1" ]
}

bond_failover() {
	local port

	new_namespaces a b
	ip -n a link add bond up type bond mode active-backup miimon 20
	ip -n b link add switch up type bridge
	for port in p0 p1; do
		ip -n b link add $port master switch up type veth peer name $port netns a
		ip -n a link set $port master bond
	done
	topo_device a rxe0 bond 1
	topo_device b rxe1 switch 2
	wait_for $PATIENCE active_port_is p0
	start_traffic "$@"
	ip -n b link set p0 down
	wait_for $PATIENCE active_port_is p1
	flowing
	ips b "link set p0 up; link set p1 down"
	wait_for $PATIENCE active_port_is p0
	stop_traffic
	traffic --cm $A4 $B4
}

both_local_paths() {
	local direct

	for direct in on off; do
		setting rxe0 direct $direct
		"$@"
	done
}

on_dummy() {
	topo_loop
	add_addresses "" loop0 2
	both_local_paths all_ways rxe0 rxe0
}

on_lo() {
	new_namespaces a
	add_device a rxe0 lo
	ip -n a link set lo up
	both_local_paths traffic a/rxe0/127.0.0.1 a/rxe0/127.0.0.1
	both_local_paths traffic a/rxe0/::1 a/rxe0/::1
	both_local_paths traffic --ud a/rxe0/127.0.0.1 a/rxe0/127.0.0.1
}

# socat is the cable: it copies frames between two taps.
on_tap() {
	local tap=tun-type=tap,iff-no-pi,tun-name

	new_namespaces a b
	modprobe tun
	socat "TUN,$tap=t-a" "TUN,$tap=t-b" &
	wait_for $PATIENCE test -e /sys/class/net/t-b
	ips "" "link set t-a netns a up; link set t-b netns b up"
	topo_device a rxe0 t-a 1
	topo_device b rxe1 t-b 2
	all_ways a/rxe0 b/rxe1
}

second_device() {
	topo_loop
	refused "File exists" "loop0.*rxe0" "" rxe1 loop0
	traffic rxe0/192.0.2.1 rxe0/192.0.2.1
}

not_ethernet() {
	modprobe tun
	ip tuntap add t-tun mode tun
	refused "Wrong medium type" "t-tun.*Ethernet" "" rxe0 t-tun
}

tiny_mtu() {
	ip link add t-dummy mtu 300 type dummy
	refused "Message too long" "MTU of t-dummy" "" rxe0 t-dummy
}

check "on a bridge" enslaved ua bridge
check "on a netdev in a VRF" enslaved va vrf table 10
check "on a macvlan" stacked ua macvlan
check "below a macvlan" stacked va macvlan
check "on a macvlan, and below it too" on_and_below
check "on an ipvlan" stacked ua ipvlan mode l2
check "on ipvlans that route" routing_ipvlans l3
check "on ipvlans that route through netfilter" routing_ipvlans l3s
check "on a bond, where a verbs connection survives failovers" bond_failover $A4 $B4
check "on a bond, where an rdma_cm connection survives failovers" bond_failover --cm $A6 $B6
check "on a dummy" on_dummy
check "on lo" on_lo
check "on a tap" on_tap
check "a second device on a netdev is refused, naming the first" second_device
check "a netdev that is not Ethernet is refused as such" not_ethernet
check "a netdev with too small an MTU is refused as such" tiny_mtu
tap_end
