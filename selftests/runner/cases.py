# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs a module's test_ functions and prints TAP."""

import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
PATIENCE = 900


def run(*command, **how):
    how.setdefault("input", b"")
    return subprocess.run(command, capture_output=True, timeout=PATIENCE, **how)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)


def main(namespace):
    """Each case gets an empty folder. Arguments choose the cases whose names start so."""
    prefixes = tuple(f"test_{prefix}" for prefix in sys.argv[1:] or [""])
    cases = [case for name, case in namespace.items() if name.startswith(prefixes)]
    print(f"1..{len(cases)}")
    for number, case in enumerate(cases, 1):
        verdict = "ok"
        try:
            with tempfile.TemporaryDirectory(prefix="rxe run, test ") as folder:
                case(Path(folder))
        except Exception:
            verdict = "not ok"
            for line in traceback.format_exc().splitlines():
                print(f"# {line}")
        name = case.__name__.removeprefix("test_").replace("_", " ")
        print(f"{verdict} {number} - {name}", flush=True)
