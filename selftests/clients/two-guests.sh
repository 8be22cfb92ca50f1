#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# two-guests.sh 'OPTIONS' 'OPTIONS' COMMAND...
# Boots two guests with these options of rxe-run, joined by virtio-net over a Unix socket, and runs
# COMMAND in the first. Each has rxe0 on eth0, at 192.0.2.1 and 192.0.2.2. The place "guest" of
# sides.sh is the second.
set -eu

if [ $# -lt 3 ]; then
	echo "usage: $0 'RXE-RUN OPTIONS' 'RXE-RUN OPTIONS' COMMAND..." >&2
	exit 2
fi
read -ra first <<<"$1"
read -ra second <<<"$2"
shift 2
common=(--hosts 0 --memory 1024 --timeout 3600)
folder=$(mktemp -d)

tools/rxe-run "${common[@]}" "${second[@]}" --nic "virtio-net,listen=$folder/cable" -- \
	selftests/clients/cabled.sh second </dev/null >&2 &
trap 'kill $! 2>/dev/null && wait $! || true; rm -rf "$folder"' EXIT
tools/rxe-run "${common[@]}" "${first[@]}" --nic "virtio-net,connect=$folder/cable" -- \
	selftests/clients/cabled.sh first "$@" </dev/null
