#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# crowd.sh exclusive|shared: 100 namespaces with a device each talk over one bridge.
. selftests/net/common.sh

HOSTS=100
mode=$1
chosen=

make_hosts() {
	local n

	ip link add t-bridge up type bridge
	for ((n = 1; n <= HOSTS; n++)); do
		echo "netns add n$n"
		echo "link add t-$n master t-bridge type veth peer name eth0 netns n$n"
		echo "link set t-$n addrgenmode none up"
	done | ip -batch -
	for ((n = 1; n <= HOSTS; n++)); do
		ips "n$n" "link set eth0 addrgenmode none; link set eth0 up" \
			"; address add 192.0.2.$n/24 dev eth0"
		nsenter "--net=/run/netns/n$n" rdma link add "rxe$n" type rxe netdev eth0
		[ "$mode" = shared ] || absent "/sys/class/infiniband/rxe$n" ||
			rdma dev set "rxe$n" netns "n$n"
	done
}

no_hosts_left() {
	local left=(/sys/class/infiniband_verbs/uverbs* /sys/class/net/t-[0-9]*)

	absent "${left[0]}" && absent "${left[-1]}"
}

crowd() {
	local n peer ways=(--qps=1 --cm)

	make_hosts
	for ((n = 1; n <= HOSTS / 2; n++)); do
		peer=$((HOSTS + 1 - n))
		traffic "${ways[n % 2]}" --rounds 1 "n$n/rxe$n/192.0.2.$n" \
			"n$peer/rxe$peer/192.0.2.$peer"
	done
	ip -all netns delete
	wait_for $((5 * PATIENCE)) no_hosts_left
}

set_netns_mode "$mode"
check "$HOSTS namespaces talk over one bridge in $mode mode, and take their devices along" crowd
set_netns_mode shared
tap_end
