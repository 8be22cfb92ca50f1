#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# capture.sh FOLDER: the guest's half of wire.py. Records each scene as FOLDER/SCENE.pcap at vb.
. selftests/net/common.sh

folder=$1
chosen=

# recorded SCENE COMMAND...: a last frame marks the end, so that no frame before it is missed.
recorded() {
	local file=/dev/shm/$1.pcap mark=end-of-$1 recorder

	ip netns exec b tcpdump -i vb -B 16384 -s 2048 -U --immediate-mode -Z root -w "$file" \
		2> /run/tcpdump.log &
	recorder=$!
	wait_for $PATIENCE grep -qs listening /run/tcpdump.log
	"${@:2}"
	in_netns b socat -u - INTERFACE:vb <<< "$mark-of-a-frame"
	wait_for $PATIENCE grep -qa "$mark" "$file"
	kill $recorder
	wait $recorder
	grep -q '^0 packets dropped' /run/tcpdump.log
	rm /run/tcpdump.log
	mv "$file" "$folder"
}

# The frames are then as on a cable: segmented, and with their checksums filled in.
like_a_cable() {
	features a va tx-udp-segmentation off tx off
	features b vb tx-udp-segmentation off tx off
}

trains() {
	topo_pair 1500
	like_a_cable
	recorded trains4 traffic $A4 $B4
	recorded trains6 traffic $A6 $B6
	counted rxe0 tx_trains
	counted rxe1 tx_trains
	recorded ports-verbs traffic --qps 8 --size 3000 $A4 $B4
	recorded ports-cm traffic --qps 8 --size 3000 --cm $A4 $B4
	setting rxe0 trains off
	setting rxe1 trains off
	recorded plain traffic --rounds 1 $A4 $B4
}

marked() {
	local way

	for way in --qps=1 --ud; do
		traffic $way --rounds 1 --tclass 0xb8 --flow-label 0x12345 "$@"
	done
}

# The RDMA core replaces the hop limit that a program gives with the route's.
routed() {
	routed_pair hoplimit 9
	like_a_cable
	recorded routed4 marked $A4 $FAR4
	recorded routed6 marked $A6 $FAR6
	recorded routed-cm traffic --cm --rounds 1 --tclass 0xb8 $A4 $FAR4
}

levels() {
	traffic --rounds 1 --sl 3 "$@" $A4 $B4
	traffic --rounds 1 --sl 6 --ud "$@" $A6 $B6
}

vlan() {
	with_roce_v1 stacked_pair "$1" vlan id 5 egress-qos-map 0:3 6:6
	like_a_cable
	recorded "vlan-$1" levels
	recorded "vlan-$1-v1" levels --v1
}

v1_transports() {
	local way

	for way in --qps=1 --uc --ud --cm; do
		traffic --v1 $way --rounds 1 --tclass 0x20 --flow-label 0x12345 $A4 $B4
	done
}

v1() {
	with_roce_v1 topo_pair 1500
	cm_uses_v1 rxe0 rxe1
	recorded v1 v1_transports
}

check "record trains" trains
check "record a routed path" routed
check "record a device on a VLAN" vlan ua
check "record a device below a VLAN" vlan va
check "record RoCE v1" v1
tap_end
