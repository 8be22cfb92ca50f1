#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Devices on VLANs and below them. wire.py looks at the tags.
. selftests/net/common.sh

# gids_are DEVICE LIST: the GIDs in order, each as NETDEV:its last 16 bits.
gids_are() {
	local port=/sys/class/infiniband/$1/ports/1 index netdev gid found=()

	for index in {0..7}; do
		read -r netdev 2> /dev/null < "$port/gid_attrs/ndevs/$index" || continue
		read -r gid < "$port/gids/$index"
		found+=("$netdev:${gid##*:}")
	done
	[ "${found[*]}" = "$2" ]
}

stacked() {
	stacked_pair "$1" vlan id 5
	all_ways a/rxe0 b/rxe1
}

own_gids() {
	ips "" "link add t-trunk address 02:00:00:00:00:aa up type dummy" \
		"; link add link t-trunk name t-5 up type vlan id 5" \
		"; link add link t-trunk name t-6 up type vlan id 6" \
		"; address add 198.51.100.9/24 dev t-trunk; address add 203.0.113.6/24 dev t-6" \
		"; address add 192.0.2.5/24 dev t-5"
	add_device "" rxe0 t-5
	gids_are rxe0 "t-5:00aa t-5:0205"
	rdma link show rxe0/1 | grep "netdev t-5"

	ips "" "address add 203.0.113.7/24 dev t-6; address add 2001:db8::55/64 dev t-5 nodad"
	wait_for $PATIENCE gids_are rxe0 "t-5:00aa t-5:0205 t-5:0055"
	ip address delete 192.0.2.5/24 dev t-5
	wait_for $PATIENCE gids_are rxe0 "t-5:00aa t-5:0055"
	ip link set t-5 address 02:00:00:00:00:bb
	wait_for $PATIENCE grep -q '00bb$' /sys/class/infiniband/rxe0/ports/1/gids/0
}

# The trunks stay on the host. Both VLANs use the same addresses.
given_to_containers() {
	local id end number=0

	ips "" "link add t-a up type veth peer name t-b; link set t-b up"
	for id in 5 6; do
		for end in a b; do
			new_namespaces $end$id
			ip link add link t-$end name eth0 netns $end$id type vlan id $id
			ip -n $end$id link set eth0 up
			topo_device $end$id rxe$end$id eth0 $((number++ % 2 + 1))
		done
	done
	traffic --cm a5/rxea5/192.0.2.1 b5/rxeb5/192.0.2.2
	traffic --cm a6/rxea6/2001:db8::1 b6/rxeb6/2001:db8::2
	fails_with "retry counter exceeded" \
		traffic --timeout 10 a5/rxea5/192.0.2.1 b6/rxeb6/192.0.2.2
	ip link delete t-a
	wait_for $PATIENCE absent /sys/class/infiniband/rxea5
	wait_for $PATIENCE absent /sys/class/infiniband/rxeb6
}

# The driver hooks a trunk, and must let go of it in time.
trunk_goes() {
	stacked_pair "$1" vlan id 5
	start_traffic --sl 3 --await-removal $A4 $B4
	new_namespaces c
	"${@:2}"
	in_netns a test ! -e /sys/class/net/ua || promptly ip -n a link delete ua
	ip netns delete c
	wait "$runner"
}

check "on a VLAN" stacked ua
check "below a VLAN" stacked va
check "a device on a VLAN has the VLAN's GIDs and no others" own_gids
check "containers have devices on VLANs of the host's netdevs" given_to_containers
check "the trunk is deleted under a device on a VLAN" trunk_goes ua ip -n a link delete va
check "the trunk of a device on a VLAN changes namespace" trunk_goes ua ip -n a link set va netns c
check "a device's own netdev is a trunk and changes namespace" \
	trunk_goes va ip -n a link set va netns c
tap_end
