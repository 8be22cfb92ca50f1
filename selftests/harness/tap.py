# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Judges a test's output."""

import re
from dataclasses import dataclass, field


@dataclass
class Result:
    passed: int = 0
    skipped: int = 0
    failures: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.passed} passed, {len(self.failures)} failed, {self.skipped} skipped"


def judge(lines: list[str], status: int | None) -> Result:
    """Indented (nested) results are left to their parent. status is None if it never ended."""
    result = Result()
    plans, cases, previous = [], 0, 0
    for index, line in enumerate(lines):
        if plan := re.match(r"1\.\.([0-9]+)\s*(#|$)", line):
            plans.append(int(plan[1]))
            result.skipped += plans[-1] == 0 and "skip" in line.lower()
        elif line.startswith("Bail out!"):
            result.failures.append(line)
        elif re.match(r"(not )?ok( |$)", line):
            if line.startswith("not"):
                result.failures.append(line)
                result.details += lines[previous:index + 1][-15:]
            elif re.search(r"\s#\s*skip", line, re.IGNORECASE):
                result.skipped += 1
            else:
                result.passed += 1
            cases, previous = cases + 1, index + 1

    if status is None:
        result.details += lines[previous:][-30:]
        return result
    if plans != [cases] or not (cases or result.skipped):
        result.failures.append(f"ran {cases} cases, planned {plans or 'none'}")
    elif status and not result.failures:
        result.failures.append(f"exit status {status}")
    else:
        return result
    result.details += lines[previous:][-30:]
    return result
