#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# protected-disks.sh KERNEL COMMAND...: runs COMMAND in a guest with an NVMe controller whose two
# namespaces, with blocks of 512 and 4,096 bytes, have protection information of type 1.
set -eu

if [ $# -lt 2 ]; then
	echo "usage: $0 KERNEL COMMAND..." >&2
	exit 2
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
qemu=(-device "nvme,serial=protected")
for size in 512 4096; do
	truncate -s 8M "$folder/$size"
	qemu+=(-drive "if=none,id=disk$size,format=raw,cache=unsafe,file=$folder/$size" -device
	       "nvme-ns,drive=disk$size,ms=8,pi=1,logical_block_size=$size,physical_block_size=$size")
done

[ "$1" != debug ] || export RXE_SLOW=1
tools/rxe-run --kernel "$1" --hosts 0 --timeout 3600 "${qemu[@]/#/--qemu-arg=}" -- \
	selftests/clients/watched.sh "${@:2}" </dev/null
