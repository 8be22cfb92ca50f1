#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# RoCE v1 as an option of a device. wire.py looks at its frames.
. selftests/net/common.sh

gid_types() {
	cat "/sys/class/infiniband/$1/ports/1/gid_attrs/types/"[0-9] 2> /dev/null | xargs || true
}

off_by_default() {
	topo_loop
	must "$(< /sys/class/infiniband/rxe0/settings/roce_v1)" = off
	must "$(gid_types rxe0)" = "RoCE v2 RoCE v2 RoCE v2"
}

# With UDP port 4791 blocked, whatever works is not RoCE v2.
v1_only_pair() {
	with_roce_v1 topo_pair 1500
	on_arrival a va drop
	on_arrival b vb drop
}

transport() {
	v1_only_pair
	traffic --v1 "$1" $A4 $B4
	traffic --v1 "$1" $A6 $B6
}

through_cm() {
	v1_only_pair
	cm_uses_v1 rxe0 rxe1
	traffic --v1 --cm $A4 $B4
	traffic --v1 --cm $A6 $B6
}

beside_v2() {
	with_roce_v1 topo_pair 9000
	must "$(< /sys/class/infiniband/rxe0/settings/roce_v1)" = on
	start_traffic --v1 $A4 $B4
	all_ways a/rxe0 b/rxe1
	stop_traffic
}

below_vlan() {
	with_roce_v1 stacked_pair va vlan id 5
	traffic --v1 $A4 $B4
}

to_itself() {
	local direct

	with_roce_v1 topo_loop
	for direct in on off; do
		setting rxe0 direct $direct
		traffic --v1 rxe0/192.0.2.1 rxe0/192.0.2.1
		traffic --v1 --ud rxe0/192.0.2.1 rxe0/192.0.2.1
	done
}

under_loss() {
	with_roce_v1 topo_pair 1500
	impair loss 5%
	traffic --v1 --rounds 20 $A4 $B4
	counted rxe0 retransmits
}

check "RoCE v1 is off by default" off_by_default
check "RC over RoCE v1" transport --qps=2
check "UC over RoCE v1" transport --uc
check "UD over RoCE v1" transport --ud
check "QP1 and rdma_cm over RoCE v1" through_cm
check "RoCE v1 and v2 side by side on one device" beside_v2
check "RoCE v1 below a VLAN" below_vlan
check "RoCE v1 from a device to itself" to_itself
check "RoCE v1 under loss" under_loss
tap_end
