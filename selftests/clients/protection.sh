#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# protection.sh TOPOLOGY...: NVMe over Fabrics with T10-DIF, in a guest of protected-disks.sh.
# QEMU's NVMe device checks every tuple that it is given with code of its own.
. selftests/lib.sh
. selftests/clients/sides.sh
. selftests/clients/targets.sh

MIB=1
BLOCKS=8
FIRST_BLOCK=16
WRITE=1 READ=2
# The PRINFO field of a command: who makes the tuples, and what is checked.
INSERT=8 GUARD=4 REFERENCE=1

# nvme_command DISK OPCODE PRINFO DATA_FILE [TUPLE_FILE]
nvme_command() {
	local direction=--write

	[ "$2" = $WRITE ] || { direction=--read && : >"$4" && : >"${5:-$4}"; }
	nvme io-passthru "$1" --opcode="$2" $direction --namespace-id="${1##*n}" \
		--cdw10=$FIRST_BLOCK --cdw14=$FIRST_BLOCK --cdw12=$(($3 << 26 | (BLOCKS - 1))) \
		--data-len=$((BLOCKS * block_size)) --input-file="$4" \
		${5:+--metadata-len=$((BLOCKS * 8)) "--metadata=$5"} >"$logs/nvme" 2>&1
}

is_protected() {
	nvme_attach "$backing" && grep -q T10-DIF-TYPE1-CRC "/sys/block/${disk##*/}/integrity/format"
}

verify_disk() {
	over_rdma fio_verified "$disk" --bsrange="$block_size-256k" &&
		cmp <(dd if="$disk" iflag=direct bs=1M count=$MIB status=none) \
		    <(dd if="$backing" iflag=direct bs=1M count=$MIB status=none)
}

backing_holds() {
	dd if="$backing" iflag=direct bs="$block_size" skip=$FIRST_BLOCK count=$BLOCKS status=none |
		cmp - "$1"
}

inserts_and_strips() {
	local all=$((INSERT | GUARD | REFERENCE))

	head -c $((BLOCKS * block_size)) /dev/urandom >"$logs/written" &&
		nvme_command "$disk" $WRITE $all "$logs/written" && backing_holds "$logs/written" &&
		nvme_command "$disk" $READ $all "$logs/read" && cmp "$logs"/{written,read} && return
	cat "$logs/nvme"
	return 1
}

# flip_byte FILE OFFSET
flip_byte() {
	local byte

	byte=$(od -An -tu1 -N1 -j"$2" "$1") &&
		printf %b "\\0$(printf %o $((byte ^ 255)))" |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# The transports log this line for an error that ib_check_mr_status() gave them.
device_reports() {
	dmesg | grep -c 'PI error found'
}

# refuses data|tuples OFFSET STATUS: blocks that were good until one byte changed.
refuses() {
	local both=("$((GUARD | REFERENCE))" "$logs/data" "$logs/tuples") before

	before=$(device_reports)
	nvme_command "$disk" $READ "${both[@]}" && cp "$logs"/{data,good} &&
		nvme_command "$disk" $WRITE "${both[@]}" && flip_byte "$logs/$1" "$2" &&
		! nvme_command "$disk" $WRITE "${both[@]}" && grep -q "$3" "$logs/nvme" &&
		[ "$(device_reports)" -gt "$before" ] && backing_holds "$logs/good" && return
	cat "$logs/nvme"
	return 1
}

cases() {
	local name

	for backing in /dev/nvme0n{1,2}; do
		block_size=$(<"/sys/block/${backing##*/}/queue/logical_block_size")
		name="$1, blocks of $block_size"
		disk=
		tap_case "$name: the disk has protection information" is_protected
		tap_case "$name: it keeps fio's data" verify_disk
		tap_case "$name: the device inserts and strips tuples" inserts_and_strips
		tap_case "$name: a corrupted block is a guard error" \
			refuses data $((5 * block_size + 77)) 'Guard Check Error'
		tap_case "$name: a misplaced block is a reference tag error" \
			refuses tuples $((3 * 8 + 7)) 'Reference Tag Check Error'
		tap_case "$name: it disconnects" nvme_detach
		[ -z "${RXE_SLOW:-}" ] || break
	done
}

modprobe nvme && wait_for "$PROGRAM_SECONDS" test -b /dev/nvme0n1 -a -b /dev/nvme0n2 &&
	in_topologies cases "$@"
