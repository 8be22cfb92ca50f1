# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Shared by the tests here. Each takes one optional argument, a regular expression that picks cases.
. selftests/lib.sh

TRAFFIC=build/selftests/net/traffic
PATIENCE=$((${RXE_SLOW:-0} ? 300 : 60))
PAUSE_MS=30
PROGRESS=/run/traffic.rounds
EVENTS=/run/traffic.events
FIGURES=/run/case.figures
LATE=/run/case.late
chosen=${1:-}

# The ends of topo_pair, as traffic names them.
# shellcheck disable=SC2034
A4=a/rxe0/192.0.2.1 B4=b/rxe1/192.0.2.2 A6=a/rxe0/2001:db8::1 B6=b/rxe1/2001:db8::2

# The case ends at its first failing command, and is cleared up after.
attempt() {
	local status

	absent $LATE || rm $LATE
	(
		set -eE
		trap 'echo "failed in ${FUNCNAME[*]:0:3}: $BASH_COMMAND" >&2' ERR
		trap 'jobs -p | xargs -r kill -KILL 2> /dev/null; wait 2> /dev/null' EXIT
		"$@"
	)
	status=$?
	clear_up && return $status
}

# check NAME COMMAND...: the shell ignores -e below tap_case, so the case runs first and tap_case
# gets the outcome. A case that was merely late gets two more tries, since the host may be busy.
check() {
	local status

	[[ $1 =~ $chosen ]] || return 0
	for _ in 1 2 3; do
		attempt "${@:2}" > /run/case.log 2>&1
		status=$?
		[ -e $LATE ] || break
	done
	tap_case "$1" outcome $status
}

outcome() {
	[ "$1" = 0 ] || cat /run/case.log
	[ ! -s $FIGURES ] || cat $FIGURES
	: > $FIGURES
	return "$1"
}

# Netdevs that a case makes in the initial namespace are named t-*.
clear_up() {
	local path

	topo_clear || return
	for path in /sys/class/net/t-*; do
		[ ! -e "$path" ] || ip link delete "${path##*/}" || [ ! -e "$path" ] || return
	done
}

# must TEST_EXPRESSION...: like test, and shows the values if it fails.
must() {
	test "$@" || { echo "not true: $*"; return 1; }
}

# fails_with PATTERN COMMAND...
fails_with() {
	local said

	if said=$("${@:2}" 2>&1); then
		echo "succeeded: ${*:2}"
		return 1
	fi
	[[ $said =~ $1 ]] || { echo "expected '$1', got: $said"; return 1; }
}

absent() {
	[ ! -e "$1" ]
}

# ips NETNS COMMAND[; COMMAND]...: several ip commands in one process.
ips() {
	local commands=${*:2}

	ip ${1:+-n "$1"} -batch - <<< "${commands//;/$'\n'}"
}

new_namespaces() {
	local name

	for name; do
		ip netns add "$name"
		topo_no_dad "$name"
	done
}

# Namespaces a and b, joined by va and vb, with no addresses or devices. Arguments go to both ends.
bare_pair() {
	new_namespaces a b
	ip link add va netns a "$@" type veth peer name vb netns b "$@"
	ips a "link set lo up; link set va up"
	ips b "link set lo up; link set vb up"
}

# add_addresses NETNS NETDEV N
add_addresses() {
	ips "$1" "address add 192.0.2.$3/24 dev $2; address add 2001:db8::$3/64 dev $2 nodad"
}

# add_device NETNS DEVICE NETDEV
add_device() {
	in_netns "$1" rdma link add "$2" type rxe netdev "$3"
}

# features NETNS NETDEV FEATURE on|off...
features() {
	in_netns "$1" ethtool -K "${@:2}" > /dev/null
}

traffic() {
	timeout $((2 * PATIENCE)) $TRAFFIC "$@"
}

# all_ways CLIENT SERVER: RC by verbs and by rdma_cm, and UD, over IPv4 and IPv6, between hosts
# 1 and 2. Each end is [NETNS/]DEVICE.
all_ways() {
	local client=$1 server=$2 prefix way

	for prefix in 192.0.2. 2001:db8::; do
		for way in --qps=1 --cm --ud; do
			echo "$way to ${prefix}2"
			traffic $way "$client/${prefix}1" "$server/${prefix}2"
		done
	done
}

# start_traffic ARGUMENT...: runs in the background, as $runner, and prints events to $EVENTS.
start_traffic() {
	: > $PROGRESS
	$TRAFFIC --pause $PAUSE_MS --progress $PROGRESS "$@" > $EVENTS &
	runner=$!
	flowing
}

