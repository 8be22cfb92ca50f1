/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Turns work requests into packets, and chooses their path. */
#ifndef RXE_PROTO_TRANSMIT_H
#define RXE_PROTO_TRANSMIT_H

#include "queue/wr.h"
#include "wire/packet.h"

struct rxe_qp;

bool rxe_transmit(struct rxe_qp *qp);
void rxe_request_describe(const struct rxe_qp *qp, const struct rxe_swr *wr, u32 psn, u32 span,
			  struct rxe_packet *packet);

#endif
