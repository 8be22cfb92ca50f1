#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The guests' half of nics.sh. WRITEs and SENDs test the client's sending, and READs and echoes its
# receiving, so only the client changes its adapter's features.
. selftests/net/common.sh

END_PORT=18601
QUEUES=${RXE_NIC_QUEUES:-}
FAR=(--remote 192.0.2.2 --size 40001)
V4=(rxe0/192.0.2.1 rxe0/192.0.2.2)
V6=(rxe0/2001:db8::1 rxe0/2001:db8::2)

set_up() {
	topo_no_dad ""
	[ -z "$QUEUES" ] || ethtool -L eth0 combined "$QUEUES"
	ip link set eth0 up
	with_roce_v1 topo_device "" rxe0 eth0 "$1"
}

serve() {
	set_up 2
	$TRAFFIC --serve &
	socat -u TCP-LISTEN:$END_PORT /dev/null
	kill $!
	must "$(counter rxe0 rx_bad_icrc)" = 0
}

# Both cases and the server share one device, which check would remove.
clear_up() {
	must "$(counter rxe0 rx_bad_icrc)" = 0
}

every_transport() {
	local way

	wait_for $((5 * PATIENCE)) traffic "${FAR[@]}" --rounds 1 "${V4[@]}"
	for way in --qps=4 --cm --v1 "--ud --size 999" "--uc --size 9999"; do
		# shellcheck disable=SC2086
		traffic "${FAR[@]}" $way "${V4[@]}"
	done
	traffic "${FAR[@]}" --cm "${V6[@]}"
	counted rxe0 tx_trains
	must "$(counter rxe0 trains_abandoned)" = 0
}

feature_is() {
	ethtool -k eth0 | grep -q "^\s*$1: $2"
}

offload_is_counted_truly() {
	if feature_is tx-udp-segmentation on; then
		counted rxe0 tx_trains_offloaded
	else
		must "$(counter rxe0 tx_trains_offloaded)" = 0
	fi
}

# Some adapters reset for this, and take a while to find the link again.
toggled() {
	local state

	start_traffic "${FAR[@]}" --timeout 20 "${@:2}"
	for state in off on; do
		features "" eth0 "$1" $state
		feature_is "$1" $state
		rises rxe0 tx_trains
	done
	stop_traffic
}

coalescing() {
	start_traffic "${FAR[@]}" "$@"
	features "" eth0 gro off
	stays rxe0 rx_trains
	features "" eth0 gro on
	wait_for $PATIENCE rises rxe0 rx_trains
	stop_traffic
}

qps_spread() {
	tc qdisc replace dev eth0 root handle 1: mq
	traffic "${FAR[@]}" --qps 16 --size 3000 "${V4[@]}"
	must "$(busy_queues "" eth0)" -ge 2
}

# UC drops a message whose packets are out of order, and the run then stops.
qps_keep_order() {
	local cpu

	start_traffic "${FAR[@]}" --uc --qps 4 "${V4[@]}"
	for cpu in 0 1 0 1; do
		taskset -pc $cpu "$runner"
		flowing
	done
	stop_traffic
}

if [ "$chosen" = --server ]; then
	serve
	exit
fi
set_up 1
driver=$(basename "$(readlink /sys/class/net/eth0/device/driver)")
check "$driver: RC, UC, UD, rdma_cm and RoCE v1" every_transport
check "$driver: the counter of offloaded trains agrees with the adapter" offload_is_counted_truly
check "$driver: receive coalescing off and on, IPv4" coalescing "${V4[@]}"
check "$driver: receive coalescing off and on, IPv6" coalescing "${V6[@]}"
for feature in tx-udp-segmentation tx-scatter-gather tx-checksum-ip-generic rx-checksumming; do
	if feature_is $feature 'on$'; then
		check "$driver: $feature off and on" toggled $feature "${V4[@]}"
	else
		tap_skip "$driver: $feature off and on" "the adapter cannot switch it"
	fi
done
if [ -n "$QUEUES" ]; then
	check "$driver: QPs spread over the queues" qps_spread
	check "$driver: each QP stays in order when its program changes CPU" qps_keep_order
fi
socat -u /dev/null TCP:192.0.2.2:$END_PORT,retry=100
tap_end
