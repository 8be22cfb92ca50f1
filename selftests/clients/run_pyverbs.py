#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run rdma-core's own test suite on one device, print TAP, and hold it to pyverbs.skips."""

import argparse
import fnmatch
import gzip
import importlib
import os
import random
import sys
import tempfile
import unittest
from pathlib import Path

SUITE = Path("/usr/share/doc/rdma-core/tests")
LIST = Path(__file__).with_name("pyverbs.skips")


def unpack(folder):
    """Debian compresses the larger files of the suite."""
    if not SUITE.is_dir():
        sys.exit(f"Bail out! {SUITE} is missing: install rdma-core with its documentation")
    (folder / "tests").mkdir()
    for source in SUITE.glob("*.py*"):
        text = gzip.decompress(source.read_bytes()) if source.suffix == ".gz" \
            else source.read_bytes()
        (folder / "tests" / source.name.removesuffix(".gz")).write_bytes(text)


def flatten(suite):
    for item in suite:
        if isinstance(item, unittest.TestSuite):
            yield from flatten(item)
        else:
            yield item


def load(folder, device, netdev):
    sys.path[:0] = [str(folder), str(folder / "tests")]
    sys.argv[1:] = ["--dev", device, "--gid", "1"]
    package = importlib.import_module("tests")
    package.parser.parse_args()
    base = importlib.import_module("tests.base").RDMATestCase

    # The suite looks for the netdev under the PCI device, and skips rdma_cm where there is none.
    def add_addresses(case, dev, port, index):
        case.args.append([dev, port, index, *case.get_ip_mac_address(netdev)])

    base._get_ip_mac = add_addresses
    return list(flatten(unittest.defaultTestLoader.loadTestsFromModule(package)))


def read_list():
    """Return {pattern: the feature that its tests need}."""
    return dict(line.split(None, 1) for line in LIST.read_text().splitlines()
                if line and not line.startswith("#"))


def run(case, seed):
    """Return the outcome and what the suite said about it."""
    random.seed(f"{seed} {case.id()}")
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    for _, trace in result.errors + result.failures:
        return "fail", trace
    for _, reason in result.skipped:
        return "skip", reason
    return "pass", ""


def report(number, name, good, directive="", detail=""):
    print(f"{'ok' if good else 'not ok'} {number} - {name}{directive}")
    if not good:
        for line in detail.splitlines():
            print(f"# {line}")
    sys.stdout.flush()
    return good


def judge(number, name, outcome, detail, feature):
    expected = "skip" if feature else "pass"
    if outcome != expected:
        return report(number, name, False, detail=f"{outcome}, not {expected}\n{detail}")
    return report(number, name, True, f" # SKIP needs {feature}" if feature else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device")
    parser.add_argument("netdev")
    parser.add_argument("only", nargs="?", default="*", help="a pattern of test names")
    arguments = parser.parse_args()
    listed = read_list()
    verdicts, used = [], set()
    with tempfile.TemporaryDirectory() as folder:
        unpack(Path(folder))
        cases = load(Path(folder), arguments.device, arguments.netdev)
        while cases:
            # A case holds its QPs and memory for as long as it is referred to.
            case = cases.pop(0)
            name = case.id().removeprefix("tests.")
            pattern = next((p for p in listed if fnmatch.fnmatchcase(name, p)), None)
            used.add(pattern)
            if fnmatch.fnmatchcase(name, arguments.only):
                outcome, detail = run(case, os.environ.get("RXE_SEED", "1"))
                verdicts.append(judge(len(verdicts) + 1, name, outcome, detail,
                                      listed.get(pattern)))
    unused = sorted(listed.keys() - used)
    verdicts.append(report(len(verdicts) + 1, f"every line of {LIST.name} names a test",
                           not unused, detail="\n".join(unused)))
    print(f"1..{len(verdicts)}")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
