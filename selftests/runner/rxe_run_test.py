#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What rxe-run promises. Cases share a guest's run where they can, since booting is slow."""

import functools
import json
import os
import pty
import random
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from cases import PATIENCE, TOP, main, run, wait_until

sys.path.append(str(TOP / "tools"))
from rxe_run import kernels, qemu, relay  # noqa: E402

RXE_RUN = TOP / "tools/rxe-run"
ARGUMENTS = ["two words", "", "it's", '"quoted"', "$HOME `id` *", "line\nbreak", "--hosts", "ü\\"]
PAYLOAD = random.Random(int(os.environ.get("RXE_SEED", 1))).randbytes(1 << 20) + b"\xfe"


def refused(message, *args, **how):
    result = run(RXE_RUN, *args, **how)
    assert result.returncode == 125 and message in result.stderr.decode(), result
    assert b"Traceback" not in result.stderr, result


def test_input_bad_numbers_are_refused(_):
    for option, value in [("hosts", "-1"), ("hosts", "33"), ("mtu", "x"), ("loss", "101%"),
                          ("delay", "nan"), ("timeout", "0"), ("cpus", "0"), ("memory", "1")]:
        refused(f"--{option}", f"--{option}={value}", "true")


def test_input_contradictions_are_refused(_):
    refused("--hosts 2", "--hosts=1", "--loss=1", "true")
    refused("one processor", "--icount", "--cpus=2", "true")
    refused("not allowed", "--stock", "--module=x", "true")


def test_input_a_bad_nic_is_refused(_):
    refused("MODEL,listen=SOCKET", "--nic=e1000", "true")


def test_input_an_unknown_kernel_lists_the_known(_):
    refused("there are 6.", "--kernel=2.6", "true")


def test_input_a_bad_module_is_refused(folder):
    refused("no such file", f"--module={folder}/absent.ko", "true")
    refused("not a kernel module", f"--module={RXE_RUN}", "true")


def test_input_a_module_for_another_kernel_is_refused(_):
    module = kernels.matching("6.1")[0].driver(stock=True)
    refused("was built for 6.1.", "--kernel=6.12", f"--module={module}", "true")


def test_input_the_root_folder_is_not_shared(_):
    refused("use another folder", "--stock", "true", cwd="/")


CRASHING_QEMU = r"""#!/bin/bash
echo >> boots
[[ $* =~ id=console,fd=([0-9]+) ]] && echo "$CRASH" >&"${BASH_REMATCH[1]}"
"""


def test_input_only_a_boot_that_the_emulator_broke_is_repeated(folder):
    (folder / "qemu-system-x86_64").write_text(CRASHING_QEMU)
    (folder / "qemu-system-x86_64").chmod(0o755)
    for crash, message, boots in [("Oops: int3: 0000 [#1]", "stale breakpoint", 3),
                                  ("Oops: 0002 [#1]", "did not start", 1)]:
        (folder / "boots").write_text("")
        refused(message, "--kernel=6.1", "true", cwd=folder,
                env={**os.environ, "PATH": f"{folder}:{os.defpath}", "CRASH": crash})
        assert (folder / "boots").read_text() == "\n" * boots


def test_input_kvm_needs_a_cpu_flag(_):
    assert qemu.has_hardware_virtualisation("flags\t\t: fpu vmx sse\n")
    assert qemu.has_hardware_virtualisation("flags\t\t: fpu svm\n")
    assert not qemu.has_hardware_virtualisation("model name: vmx\nflags\t: fpu svm_lock\n")


def test_input_the_end_mark_is_found_wherever_it_is_split(_):
    stream = b"data\xfe\xfemore\xfe" + relay.END_OF_STREAM
    for cut in range(len(stream)):
        first, held = relay.split_possible_end(stream[:cut])
        second, held = relay.split_possible_end(held + stream[cut:])
        assert (first + second, held) == (b"data\xfe\xfemore\xfe", relay.END_OF_STREAM), cut


EVERYDAY = r"""
printf '%s\0' "$@" > arguments
printf %s "$PROBE" > variable
id -u > user
rdma -j link > links
cat /sys/module/rdma_rxe/version > version
ls /sys/class/net > netdevs
ls -A /run /dev/shm > volatile
echo scratch > "$OUTSIDE/scratch"
/usr/bin/python3 -Sc 'import _socket as s, sys
print(s.socket(s.AF_UNIX).connect_ex(sys.argv[1]))' "$OUTSIDE/socket" > connected
ibv_rc_pingpong -g 1 -n 5 -c > /dev/null &
until ibv_rc_pingpong -g 1 -n 5 -c host1 > pingpong 2>&1; do kill -0 $! || break; done
sleep 1000 &
echo complaint > /dev/stderr
cat
exit 42
"""


