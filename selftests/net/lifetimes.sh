#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Devices, netdevs and namespaces that go away under traffic.
. selftests/net/common.sh

# With a second processor, removal then meets packets on their way.
[ "$(nproc)" = 1 ] || PAUSE_MS=0

device_gone() {
	wait_for $PATIENCE absent "/sys/class/infiniband/$1"
}

# removed_under_traffic WAY COMMAND...: the program gets DEVICE_FATAL, then errors.
removed_under_traffic() {
	topo_pair 9000
	start_traffic --await-removal --qps 4 "$1" $A4 $B4
	"${@:2}"
	wait "$runner"
	device_gone rxe0
}

# A stopped program cannot let go of anything.
removed_while_held() {
	topo_pair 9000
	start_traffic --await-removal --cm $A4 $B4
	kill -STOP "$runner"
	promptly "$@"
	device_gone rxe0
	kill -CONT "$runner"
	wait "$runner"
}

# Until the last process leaves, a namespace has merely lost its name.
namespaces_deleted() {
	topo_pair 9000
	impair delay 20ms
	start_traffic --qps 4 "$@"
	ip -all netns delete
	flowing
	kill -KILL "$runner"
	device_gone rxe0
	device_gone rxe1
}

# In shared mode a program needs no foot in the device's namespace, so this one dies under it.
namespace_deleted_under_a_guest() {
	topo_pair 9000
	start_traffic --await-removal --qps 4 rxe0/192.0.2.1 rxe1/192.0.2.2
	ip netns delete a
	wait "$runner"
	device_gone rxe0
}

removed_with_packets_queued() {
	topo_pair 9000
	start_traffic --await-removal --size 200000 $A4 $B4
	tc -n a qdisc add dev va root netem delay 200s
	wait_for $PATIENCE counted rxe0 retransmits
	promptly rdma link delete rxe0
	wait "$runner"
	add_device a rxe0 va
	tc -n a qdisc delete dev va root
	traffic --cm $A4 $B4
}

upper_netdev_deleted() {
	stacked_pair va vlan id 5
	start_traffic --timeout 20 $A4 $B4
	kill -STOP "$runner"
	promptly ip -n a link delete ua
	must -e /sys/class/infiniband/rxe0
}

direct_peer_deleted() {
	topo_loop
	ip link add t-dummy mtu 9000 up type dummy
	topo_device "" rxe1 t-dummy 2
	start_traffic --one-sided --timeout 14 --qps 4 rxe0/192.0.2.1 rxe1/192.0.2.2
	counted rxe0 direct_requests
	promptly rdma link delete rxe1
	wait "$runner" || must $? = 1
	device_gone rxe1
}

added_again_after_a_move() {
	topo_pair 9000
	start_traffic --await-removal --cm $A4 $B4
	ip -n a link set va netns b
	add_device b rxe0 va
	wait "$runner"
}

module_unloaded() {
	stacked_pair ua vlan id 5
	start_traffic --await-removal --cm --qps 4 $A4 $B4
	tc -n a qdisc add dev va root netem delay 200s
	wait_for $PATIENCE counted rxe0 retransmits
	promptly rmmod rdma_rxe
	wait "$runner"
	tc -n a qdisc delete dev va root
	modprobe rdma_rxe
	add_device a rxe0 ua
	add_device b rxe1 ub
	traffic --cm $A4 $B4
}

check "rdma link delete under verbs traffic" \
	removed_under_traffic --size=100000 promptly rdma link delete rxe0
check "rdma link delete under rdma_cm traffic" \
	removed_under_traffic --cm promptly rdma link delete rxe0
check "ip link delete under traffic" removed_under_traffic --cm promptly ip -n a link delete va
check "a netdev that changes namespace loses its device" \
	removed_under_traffic --size=100000 promptly ip -n a link set va netns b
check "a netdev that has moved takes a device at once" added_again_after_a_move
check "rdma link delete does not wait for a stopped program" \
	removed_while_held rdma link delete rxe0
check "ip link delete does not wait for a stopped program" \
	removed_while_held ip -n a link delete va
check "rdma link delete does not wait for packets in a qdisc" removed_with_packets_queued
check "a VLAN above the device is deleted under a connection" upper_netdev_deleted
check "the far end of the direct path is deleted under traffic" direct_peer_deleted
check "deleted namespaces take their devices along when the last program dies" \
	namespaces_deleted --cm $A6 $B6
check "a namespace is deleted under a program outside it" namespace_deleted_under_a_guest
check "the module is unloaded under traffic, with packets in a qdisc" module_unloaded
tap_end
