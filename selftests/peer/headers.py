# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Packets that must be dropped in silence, oddities that must not be, and what the driver sends."""
import pyverbs.enums as ibv

import protocol as p
from icrc import icrc_of
from local import counter
from peer import Peer
from tap import case, equal

UDP_PAYLOAD = 42


def bad_write(peer, opcode=p.WRITE_ONLY, **fields):
    return peer.frame(opcode, 0, peer.reth(4) + b'bad!', **fields)


def left_no_trace(peer):
    """The same PSN is still expected, and the first answer is the one to the good packet."""
    peer.write(0, b'good', 4)
    equal(peer.expect(p.ACKNOWLEDGE, 0).syndrome, p.ACK, 'syndrome')
    equal(peer.qp.load(8), b'\0\0\0\0good', 'memory')


@case('drops a bad ICRC', 'rx_bad_icrc', icrc=1)
@case('drops a foreign P_Key', 'rx_bad_pkey', pkey=0x8001)
@case('drops the invalid P_Key', 'rx_bad_pkey', pkey=0)
@case('drops an unknown transport version', 'rx_malformed', version=1)
@case('drops a packet for no QP', 'rx_no_qp', dqpn=0xabcdef)
@case('drops a packet for QP 0', 'rx_no_qp', dqpn=0)
@case('drops a UC packet at an RC QP', 'rx_wrong_transport', opcode=p.UC | p.WRITE_ONLY)
@case('drops a packet from another address', 'rx_wrong_peer', ip=dict(src='192.0.2.3'))
@case("drops a packet to another of the device's addresses", 'rx_wrong_peer',
      ip=dict(dst='192.0.2.11'))
def dropped_and_counted(reason, **fields):
    peer, before = Peer(), counter(reason)
    peer.send_frame(bad_write(peer, **fields))
    left_no_trace(peer)
    equal(counter(reason) - before, 1, reason)


@case('drops a UDP length beyond the packet', udp=dict(len=200))
@case('drops an IP length beyond the frame', ip=dict(len=200))
def dropped_by_ip_rules(**fields):
    peer = Peer()
    peer.send_frame(bad_write(peer, **fields))
    left_no_trace(peer)


@case('drops a packet with any one bit of its headers or payload flipped')
def flipped_bits():
    peer = Peer()
    good = bad_write(peer)
    uncovered = UDP_PAYLOAD + 4
    for bit in range(UDP_PAYLOAD * 8, len(good) * 8):
        frame = bytearray(good)
        frame[bit // 8] ^= 1 << bit % 8
        if bit // 8 != uncovered:
            peer.send_frame(frame)
    left_no_trace(peer)


@case('drops a packet cut off anywhere in its headers, even with a good ICRC')
def truncated():
    peer = Peer()
    for length in range(12 + p.RETH.size + 4):
        frame = bad_write(peer, ip=dict(len=28 + length), udp=dict(len=8 + length))
        frame = frame[:UDP_PAYLOAD + length]
        peer.send_frame(frame[:-4] + icrc_of(frame) if length >= 16 else frame)
    left_no_trace(peer)


@case('drops a packet with more padding than payload')
def padding_without_payload():
    peer = Peer()
    peer.qp.post_receive(8)
    peer.send(p.SEND_ONLY, 0, padcount=3)
    left_no_trace(peer)


@case('accepts MigReq set', migreq=1)
@case('accepts reserved bits set', resv6=0x3f, resv7=0x7f)
@case('accepts FECN and BECN set', fecn=1, becn=1)
@case("accepts a limited member's P_Key", pkey=0x7fff)
@case('accepts a good UDP checksum', udp=dict(chksum=None))
@case('accepts a wrong UDP checksum, since the ICRC decides', udp=dict(chksum=1))
@case('accepts any source port', udp=dict(sport=7))
@case('accepts any IP ID, TOS and TTL, without DF', ip=dict(id=0xbeef, tos=0xb8, ttl=1, flags=0))
@case('accepts padding that is not zero, and does not store it', pad=b'\xff')
def accepted(**fields):
    peer = Peer()
    peer.write(0, b'odd!!', **fields)
    peer.expect_ack(0)
    equal(peer.qp.load(8), b'odd!!\0\0\0', 'memory')


@case('accepts bytes behind the IP packet, as Ethernet pads short frames')
def ethernet_trailer():
    peer = Peer()
    peer.qp.post_receive(8)
    peer.send_frame(peer.frame(p.SEND_ONLY, 0) + b'\xff\xff')
    equal(peer.qp.completes().byte_len, 0, 'length')


@case('sends zeros as the padding of requests and READ responses')
def zeroed_padding():
    peer = Peer()
    peer.qp.store(b'\xff' * 256)
    for psn, length in enumerate([256, 253, 256, 254, 256, 255, 4, 1]):
        peer.qp.post(ibv.IBV_WR_SEND, length)
        equal(peer.expect(p.SEND_ONLY, psn).padding, bytes(-length % 4), 'padding')
        peer.send(p.READ, psn, peer.reth(length))
        equal(peer.expect(p.READ_ONLY, psn).padding, bytes(-length % 4), 'padding')


@case('sends the default P_Key, zero reserved bits, and the solicited bit only at the end')
def own_headers():
    peer = Peer()
    peer.qp.post(ibv.IBV_WR_SEND, 257, flags=ibv.IBV_SEND_SOLICITED)
    for psn, opcode in enumerate([p.SEND_FIRST, p.SEND_LAST]):
        bth = peer.expect(opcode, psn).bth
        equal((bth.pkey, bth.version, bth.fecn, bth.becn, bth.resv6, bth.resv7, bth.solicited),
              (0xffff, 0, 0, 0, 0, 0, psn), 'BTH')
