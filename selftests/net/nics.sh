#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# nics.sh KERNEL MODEL [REGEX]: runs nic_guest.sh in two guests whose adapters are cabled together.
# MODEL is one of QEMU's, or "multiqueue" for a virtio-net with four queues.
set -u
. selftests/lib.sh

MEMORY=768
cable=$(mktemp -d)
guest=(tools/rxe-run --kernel "$1" --hosts 0 --memory "$MEMORY" --timeout 900)
trap 'jobs -p | xargs -r kill 2> /dev/null; rm -r "$cable"' EXIT

# vhost_user 1|2: prints rxe-run's options for that end.
# Without KVM, QEMU 7.2 crashes if a vhost-user device has MSI-X vectors.
vhost_user() {
	printf -- '--qemu-arg=%s\n' \
		-object "memory-backend-memfd,id=ram,size=${MEMORY}M" -machine memory-backend=ram \
		-chardev "socket,id=cable,path=$cable/$1" \
		-netdev "vhost-user,id=nic,chardev=cable,queues=$RXE_NIC_QUEUES" \
		-device "virtio-net-pci,netdev=nic,mq=on,vectors=0,romfile=,mac=52:54:00:00:00:0$1"
}

if [ "$2" = multiqueue ]; then
	export RXE_NIC_QUEUES=4
	build/selftests/net/cable "$cable/1" "$cable/2" &
	wait_for 60 test -S "$cable/2" || exit
	mapfile -t client < <(vhost_user 1)
	mapfile -t server < <(vhost_user 2)
else
	client=(--cpus 1 --nic "$2,connect=$cable/socket")
	server=(--cpus 1 --nic "$2,listen=$cable/socket")
fi

"${guest[@]}" "${server[@]}" -- selftests/net/nic_guest.sh --server > "$cable/server.log" 2>&1 &
"${guest[@]}" "${client[@]}" -- selftests/net/nic_guest.sh "${3:-}"
status=$?
# A client that was cut short has not told the server to stop.
[ $status -le 1 ] || kill $!
wait $! || status=1
sed 's/^/# server: /' "$cable/server.log"
exit $status
