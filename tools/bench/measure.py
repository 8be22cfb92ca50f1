# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs one section of cases.sh on one driver, in a guest."""

import enum
import os
import subprocess
import sys
from pathlib import Path

OURS = "rxe-ng"
STOCK = ("rxe-6.1", "rxe-6.12")
SIW = "siw"
DRIVERS = {
    OURS: "--kernel 6.12",
    STOCK[0]: "--kernel 6.1 --stock",
    STOCK[1]: "--kernel 6.12 --stock",
    SIW: "--kernel 6.12 --stock",
}
YARDSTICK = Path("build/tools/bench/yardstick")

# Each case's numbers, by its name. A case that failed has none.
Figures = dict[str, list[int]]


class Failure(Exception):
    pass


class Machine(enum.Enum):
    INSTRUCTION_CLOCK = "--icount"
    TWO_CPUS = "--cpus 2"
    # With more, the guests' polling programs would crowd QEMU's own threads off two cores.
    TWO_GUESTS = "--cpus 1"


def command(section: str, machine: Machine, driver: str) -> list[str]:
    cases = ["tools/bench/cases.sh", section]
    if driver == SIW:
        built = subprocess.run(["tools/bench/build-siw", "6.12"], text=True, check=False,
                               stdout=subprocess.PIPE)
        if built.returncode:
            raise Failure("siw could not be built")
        cases.append(built.stdout.strip())
    if machine is Machine.TWO_GUESTS:
        each = f"{DRIVERS[driver]} {machine.value}"
        return ["selftests/clients/two-guests.sh", each, each, *cases]
    options = f"{DRIVERS[driver]} {machine.value} --hosts 0 --memory 4096 --timeout 3600"
    return ["tools/rxe-run", *options.split(), "--", *cases]


def measure(section: str, machine: Machine, driver: str, only: str) -> Figures:
    if not YARDSTICK.exists():
        raise Failure(f"{YARDSTICK} is not built: run 'make bench'")
    figures: Figures = {}
    with subprocess.Popen(command(section, machine, driver), text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE,
                          env={**os.environ, "RXE_BENCH_ONLY": only}) as guest:
        for line in guest.stdout or ():
            print(f"{driver}: {line}", end="", file=sys.stderr)
            name, *values = line.split()
            figures[name] = [] if values == ["failed"] else [int(value) for value in values]
    if guest.returncode:
        raise Failure(f"the guest for {section} on {driver} ended with status {guest.returncode}")
    return figures
