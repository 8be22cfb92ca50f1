# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fails unless every frame of the named captures has a true ICRC."""
import sys

from icrc import icrc_of
from scapy.utils import RawPcapReader

frames = [frame for name in sys.argv[1:] for frame, _ in RawPcapReader(name)]
assert len(frames) > 100, len(frames)
for frame in frames:
    assert frame[-4:] == icrc_of(frame), frame[:80].hex()
