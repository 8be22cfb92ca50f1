# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The parts of selftests/run."""

from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