@functools.cache
def everyday():
    """Runs a copy of rxe-run from outside the checkout, without root."""
    with tempfile.TemporaryDirectory(prefix="rxe run, test ") as name, \
            tempfile.NamedTemporaryFile(dir="/dev/shm") as volatile, \
            socket.socket(socket.AF_UNIX) as listener:
        outside, folder = Path(name), Path(name) / "work"
        folder.mkdir()
        folder.chmod(0o777)
        outside.chmod(0o755)
        listener.bind(f"{name}/socket")
        listener.listen()
        (outside / "socket").chmod(0o777)
        shutil.copy(RXE_RUN, outside)
        shutil.copytree(TOP / "tools/rxe_run", outside / "rxe_run")
        module = shutil.copy(kernels.matching("6.12")[0].driver(stock=False), outside)
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        result = run(outside / "rxe-run", "--module", module, "--", "sh", "-c", EVERYDAY, "sh",
                     *ARGUMENTS, cwd=folder, input=PAYLOAD, **user,
                     env={"HOME": name, "OUTSIDE": name, "PROBE": "a 'b'\nc"})
        return SimpleNamespace(
            result=result, files={path.name: path.read_text() for path in folder.iterdir()},
            owners={path.stat().st_uid for path in folder.iterdir()},
            user=user.get("user", os.geteuid()), volatile=Path(volatile.name).name,
            scratch_kept=(outside / "scratch").exists())


def test_everyday_the_exit_status_comes_back(_):
    assert everyday().result.returncode == 42, everyday().result.stderr


def test_everyday_binary_input_and_output_are_exact(_):
    assert everyday().result.stdout == PAYLOAD


def test_everyday_standard_error_is_kept_apart(_):
    assert everyday().result.stderr.startswith(b"complaint\n"), everyday().result.stderr


def test_everyday_arguments_pass_unchanged(_):
    assert everyday().files["arguments"].split("\0")[:-1] == ARGUMENTS


def test_everyday_the_environment_passes(_):
    assert everyday().files["variable"] == "a 'b'\nc"


def test_everyday_the_command_is_root_and_its_files_are_the_users(_):
    assert everyday().files["user"] == "0\n" and everyday().owners == {everyday().user}


def test_everyday_files_elsewhere_are_not_kept(_):
    assert not everyday().scratch_kept


def test_everyday_the_hosts_sockets_and_volatile_files_are_out_of_reach(_):
    assert int(everyday().files["connected"]) != 0
    assert everyday().volatile not in everyday().files["volatile"]


def test_everyday_there_is_no_way_out(_):
    assert set(everyday().files["netdevs"].split()) == {"lo", "port1", "veth1"}


def test_everyday_our_device_is_up_and_carries_traffic(_):
    links = json.loads(everyday().files["links"])
    assert [(link["ifname"], link["state"]) for link in links] == [("rxe0", "ACTIVE")]
    assert everyday().files["version"] == run(TOP / "tools/packaging/version", check=True,
                                              text=True, input="").stdout
    assert "5 iters" in everyday().files["pingpong"], everyday().files["pingpong"]


WRITE = r"""
ip netns exec host3 ib_write_bw -d rxe2 -x 1 -F -n 5 -s 8192 > /dev/null &
until ip netns exec host3 ss -ltn | grep -q 18515; do kill -0 $! || exit; done
ib_write_bw -d rxe0 -x 1 -F -n 5 -s 8192 192.0.2.3 > /dev/null || exit
"""


def captured(path):
    """Returns the time, frame length and BTH opcode of each RoCE v2 packet over IPv4."""
    data, offset, packets = path.read_bytes(), 24, []
    while offset < len(data):
        seconds, micros, length, _ = struct.unpack_from("=4I", data, offset)
        frame = data[offset + 16:offset + 16 + length]
        if frame[12:14] == b"\x08\x00" and frame[23] == 17 and frame[36:38] == b"\x12\xb7":
            packets.append((seconds + micros / 1e6, length, frame[42]))
        offset += 16 + length
    return packets


@functools.cache
def bridged(*options):
    with tempfile.TemporaryDirectory() as folder:
        result = run(RXE_RUN, "--kernel=6.12", "--hosts=3", "--mtu=1500", "--delay=20ms",
                     "--capture=wire.pcap", *options, "sh", "-c", WRITE, cwd=folder)
        assert result.returncode == 0 and b"rxectl" not in result.stderr, result
        return captured(Path(folder) / "wire.pcap")


def test_network_the_capture_has_each_packet_within_the_mtu(_):
    write_middles = [length for _, length, opcode in bridged() if opcode == 0x07]
    assert len(write_middles) >= 5 * 6 and set(write_middles) == {14 + 20 + 8 + 12 + 1024 + 4}


def test_network_the_delay_holds_packets_back(_):
    first_ack = next(time for time, _, opcode in bridged() if opcode == 0x11)
    assert first_ack - bridged()[0][0] >= 0.02


