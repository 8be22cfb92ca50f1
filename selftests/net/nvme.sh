#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# A kernel client, NVMe over Fabrics, across changes of the netdev.
. selftests/net/common.sh

TARGET=/sys/kernel/config/nvmet
SUBSYSTEM=$TARGET/subsystems/flap
PORT=$TARGET/ports/1

start_target() {
	modprobe -a nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	truncate -s 4M /dev/shm/disk
	mkdir $SUBSYSTEM $SUBSYSTEM/namespaces/1 $PORT
	echo 1 > $SUBSYSTEM/attr_allow_any_host
	echo -n /dev/shm/disk > $SUBSYSTEM/namespaces/1/device_path
	echo 1 > $SUBSYSTEM/namespaces/1/buffered_io
	echo 1 > $SUBSYSTEM/namespaces/1/enable
	echo rdma > $PORT/addr_trtype
	echo ipv4 > $PORT/addr_adrfam
	echo 192.0.2.2 > $PORT/addr_traddr
	echo 4420 > $PORT/addr_trsvcid
	ln -s $SUBSYSTEM $PORT/subsystems/
}

stop_nvme() {
	local controller

	for controller in /sys/class/nvme/*/delete_controller; do
		absent "$controller" || echo 1 > "$controller"
	done
	rm -f $PORT/subsystems/flap /dev/shm/disk
	rmdir $PORT $SUBSYSTEM/namespaces/1 $SUBSYSTEM
}

# With no reconnection allowed, any error that NVMe notices ends the disk.
with_disk() {
	local target=transport=rdma,traddr=192.0.2.2,trsvcid=4420,host_traddr=192.0.2.1,nqn=flap

	topo_wire 9000
	setting rxe0 direct off
	setting rxe1 direct off
	start_target
	trap stop_nvme EXIT
	echo $target,nr_io_queues=1,queue_size=16,ctrl_loss_tmo=0 > /dev/nvme-fabrics
	wait_for $PATIENCE compgen -G '/dev/nvme?n1'
	disk=$(compgen -G '/dev/nvme?n1')
	"$@"
}

# write_through BREAK MEND: a write that starts while the path is broken.
write_through() {
	local resent

	head -c 256K /dev/urandom > /dev/shm/data
	resent=$(resends)
	$1
	dd if=/dev/shm/data of="$disk" bs=64K oflag=direct status=none &
	wait_for $PATIENCE resends_exceed "$resent"
	$2
	wait $!
	dd if="$disk" bs=64K count=4 iflag=direct status=none | cmp - /dev/shm/data
	must "$(cat /sys/class/nvme/*/state)" = live
	traffic --cm rxe0/192.0.2.1 rxe1/192.0.2.2
}

resends() {
	echo $(($(counter rxe0 retransmits) + $(counter rxe0 tail_probes) +
		$(counter rxe1 retransmits) + $(counter rxe1 tail_probes)))
}

resends_exceed() {
	[ "$(resends)" -gt "$1" ]
}

link_down() {
	ip link set va down
}

# Going down took topo_wire's route and neighbour with it.
link_up() {
	ips "" "link set va up; route add 192.0.2.2 dev va table 10" \
		"; neighbour replace 192.0.2.2 lladdr $(< /sys/class/net/vb/address) dev va"
}

check "NVMe does not notice a link flap" with_disk write_through link_down link_up
check "NVMe does not notice an MTU dip" \
	with_disk write_through "ip link set va mtu 1500" "ip link set va mtu 9000"
check "rdma link delete does not wait for the NVMe host" with_disk promptly rdma link delete rxe0
check "rdma link delete does not wait for the NVMe target" with_disk promptly rdma link delete rxe1
check "ip link delete does not wait for NVMe" with_disk promptly ip link delete va
tap_end
