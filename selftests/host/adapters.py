# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Frames captured from real adapters. They are kept beside the checkout, if at all."""
from pathlib import Path

from tap import Skip

FRAMES = Path(__file__).resolve().parents[3] / 'shared' / 'frames.txt'


def frames():
    """Returns (description, Ethernet frame) pairs. Each line of hex follows its comment."""
    if not FRAMES.exists():
        raise Skip('no file of adapter frames')
    lines = FRAMES.read_text().splitlines()
    found = [(comment, bytes.fromhex(line)) for comment, line in zip(lines, lines[1:])
             if line and not line.startswith('#')]
    assert found, f'{FRAMES} holds no frame'
    return found