def test_network_the_kernels_driver_crosses_the_bridge_too(_):
    assert sum(opcode == 0x07 for _, _, opcode in bridged("--stock")) >= 5 * 6


# With neighbours known, the programs connect over a side link and only their RDMA is lost.
CUT_OFF = r"""
ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev veth1
ip -n host2 neighbour add 192.0.2.1 lladdr 02:00:00:00:00:01 dev veth2
ip link add side up type veth peer name side netns host2
ip address add 198.51.100.1/24 dev side
ip -n host2 address add 198.51.100.2/24 dev side
ip -n host2 link set side up
ip netns exec host2 ibv_rc_pingpong -d rxe1 -g 1 > /dev/null &
until ip netns exec host2 ss -ltn | grep -q 18515; do kill -0 $! || exit; done
ibv_rc_pingpong -d rxe0 -g 1 198.51.100.2
"""


@functools.cache
def cut_off():
    return run(RXE_RUN, "--kernel=6.1", "--loss=100", "sh", "-c", CUT_OFF)


def test_network_loss_drops_packets(_):
    assert cut_off().returncode == 1 and b"retry counter exceeded" in cut_off().stderr, cut_off()


def test_network_a_failure_is_explained(_):
    assert re.search(rb"^rxectl why: rxe0 .*did not acknowledge", cut_off().stderr, re.M), cut_off()


STALL = r"""
"$0" fault add rxe0 rnr
ibv_rc_pingpong -g 1 -e > /dev/null &
until ss -ltn | grep -q 18515; do kill -0 $! || exit; done
ibv_rc_pingpong -g 1 -e host1
"""


# The limit includes the boot, so it must be long.
def test_slow_a_time_limit_names_what_was_stalled(folder):
    result = run(RXE_RUN, "--kernel=6.12", "--timeout=120", "sh", "-c", STALL,
                 TOP / "build/tools/rxectl/rxectl", cwd=folder)
    assert result.returncode == 124, result
    assert re.search(rb"^rxectl why: .*waiting .* to post a receive", result.stderr, re.M), result


def start(folder, *options, script="echo kept > file; echo ready; exec sleep 1000"):
    """Returns rxe-run, once its command's first line has streamed out, and QEMU's process ID."""
    process = subprocess.Popen([RXE_RUN, "--kernel=6.12", "--hosts=0", *options, "sh", "-c",
                                script], cwd=folder, stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, start_new_session=True)
    assert process.stdout.readline() == b"ready\n"
    return process, int(run("pgrep", "-P", str(process.pid)).stdout)


def is_gone(pid):
    return run("ps", "-o", "state=", str(pid)).stdout.strip() in (b"", b"Z")


def test_ending_ctrl_c_keeps_files_and_leaves_no_qemu(folder):
    process, child = start(folder)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(PATIENCE) == 130 and is_gone(child)
    assert (folder / "file").read_text() == "kept\n"


def test_ending_sigkill_leaves_no_qemu(folder):
    process, child = start(folder)
    process.kill()
    process.wait()
    wait_until(lambda: is_gone(child))


def test_ending_a_closed_pipe_ends_the_guest(folder):
    process, child = start(folder, script="yes ready")
    process.stdout.close()
    assert process.wait(PATIENCE) == 128 + signal.SIGPIPE and is_gone(child)


def test_ending_the_time_limit_leaves_no_qemu(folder):
    result = run(RXE_RUN, "--kernel=6.12", "--timeout=2", "sleep", "1000", cwd=folder)
    assert result.returncode == 124 and b"stopped after 2 s" in result.stderr, result
    assert run("pgrep", "-f", folder.name.split(",")[1]).returncode == 1


def test_ending_a_panic_is_reported(folder):
    result = run(RXE_RUN, "--kernel=6.12", "--hosts=0", "sh", "-c", "echo c > /proc/sysrq-trigger",
                 cwd=folder)
    assert result.returncode == 125 and b"Kernel panic" in result.stderr, result


def test_shell_without_a_command_has_a_terminal_and_job_control(folder):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([RXE_RUN, "--kernel=6.12", "--hosts=0", f"--timeout={PATIENCE}"],
                               stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder,
                               env={**os.environ, "HOME": str(folder), "TERM": "dumb"})
    os.close(theirs)

    def expect(pattern):
        seen = b""
        while not re.search(pattern, seen):
            seen += os.read(ours, 4096)

    expect(rb"# $")
    os.write(ours, b"sh -c 'tty; exec sleep 1000'\n")
    expect(rb"/dev/pts/0")
    os.write(ours, b"\x03")
    expect(rb"# $")
    os.write(ours, b"exit 7\n")
    assert process.wait(PATIENCE) == 7


main(globals())
