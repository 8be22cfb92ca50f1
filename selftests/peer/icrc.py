# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The ICRC of a raw frame: for IPv6 and RoCE v1, which scapy lacks, and where it is too slow."""
import zlib

# Ethertype: the offsets from the network header of the bytes that count as all ones.
_VARIANT_BYTES = {
    0x0800: (1, 8, 10, 11, 26, 27, 32),
    0x86dd: (1, 2, 3, 7, 46, 47, 52),
    0x8915: (1, 2, 3, 7, 44),
}


def icrc_of(frame):
    """The four bytes that an untagged Ethernet frame should end with."""
    ethertype = int.from_bytes(frame[12:14], 'big')
    packet = bytearray(frame[14:-4])
    for offset in _VARIANT_BYTES[ethertype]:
        packet[offset] = 0xff
    if ethertype != 0x0800:
        packet[0] |= 0x0f
    return zlib.crc32(b'\xff' * 8 + packet).to_bytes(4, 'little')
