# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UD and UC, where a bad packet costs one message and nothing else."""
import pyverbs.enums as ibv

import protocol as p
from local import QKEY, counter, noise
from peer import Peer
from tap import case, equal, wait_for

GRH = 40
MTU = 256
GSI_QKEY = 0x80010000


def datagram(peer, data, qkey=QKEY, **fields):
    return peer.frame(p.UD_SEND, 0, p.DETH.pack(qkey, peer.qpn) + data, ackreq=0, **fields)


@case("UD: a receive has the sender's QP number and IPv4 header")
def grh_area():
    peer = Peer(qp_type=ibv.IBV_QPT_UD)
    peer.qp.post_receive(GRH + 8)
    frame = datagram(peer, b'hello', ip=dict(id=77, tos=0x20, ttl=9))
    peer.send_frame(frame)
    completion = peer.qp.completes()
    equal((completion.byte_len, completion.src_qp, completion.wc_flags & ibv.IBV_WC_GRH),
          (GRH + 5, peer.qpn, ibv.IBV_WC_GRH), '(length, source QP, flag)')
    equal(peer.qp.load(25, 20), frame[14:34] + b'hello', 'memory')


@case('UD: drops a wrong Q_Key', 'rx_bad_qkey', qkey=QKEY + 1)
@case('UD: drops a Q_Key that differs in the high bit', 'rx_bad_qkey', qkey=QKEY | 1 << 31)
@case('UD: drops a foreign P_Key', 'rx_bad_pkey', pkey=0x8001)
@case('UD: drops a bad ICRC', 'rx_bad_icrc', icrc=1)
def dropped_datagram(reason, **fields):
    peer, before = Peer(qp_type=ibv.IBV_QPT_UD), counter(reason)
    peer.qp.post_receive(GRH + 4)
    peer.send_frame(datagram(peer, b'bad!', **fields))
    peer.send_frame(datagram(peer, b'good'))
    peer.qp.completes()
    equal(peer.qp.load(4, GRH), b'good', 'memory')
    equal(counter(reason) - before, 1, reason)


@case('UD: an overlong datagram to QP1 is dropped and fails no receive')
def overlong_management_datagram():
    peer = Peer(qp_type=ibv.IBV_QPT_UD)
    dropped, failed = counter('rx_datagram_too_long'), counter('receive_too_short')
    peer.send_frame(datagram(peer, bytes(1024), GSI_QKEY, dqpn=1))
    wait_for('the drop', lambda: counter('rx_datagram_too_long') == dropped + 1)
    equal(counter('receive_too_short'), failed, 'failed receives')


@case("UD: sends the request's Q_Key", 0x4321, 0x4321)
@case("UD: sends the QP's Q_Key when the request's has the high bit", 0x80004321, QKEY)
def sent_qkey(requested, expected):
    peer = Peer(qp_type=ibv.IBV_QPT_UD)
    peer.qp.store(b'\xff' * 8)
    peer.qp.send_datagram(5, requested)
    packet = peer.expect(p.UD_SEND, 0)
    equal(packet.body + packet.padding,
          p.DETH.pack(expected, peer.qp.qpn) + b'\xff' * 5 + bytes(3), 'DETH and payload')


@case('UC: a lost MIDDLE costs one message', (p.SEND_FIRST, 0), (p.SEND_LAST, 2))
@case('UC: a lost FIRST costs one message', (p.SEND_MIDDLE, 1), (p.SEND_LAST, 2))
@case('UC: a lost LAST costs one message', (p.SEND_FIRST, 0), (p.SEND_MIDDLE, 1))
def lost_packet(*arrivals):
    peer, data = Peer(qp_type=ibv.IBV_QPT_UC), noise(MTU + 3)
    peer.qp.post_receive(4 * MTU)
    for opcode, psn in arrivals:
        peer.send(p.UC | opcode, psn, noise(MTU))
    peer.send(p.UC | p.SEND_FIRST, 3, data[:MTU])
    peer.send(p.UC | p.SEND_LAST, 4, data[MTU:])
    equal(peer.qp.completes().byte_len, len(data), 'length')
    equal(peer.qp.load(len(data)), data, 'memory')
    peer.qp.post(ibv.IBV_WR_SEND, 4)
    peer.expect(p.UC | p.SEND_ONLY, 0)
