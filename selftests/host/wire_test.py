# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver's parser, builder and ICRC against scapy and against real adapters."""
import ipaddress
import json
import os
import random
import subprocess
import sys

from scapy.contrib.roce import AETH, BTH, GRH, cnp
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether

import adapters
from icrc import icrc_of
from tap import case, equal, run

V1, IPV6, IPV4 = range(3)
ETHERTYPES = {V1: 0x8915, IPV6: 0x86dd, IPV4: 0x0800}
dice = random.Random(int(os.environ.get('RXE_SEED', '1'), 0))

# Scapy has no layers for these. Each is its fields and their bits; None is reserved.
RETH = (('addr', 64), ('rkey', 32), ('dma_length', 32))
DETH = (('qkey', 32), (None, 8), ('source_qpn', 24))
ATOMIC = (('addr', 64), ('rkey', 32), ('swap_add', 64), ('compare', 64))
ANSWER = ((None, 1), ('syndrome', 7), ('msn', 24))
FETH = ((None, 26), ('flush_level', 2), ('flush_type', 4))
IMM, IETH, ORIGINAL = (('imm', 32),), (('invalidate_key', 32),), (('original', 64),)
NEWER = {0x16: IETH, 0x17: IETH, 0x1c: FETH + RETH, 0x1d: RETH}


def layout_of(name):
    """The headers behind the BTH, going by scapy's name for the opcode."""
    parts = (
        (DETH, name.startswith('UD')),
        (RETH, 'WRITE_FIRST' in name or 'WRITE_ONLY' in name or 'READ_REQUEST' in name),
        (ATOMIC, 'SWAP' in name or 'FETCH' in name),
        (ANSWER, 'ACKNOWLEDGE' in name or 'RESPONSE' in name and 'MIDDLE' not in name),
        (ORIGINAL, 'ATOMIC_ACK' in name),
        (IMM, 'IMMEDIATE' in name))
    return sum((part for part, present in parts if present), ())


LAYOUTS = NEWER | {code: layout_of(name) for code, name in BTH.opcode.i2s.items()
                   if name[:3] in ('RC_', 'UC_', 'UD_')}


def rewrite(network, packets):
    lines = ''.join(f'{network} {packet.hex()}\n' for packet in packets)
    output = subprocess.check_output('build/selftests/host/rewrite', input=lines, text=True)
    results = [json.loads(line) for line in output.splitlines()]
    equal(len(results), len(packets), 'results')
    return results


