#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Send numbered UC or UD messages to a server over a lossy link.

Those that arrive must be whole and in order, and most must arrive. The ready-made programs
cannot show this, since they wait for ever for a lost message.
"""

import argparse
import json
import random
import socket
import sys
import time

import pyverbs.enums as verbs
from pyverbs.addr import AH, GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

MESSAGES = 600
BURST = 20
# At 1% loss and four packets a message, 24 are lost on average, give or take 5.
MOST_LOST = 90
GID_INDEX = 1
QKEY = 0x1234
PORT = 7001


def message(number, size):
    return number.to_bytes(4, "big") + random.Random(number).randbytes(size - 4)


class End:
    def __init__(self, kind, size):
        self.size = size
        self.datagrams = kind == "ud"
        self.grh = 40 if self.datagrams else 0
        self.slot = self.grh + size
        self.context = Context(name="rxe0")
        self.pd = PD(self.context)
        self.cq = CQ(self.context, MESSAGES)
        self.mr = MR(self.pd, MESSAGES * self.slot, verbs.IBV_ACCESS_LOCAL_WRITE)
        self.qp = QP(self.pd, QPInitAttr(
            qp_type=verbs.IBV_QPT_UD if self.datagrams else verbs.IBV_QPT_UC, scq=self.cq,
            rcq=self.cq, cap=QPCap(max_send_wr=MESSAGES, max_recv_wr=MESSAGES)))

    def connect(self, peer):
        print(json.dumps([self.context.query_gid(1, GID_INDEX).gid, self.qp.qp_num]),
              file=peer, flush=True)
        gid, self.peer_qp = json.loads(peer.readline())
        route = GlobalRoute(dgid=GID(gid), sgid_index=GID_INDEX, hop_limit=64)
        attributes = QPAttr(port_num=1, path_mtu=verbs.IBV_MTU_1024)
        attributes.ah_attr = AHAttr(is_global=1, gr=route, port_num=1)
        attributes.dest_qp_num = self.peer_qp
        attributes.qkey = QKEY
        self.ah = AH(self.pd, attr=AHAttr(is_global=1, gr=route, port_num=1))
        self.qp.to_rts(attributes)

    def completions(self):
        found = self.cq.poll(MESSAGES)[1]
        for completion in found:
            if completion.status != verbs.IBV_WC_SUCCESS:
                sys.exit(f"a completion has status {completion.status}")
        return found

    def post_receives(self):
        for index in range(MESSAGES):
            room = SGE(self.mr.buf + index * self.slot, self.slot, self.mr.lkey)
            self.qp.post_recv(RecvWR(wr_id=index, num_sge=1, sg=[room]))

    def send_burst(self, first):
        for number in range(first, first + BURST):
            self.mr.write(message(number, self.size), self.size, number * self.slot)
            request = SendWR(num_sge=1,
                             sg=[SGE(self.mr.buf + number * self.slot, self.size, self.mr.lkey)])
            if self.datagrams:
                request.set_wr_ud(self.ah, self.peer_qp, QKEY)
            self.qp.post_send(request)
        pending = BURST
        while pending:
            pending -= len(self.completions())

    def numbers_received(self):
        for completion in self.completions():
            data = self.mr.read(self.size, completion.wr_id * self.slot + self.grh)
            number = int.from_bytes(data[:4], "big")
            if completion.byte_len != self.slot or data != message(number, self.size):
                sys.exit(f"message {number} is not what was sent")
            yield number


def serve(end):
    with socket.create_server(("", PORT)) as listener:
        peer = listener.accept()[0].makefile("rw")
    end.connect(peer)
    end.post_receives()
    for _ in range(0, MESSAGES, BURST):
        print("ready", file=peer, flush=True)
        peer.readline()
    numbers = list(end.numbers_received())
    deadline = time.monotonic() + 30
    while len(numbers) < MESSAGES - MOST_LOST and time.monotonic() < deadline:
        time.sleep(0.1)
        numbers += end.numbers_received()
    if numbers != sorted(set(numbers)) or len(numbers) < MESSAGES - MOST_LOST:
        sys.exit(f"too few, repeated or out of order: {numbers}")
    print(f"received {len(numbers)} of {MESSAGES}", file=peer, flush=True)


def send(end, server):
    peer = socket.create_connection((server, PORT)).makefile("rw")
    end.connect(peer)
    for first in range(0, MESSAGES, BURST):
        peer.readline()
        end.send_burst(first)
        print("sent", file=peer, flush=True)
    print(peer.readline(), end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["uc", "ud"])
    parser.add_argument("size", type=int)
    parser.add_argument("server", nargs="?")
    arguments = parser.parse_args()
    end = End(arguments.kind, arguments.size)
    if arguments.server:
        send(end, arguments.server)
    else:
        serve(end)


if __name__ == "__main__":
    main()
