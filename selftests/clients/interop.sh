#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Run by two-guests.sh: this module in the first guest, the kernel's driver in the second.
. selftests/lib.sh
. selftests/clients/sides.sh
. selftests/clients/programs.sh

# Only this module has settings.
drivers_differ() {
	[ -d /sys/class/infiniband/rxe0/settings ] &&
		in_guest test -d /sys/class/infiniband/rxe0 -a ! -e /sys/class/infiniband/rxe0/settings
}

# as_role client|server: what this module is.
as_role() {
	if [ "$1" = client ]; then
		client_place=here client_addr=192.0.2.1 server_place=guest server_addr=192.0.2.2
	else
		client_place=guest client_addr=192.0.2.2 server_place=here server_addr=192.0.2.1
	fi
}

# stream_survives uc|ud SIZE: after a loss, later messages still arrive whole.
stream_survives() {
	local stream=(selftests/clients/lossy_stream.py "$1" "$2")

	converse '^received' listens_tcp "${stream[@]}" -- "${stream[@]}" "$server_addr"
}

# rping verifies SEND, READ and WRITE over rdma_cm.
reliable_cases() {
	tap_case "$1: rping" rping_verified
	[ "${RXE_SOAK:-}" ] || return 0
	tap_case "$1: ibv_rc_pingpong" pingpong rc -s 16384
	tap_case "$1: ib_write_bw" perftest ib_write_bw 30
	tap_case "$1: ib_read_bw" perftest ib_read_bw 30
	tap_case "$1: ib_atomic_bw" perftest ib_atomic_bw 300
}

lose_packets() {
	local place

	for place in here guest; do
		run_at $place tc qdisc add dev eth0 root netem loss 1% || return
	done
	lossy=yes
}

tap_case "the second guest has the kernel's driver" drivers_differ
for role in client server; do
	as_role $role
	reliable_cases "as $role"
	tap_case "as $role: ibv_uc_pingpong" pingpong uc
	tap_case "as $role: ibv_ud_pingpong" pingpong ud
	tap_case "as $role: udaddy" cm_example udaddy
done
single_packets eth0
tap_case "both ends lose 1% of their packets" lose_packets
for role in client server; do
	as_role $role
	reliable_cases "lossy, as $role"
	tap_case "lossy, as $role: a UC stream" stream_survives uc 4000
	tap_case "lossy, as $role: a UD stream" stream_survives ud 1000
done
tap_case "packets were lost and sent again" recovered_from_loss
tap_end