def random_transport(opcode):
    fields = {'opcode': opcode, 'length': dice.choice((0, 1024, 4096, dice.randrange(300)))}
    for name, bits in dict(solicited=1, ack_request=1, qpn=24, psn=24, pkey=16).items():
        fields[name] = dice.getrandbits(bits)
    word = size = 0
    for name, bits in LAYOUTS[opcode]:
        word, size = word << bits, size + bits
        if name:
            fields[name] = dice.getrandbits(bits)
            word |= fields[name]
    pad = -fields['length'] % 4
    bth = BTH(opcode=opcode, solicited=fields['solicited'], migreq=1, padcount=pad,
              pkey=fields['pkey'], dqpn=fields['qpn'], ackreq=fields['ack_request'],
              psn=fields['psn'])
    body = word.to_bytes(size // 8, 'big') + dice.randbytes(fields['length']) + bytes(pad)
    return bth / body, fields


def wrap(network, transport):
    """Scapy computes the ICRC over IPv4 only."""
    prefix = bytes(10) + b'\xff\xff' if network == IPV4 else b''
    source, target = (dice.randbytes(16 - len(prefix)) for _ in range(2))
    tclass, hops = dice.getrandbits(8), dice.getrandbits(8)
    flow = dice.getrandbits(20) * (network != IPV4)
    port = dice.getrandbits(16) * (network != V1)
    fields = {'saddr': (prefix + source).hex(), 'daddr': (prefix + target).hex(), 'hop_limit': hops,
              'traffic_class': tclass, 'flow_label': flow, 'source_port': port}
    ends = {'src': str(ipaddress.ip_address(source)), 'dst': str(ipaddress.ip_address(target))}
    udp = UDP(sport=port, dport=4791, chksum=0)
    if network == IPV4:
        ip = IP(**ends, tos=tclass, ttl=hops, id=dice.getrandbits(16), flags='DF')
        return bytes(ip / udp / transport), fields

    transport.icrc = 0
    if network == IPV6:
        packet = bytes(IPv6(**ends, tc=tclass, fl=flow, hlim=hops) / udp / transport)
    else:
        packet = bytes(GRH(tclass=tclass, flowlabel=flow, paylen=len(transport), nexthdr=0x1b,
                           hoplmt=hops, sgid=int.from_bytes(source, 'big'),
                           dgid=int.from_bytes(target, 'big')) / transport)
    return packet[:-4] + icrc_of(ETHERTYPES[network].to_bytes(14, 'big') + packet), fields


def as_built(network, packet):
    """The IP layer fills in the checksum later."""
    return (packet[:10] + bytes(2) + packet[12:] if network == IPV4 else packet).hex()


@case('IPv4: every opcode parses and builds as in scapy', IPV4)
@case('IPv6: every opcode parses and builds as in scapy', IPV6)
@case('RoCE v1: every opcode parses and builds as in scapy', V1)
def agrees_with_scapy(network):
    samples = []
    for opcode in [*LAYOUTS] * 5:
        transport, fields = random_transport(opcode)
        packet, envelope = wrap(network, transport)
        grh = bytes(20) + packet[:20] if network == IPV4 else packet[:40]
        samples.append((packet, fields | envelope | {'verdict': 'good', 'grh': grh.hex(),
                                                     'rebuilt': as_built(network, packet)}))
    for (_, expected), got in zip(samples, rewrite(network, [packet for packet, _ in samples])):
        for name, value in expected.items():
            equal(got.get(name), value, f'{name} of opcode {expected["opcode"]:#x}')


@case("a congestion notification is built as scapy's")
def notification():
    packet, _ = wrap(IPV4, cnp(0x123456))
    equal(rewrite(IPV4, [packet])[0]['rebuilt'], as_built(IPV4, packet), 'packet')


@case('IPv4: the ICRC covers all but the variant bits', IPV4, {1, 8, 10, 11, 26, 27, 32}, 0)
@case('IPv6: the ICRC covers all but the variant bits', IPV6, {1, 2, 3, 7, 46, 47, 52}, 4)
@case('RoCE v1: the ICRC covers all but the variant bits', V1, {1, 2, 3, 7, 44}, 4)
def variant_bits(network, whole_bytes, bits_of_first_byte):
    packet, _ = wrap(network, BTH(opcode=4) / dice.randbytes(24))
    number, bits = int.from_bytes(packet, 'little'), range(8 * len(packet))
    results = rewrite(network, [(number ^ 1 << bit).to_bytes(len(packet), 'little')
                                for bit in bits])
    accepted = {bit for bit in bits if results[bit]['verdict'] == 'good'}
    variant = {bit for bit in bits if bit // 8 in whole_bytes or bit < bits_of_first_byte}
    # The IPv4 length is the IP layer's to check; the driver derives it from the UDP length.
    outer_length = set(range(16, 32) if network == IPV4 else range(32, 48) if network == IPV6
                       else ())
    equal(sorted(accepted - outer_length), sorted(variant), 'bits that may change')


@case('real adapters: RoCE v2 frames parse as in scapy and their ICRCs are right', IPV4, IP)
@case('real adapters: RoCE v1 frames parse as in scapy and their ICRCs are right', V1, GRH)
def real_frames(network, layer):
    frames = [frame for _, frame in adapters.frames() if layer in Ether(frame)]
    assert frames
    for frame in frames:
        packet, bth = frame[-len(Ether(frame)[layer]):], Ether(frame)[BTH]
        got, = rewrite(network, [packet])
        equal([got[name] for name in ('verdict', 'opcode', 'qpn', 'psn', 'pkey', 'ack_request')],
              ['good', bth.opcode, bth.dqpn, bth.psn, bth.pkey, bth.ackreq], 'fields')
        if AETH in bth:
            equal((got['syndrome'], got['msn']), (bth[AETH].syndrome, bth[AETH].msn), 'AETH')
        equal(got['rebuilt'], as_built(network, packet), 'rebuilt packet')


sys.exit(run(*sys.argv[1:]))
