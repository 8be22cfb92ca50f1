# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# The kernel's storage protocols, each served from a RAM disk and attached again over RDMA.
# shellcheck disable=SC2154 # sides.sh sets the sides

shopt -s extglob

MIB=$((${RXE_SLOW:-0} ? 2 : 8))
seed=${RXE_SEED:-1}
DISK_MIB=64
CONFIGFS=/sys/kernel/config
NVME_NAME=nqn.2014-08.org.example:rxe
NVME_SUBSYSTEM=$CONFIGFS/nvmet/subsystems/$NVME_NAME
NVME_PORT=$CONFIGFS/nvmet/ports/1
SRP_BACKSTORE=$CONFIGFS/target/core/iblock_0/disk
SRP_PORT=5555
NFS_PORT=20049
NFS_EXPORT=/run/nfs-export
NFS_MOUNT=/run/nfs-mount

prepare_ram_disk() {
	modprobe brd rd_nr=1 rd_size=$((DISK_MIB * 1024)) && modprobe configfs || return
	mountpoint -q $CONFIGFS || mount -t configfs none $CONFIGFS
}

# find_disk GLOB: sets disk to the block device that GLOB matches in sysfs.
find_disk() {
	local path

	path=$(compgen -G "$1") && disk=/dev/${path##*/} && [ -b "$disk" ]
}

find_nvme_disk() {
	local name

	name=$(grep -lsx $NVME_NAME /sys/block/nvme+([0-9])n1/device/subsysnqn) &&
		find_disk "${name%/device/*}"
}

# nvme_attach [DISK]: serves DISK with its protection information, or else the RAM disk.
nvme_attach() {
	prepare_ram_disk && modprobe -a nvmet-rdma nvme-rdma &&
		mkdir $NVME_SUBSYSTEM $NVME_SUBSYSTEM/namespaces/1 $NVME_PORT &&
		echo 1 >$NVME_SUBSYSTEM/attr_allow_any_host &&
		echo $# | tee $NVME_SUBSYSTEM/attr_pi_enable >$NVME_PORT/param_pi_enable &&
		echo -n "${1:-/dev/ram0}" >$NVME_SUBSYSTEM/namespaces/1/device_path &&
		echo 1 >$NVME_SUBSYSTEM/namespaces/1/enable &&
		echo rdma >$NVME_PORT/addr_trtype &&
		echo ipv4 >$NVME_PORT/addr_adrfam &&
		echo "$server_addr" >$NVME_PORT/addr_traddr &&
		echo 4420 >$NVME_PORT/addr_trsvcid &&
		ln -s $NVME_SUBSYSTEM $NVME_PORT/subsystems/ &&
		nvme connect -t rdma -n $NVME_NAME -a "$server_addr" -s 4420 -w "$client_addr" \
			--keep-alive-tmo 120 --reconnect-delay 1 &&
		wait_for "$PROGRAM_SECONDS" find_nvme_disk
}

nvme_detach() {
	nvme disconnect -n $NVME_NAME >/dev/null &&
		rm $NVME_PORT/subsystems/$NVME_NAME &&
		rmdir $NVME_PORT $NVME_SUBSYSTEM/namespaces/1 $NVME_SUBSYSTEM
}

# The target names a port by its first GID's low half, and a session by the address that it came to.
srp_names() {
	local gid

	gid=$(<"/sys/class/infiniband/$server_dev/ports/1/gids/0")
	srp_group=$CONFIGFS/target/srpt/${gid:20}/tpgt_1
	srp_acl=$srp_group/acls/$server_addr
}

srp_attach() {
	local guid

	srp_names
	prepare_ram_disk && modprobe -a target_core_iblock ib_srpt ib_srp sd_mod &&
		mkdir -p $SRP_BACKSTORE &&
		echo udev_path=/dev/ram0 >$SRP_BACKSTORE/control &&
		echo 1 >$SRP_BACKSTORE/enable &&
		mkdir -p "$srp_group/lun/lun_0" &&
		ln -s $SRP_BACKSTORE "$srp_group/lun/lun_0/disk" &&
		mkdir -p "$srp_acl/lun_0" &&
		ln -s "$srp_group/lun/lun_0" "$srp_acl/lun_0/disk" &&
		echo $SRP_PORT >$CONFIGFS/target/srpt/discovery_auth/rdma_cm_port &&
		echo 1 >"$srp_group/enable" || return
	guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
	echo "id_ext=${guid#0x},ioc_guid=${guid#0x},src=$client_addr,dest=$server_addr:$SRP_PORT" \
		>"/sys/class/infiniband_srp/srp-$client_dev-1/add_target" &&
		wait_for "$PROGRAM_SECONDS" find_disk '/sys/block/sd?'
}

srp_is_gone() {
	! compgen -G '/sys/class/srp_remote_ports/*' >/dev/null
}

srp_detach() {
	echo 1 | tee /sys/class/srp_remote_ports/*/delete >/dev/null &&
		wait_for "$PROGRAM_SECONDS" srp_is_gone &&
		echo 0 >"$srp_group/enable" &&
		echo 0 >$CONFIGFS/target/srpt/discovery_auth/rdma_cm_port &&
		rm "$srp_acl/lun_0/disk" && rmdir "$srp_acl/lun_0" "$srp_acl" &&
		rm "$srp_group/lun/lun_0/disk" &&
		rmdir "$srp_group/lun/lun_0" "$srp_group" "${srp_group%/*}" $SRP_BACKSTORE
}

# Version 4 alone needs no rpcbind. A new server has no clients to wait for, so its grace is ended.
nfs_attach() {
	modprobe -a nfsd rpcrdma nfsv4 && mkdir -p $NFS_EXPORT $NFS_MOUNT &&
		mount -t tmpfs none $NFS_EXPORT && mount -t nfsd none /proc/fs/nfsd &&
		exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "*:$NFS_EXPORT" ||
		return
	rpc.mountd --foreground --no-nfs-version 3 --no-tcp --no-udp 2>/dev/null &
	mountd=$!
	echo '-3 +4' >/proc/fs/nfsd/versions &&
		echo "rdma $NFS_PORT" >/proc/fs/nfsd/portlist &&
		echo 2 >/proc/fs/nfsd/threads &&
		echo Y >/proc/fs/nfsd/v4_end_grace &&
		run_at here mount -t nfs -o "vers=4,proto=rdma,port=$NFS_PORT" "$server_addr:/" $NFS_MOUNT
}

nfs_detach() {
	umount $NFS_MOUNT && echo 0 >/proc/fs/nfsd/threads && exportfs -au && kill "$mountd" || return
	wait "$mountd"
	umount /proc/fs/nfsd $NFS_EXPORT
}

# fio_verified FILE [OPTION]...: writes blocks of mixed sizes in random order and reads them back.
fio_verified() {
	seed=$((seed + 1))
	run_at here fio --name=verify --filename="$1" --size=${MIB}m --rw=randwrite \
		--bsrange=512-256k --direct=1 --ioengine=libaio --iodepth=16 --randseed=$seed \
		--verify=crc32c --verify_fatal=1 --verify_state_save=0 "${@:2}" >"$logs/fio" 2>&1 &&
		grep -q '^ *READ: ' "$logs/fio" && return
	cat "$logs/fio"
	return 1
}
