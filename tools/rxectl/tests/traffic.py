# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Made-up RoCE traffic between two hosts, and capture files of it."""
import struct

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP

A, B = '192.0.2.1', '192.0.2.2'
ETHERNET, RAW, COOKED, COOKED2 = 1, 101, 113, 276
SEND, WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST, READ = 4, 6, 7, 8, 12
DATA_FIRST, DATA_MIDDLE, DATA_LAST, ACK = 13, 14, 15, 17
SEQUENCE_NAK, ACCESS_NAK, RNR_NAK = 0x60, 0x62, 0x20


def packet(opcode, psn, body=b'', src=A, dst=B, qp=18, port=50000, tos=0):
    return bytes(IP(src=src, dst=dst, tos=tos) / UDP(sport=port, dport=4791, chksum=0) /
                 BTH(opcode=opcode, dqpn=qp, psn=psn % 2**24) / body)


def reply(opcode, psn, body, **fields):
    return packet(opcode, psn, body, **{'src': B, 'dst': A, 'qp': 17} | fields)


def send(psn, **fields):
    return packet(SEND, psn, bytes(64), **fields)


def ack(psn, syndrome=0x1f, **fields):
    return reply(ACK, psn, bytes([syndrome, 0, 0, 1]), **fields)


def reth(length):
    return struct.pack('>QII', 0x1000, 0x2a1, length)


def write(psn, count, mtu=1024):
    return ([packet(WRITE_FIRST, psn, reth(count * mtu) + bytes(mtu))] +
            [packet(WRITE_MIDDLE, psn + i, bytes(mtu)) for i in range(1, count - 1)] +
            [packet(WRITE_LAST, psn + count - 1, bytes(mtu))])


def read(psn, length):
    return packet(READ, psn, reth(length))


def read_data(psn, count):
    return ([reply(DATA_FIRST, psn, bytes(4 + 1024))] +
            [reply(DATA_MIDDLE, psn + i, bytes(1024)) for i in range(1, count - 1)] +
            [reply(DATA_LAST, psn + count - 1, bytes(4 + 1024))])


def train(packets):
    return bytes(IP(src=A, dst=B) / UDP(sport=50000, dport=4791) /
                 b''.join(one[28:] for one in packets))


def ethernet(ip, tags=b''):
    return bytes(12) + tags + (b'\x08\x00' if ip[0] >> 4 == 4 else b'\x86\xdd') + ip


def cooked(ip, outgoing=False):
    return struct.pack('>HHH8xH', 4 * outgoing, 1, 6, 0x800) + ip


def cooked2(ip, outgoing=False):
    return struct.pack('>H2xIHBB8x', 0x800, 2 + outgoing, 1, 4 * outgoing, 6) + ip


def pcap(frames, link=RAW, snap=65535):
    """Frames follow each other by 10 us. A number among them adds that many more."""
    data, now = struct.pack('<IHHiIII', 0xa1b2c3d4, 2, 4, 0, 0, snap, link), 0
    for frame in frames:
        if isinstance(frame, int):
            now += frame
            continue
        data += struct.pack('<IIII', 1700000000 + now // 10**6, now % 10**6,
                            len(frame[:snap]), len(frame)) + frame[:snap]
        now += 10
    return data
