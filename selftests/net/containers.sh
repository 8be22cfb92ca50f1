#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Devices in network namespaces, with the RDMA subsystem in its default, shared mode.
. selftests/net/common.sh

# lone_host NETNS DEVICE N: on the dummy netdev d0, which has the same index everywhere.
lone_host() {
	new_namespaces "$1"
	ips "$1" "link set lo up; link add d0 index 77 up type dummy"
	topo_device "$1" "$2" d0 "$3"
}

to_itself() {
	lone_host a rxe0 1
	add_addresses a d0 2
	setting rxe0 direct "$1"
	all_ways a/rxe0 a/rxe0
	must "$(counter rxe0 "$2")" -gt 0
}

across_veth() {
	topo_pair 1500
	all_ways a/rxe0 b/rxe1
	traffic --uc $A4 $B4
	must "$(counter rxe0 direct_requests)" = 0
}

across_bridge() {
	local end

	new_namespaces a b
	ip link add t-bridge up type bridge
	for end in a b; do
		ip link add t-$end master t-bridge up type veth peer name v$end netns $end
		ip -n $end link set v$end up
	done
	topo_device a rxe0 va 1
	topo_device b rxe1 vb 2
	all_ways a/rxe0 b/rxe1
}

# The host has a netdev with the container's index, and a route to the peer through it.
never_through_the_host() {
	ips "" "link add t-decoy index 77 type dummy; link set t-decoy addrgenmode none" \
		"; link set t-decoy up; address add 192.0.2.1/24 dev t-decoy"
	new_namespaces a b
	ip -n a link add va index 77 up type veth peer name vb netns b index 78
	ip -n b link set vb up
	topo_device a rxe0 va 1
	topo_device b rxe1 vb 2
	traffic $A4 $B4
	traffic --cm $A4 $B4
	must "$(< /sys/class/net/t-decoy/statistics/tx_packets)" = 0
}

unreachable() {
	fails_with "retry counter exceeded" traffic --timeout 10 "$@"
	must "$(counter rxe1 rx_packets)" = 0
	must "$(counter rxe0 direct_requests)" = 0
}

# The server's address is local to the client's namespace too, so the route alone looks direct.
direct_path_stays_inside() {
	lone_host a rxe0 1
	lone_host b rxe1 2
	add_addresses a d0 2
	unreachable $A4 $B4
	unreachable $A6 $B6
}

# The packets arrive in c, which has the same address and netdev index as b.
packets_stay_inside() {
	lone_host b rxe1 2
	new_namespaces a c
	ip link add va netns a up type veth peer name vc netns c index 77
	ip -n c link set vc up
	topo_device a rxe0 va 1
	topo_device c rxe2 vc 2
	unreachable $A4 $B4
	must "$(counter rxe2 rx_no_qp)" -gt 0
}

# port_sockets NETNS COUNT: how many sockets, of IPv4 and IPv6, are on UDP port 4791.
port_sockets() {
	[ "$(in_netns "$1" cat /proc/net/udp /proc/net/udp6 | grep -c ':12B7 ')" = "$2" ]
}

port_follows_devices() {
	new_namespaces b
	lone_host a rxe0 1
	ip -n a link add d1 up type dummy
	add_device a rxe1 d1
	port_sockets a 2
	port_sockets b 0
	port_sockets "" 0
	rdma link delete rxe0
	port_sockets a 2
	rdma link delete rxe1
	wait_for $PATIENCE port_sockets a 0
}

port_is_taken() {
	new_namespaces a
	ips a "link add d0 up type dummy; link add tunnel up type vxlan id 1 dstport 4791 local $1"
	refused "Address already in use" "4791" a rxe0 d0
	port_sockets a 1
	ip -n a link delete tunnel
	wait_for $PATIENCE add_device a rxe0 d0
}

# as_nobody LOCKED_KIB ARGUMENT...: the checkout may be closed to others, so this runs a copy.
as_nobody() {
	install -m 755 $TRAFFIC /dev/shm/traffic
	prlimit --memlock=$(($1 * 1024)) setpriv --reuid 65534 --regid 65534 --clear-groups \
		/dev/shm/traffic "${@:2}" rxe0/192.0.2.1 rxe0/192.0.2.1
}

ordinary_user() {
	topo_loop
	as_nobody 1024
	as_nobody 1024 --cm
	fails_with "register memory: Cannot allocate memory" as_nobody 1024 --size 1048576
}

check "a device in a namespace talks to itself directly" to_itself on direct_requests
check "a device in a namespace talks to itself in packets" to_itself off rx_packets
check "two namespaces talk across a veth" across_veth
check "two namespaces talk across a bridge" across_bridge
check "no packet leaves through the host's netdev of the same index" never_through_the_host
check "the direct path does not reach another namespace" direct_path_stays_inside
check "a packet does not reach another namespace's QP" packets_stay_inside
check "port 4791 is open only where and while there is a device" port_follows_devices
check "link add says that port 4791 is taken on IPv4" port_is_taken 192.0.2.1
check "link add says that port 4791 is taken on IPv6" port_is_taken 2001:db8::1
check "an ordinary user works within the locked-memory limit" ordinary_user
tap_end
