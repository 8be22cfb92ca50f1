#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# nics.sh KERNEL MODEL [REGEX]: runs nic_guest.sh in two guests whose adapters are cabled together.
set -u
cable=$(mktemp -d)
guest=(tools/rxe-run --kernel "$1" --hosts 0 --memory 768 --timeout 900)
trap 'rm -r "$cable"' EXIT

"${guest[@]}" --nic "$2,listen=$cable/socket" -- selftests/net/nic_guest.sh --server \
	> "$cable/server.log" 2>&1 &
"${guest[@]}" --nic "$2,connect=$cable/socket" -- selftests/net/nic_guest.sh "${3:-}"
status=$?
# A client that was cut short has not told the server to stop.
[ $status -le 1 ] || kill $!
wait $! || status=1
sed 's/^/# server: /' "$cable/server.log"
exit $status
