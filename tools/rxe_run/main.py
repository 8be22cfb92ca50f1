# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks the request, runs the guest and turns the outcome into an exit status."""

import contextlib
import signal
import sys
import termios
import time
import tty
from pathlib import Path
from typing import Iterator

from . import Failure, initramfs, kernels
from .options import Options, parse
from .session import Session, StaleBreakpoint

FAILED = 125
BOOT_RETRIES = 2


def shared_folders(options: Options) -> list[Path]:
    """Parents come first, so that no mount hides another."""
    folders = sorted({Path.cwd(), *(share.resolve() for share in options.shares)})
    for folder in folders:
        if not folder.is_dir():
            raise Failure(f"{folder} is not a folder")
        if str(folder) in ("/", "/dev", "/run") or folder.parts[1] in ("proc", "sys"):
            raise Failure(f"the guest needs {folder} for itself: use another folder")
    return folders


def check_programs(options: Options) -> None:
    kernels.program("rdma", "iproute2")
    if options.capture:
        kernels.program("tcpdump", "tcpdump")


@contextlib.contextmanager
def raw_terminal() -> Iterator[None]:
    """Leaves echo, line editing and Ctrl-C to the guest's terminal."""
    saved = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


def run(options: Options) -> int:
    shares = shared_folders(options)
    check_programs(options)
    kernel, driver = kernels.choose(options)
    image = initramfs.build(options, kernel, driver, shares)
    with raw_terminal() if initramfs.wants_terminal(options) else contextlib.nullcontext():
        began = time.monotonic()
        # A cable to another guest cannot be plugged in twice.
        for _ in range(0 if options.nics else BOOT_RETRIES):
            with contextlib.suppress(StaleBreakpoint):
                return Session(options, began).run(kernel, shares, image)
        return Session(options, began).run(kernel, shares, image)


def main() -> int:
    try:
        return run(parse())
    except (Failure, OSError) as error:
        print(f"rxe-run: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