passed_or_ended() {
	local rounds

	read -r rounds < $PROGRESS
	((rounds > $1)) || absent "/proc/$runner"
}

# Waits for a whole round that began after this call.
flowing() {
	local rounds=0

	read -r rounds < $PROGRESS || true
	wait_for $PATIENCE passed_or_ended $((rounds + 2))
	must -e "/proc/$runner"
}

stop_traffic() {
	flowing
	kill "$runner"
	wait "$runner"
}

# rises DEVICE COUNTER and stays DEVICE COUNTER: what a counter does while the traffic flows.
rises() {
	local before

	before=$(counter "$@")
	flowing
	must "$(counter "$@")" -gt "$before"
}

stays() {
	local before

	flowing
	before=$(counter "$@")
	flowing
	must "$(counter "$@")" = "$before"
}

# on_arrival NETNS NETDEV RULE: applies an nftables rule to the RoCE v2 packets that come in.
on_arrival() {
	in_netns "$1" nft -f - <<-END
		table netdev path {
			chain arrival {
				type filter hook ingress device $2 priority 0
				udp dport 4791 $3
			}
		}
	END
}

# with_roce_v1 COMMAND...: the devices that COMMAND makes have RoCE v1.
with_roce_v1() {
	echo 1 > /sys/module/rdma_rxe/parameters/roce_v1
	"$@"
	echo 0 > /sys/module/rdma_rxe/parameters/roce_v1
}

# refused ERROR LOG_PATTERN NETNS DEVICE NETDEV: both rdma and the kernel's log name the cause.
refused() {
	local mark="refusing $SRANDOM"

	echo "$mark" > /dev/kmsg
	fails_with "$1" add_device "${@:3}"
	dmesg | sed -n "/$mark/,\$p" | grep -E "rxe.*$2"
	absent "/sys/class/infiniband/$4"
}

# The kernel refuses while another namespace exists, and a deleted one lingers.
set_netns_mode() {
	wait_for $PATIENCE rdma system set netns "$1" 2> /dev/null
}

counted() {
	[ "$(counter "$@")" -gt 0 ]
}

# shellcheck disable=SC2034
FAR4=b/rxe1/198.51.100.2 FAR6=b/rxe1/2001:db8:1::2

# routed_pair [ROUTE_OPTION...]: as topo_pair, with the router r in between and rxe1 at FAR4, FAR6.
routed_pair() {
	new_namespaces a b r
	ips r "link add ra up type veth peer name va netns a" \
		"; link add rb up type veth peer name vb netns b" \
		"; address add 198.51.100.254/24 dev rb; address add 2001:db8:1::254/64 dev rb nodad"
	add_addresses r ra 254
	in_netns r sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
	add_addresses a va 1
	ips a "link set va up; route add default via 192.0.2.254 $*" \
		"; route add ::/0 via 2001:db8::254 $*"
	ips b "link set vb up" \
		"; address add 198.51.100.2/24 dev vb; address add 2001:db8:1::2/64 dev vb nodad" \
		"; route add default via 198.51.100.254; route add ::/0 via 2001:db8:1::254"
	add_device a rxe0 va
	add_device b rxe1 vb
}

# promptly COMMAND...: within 2 s. On the sanitizer kernel it merely must not hang.
promptly() {
	local began=${EPOCHREALTIME/./} ms

	timeout $PATIENCE "$@" || return
	ms=$(((${EPOCHREALTIME/./} - began) / 1000))
	echo "$*: $ms ms" >> $FIGURES
	((ms <= 2000 || ${RXE_SLOW:-0})) || { : > $LATE; return 1; }
}

# busy_queues NETNS NETDEV: how many transmit queues have sent more than neighbour discovery does.
busy_queues() {
	tc ${1:+-n "$1"} -s class show dev "$2" | awk '$1 == "Sent" && $2 > 10000 { n++ } END { print n + 0 }'
}

# stacked_pair ua|va TYPE...: the addresses are on ua and ub, which are above va and vb. The
# devices are on the upper or the lower netdevs.
stacked_pair() {
	local end

	bare_pair mtu 1500
	for end in a b; do
		ip -n $end link add link v$end name u$end up type "${@:2}"
	done
	add_device a rxe0 "$1"
	add_device b rxe1 "${1%a}b"
	add_addresses a ua 1
	add_addresses b ub 2
}

# cm_uses_v1 DEVICE...
cm_uses_v1() {
	local device

	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	for device; do
		mkdir "/sys/kernel/config/rdma_cm/$device"
		echo "IB/RoCE v1" > "/sys/kernel/config/rdma_cm/$device/ports/1/default_roce_mode"
		rmdir "/sys/kernel/config/rdma_cm/$device"
	done
}
