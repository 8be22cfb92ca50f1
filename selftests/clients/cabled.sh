#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# cabled.sh first COMMAND... | second: what each guest of two-guests.sh runs.
. selftests/lib.sh
. selftests/clients/sides.sh

# plug_in N
plug_in() {
	topo_no_dad "" && echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad &&
		ip link set eth0 up && topo_device "" rxe0 eth0 "$1"
}

second_answers() {
	in_guest true 2>/dev/null
}

if [ "$1" = second ]; then
	plug_in 2 && exec socat "TCP4-LISTEN:$AGENT_PORT,bind=$AGENT_ADDR,fork,reuseaddr" EXEC:bash
	exit 1
fi
plug_in 1 && wait_for 300 second_answers && exec selftests/clients/watched.sh "${@:2}"
