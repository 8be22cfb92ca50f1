#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The choice between the vector CRC and the table. Needs the instruction clock, which makes it sure.
. selftests/net/common.sh

VECTOR_CRC=/sys/module/rdma_rxe/parameters/vector_crc

# chosen_at_load EXPECTED [PARAMETER]
chosen_at_load() {
	rmmod rdma_rxe
	modprobe rdma_rxe "${@:2}"
	must "$(< $VECTOR_CRC)" = "$1"
}

# What waits in the qdisc was made by one and is checked by the other.
changed_under_traffic() {
	local vector

	topo_pair 9000
	impair delay 5ms
	start_traffic $A4 $B4
	for vector in 0 1 0 1; do
		echo $vector > $VECTOR_CRC
		flowing
	done
	stop_traffic
	must "$(counter rxe0 rx_bad_icrc) $(counter rxe1 rx_bad_icrc)" = "0 0"
}

check "the table can be asked for" chosen_at_load 0 vector_crc=0
check "the vector unit is chosen where it is faster" chosen_at_load 1
check "the choice changes under traffic" changed_under_traffic
tap_end
