/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes packets that have come in to the engine that they are for. */
#ifndef RXE_PROTO_DISPATCH_H
#define RXE_PROTO_DISPATCH_H

#include "net/arrival.h"
#include "proto/half.h"

void rxe_dispatch(struct rxe_arrival *arrival);
void rxe_dispatch_packets(struct rxe_arrival *arrival);
void rxe_dispatch_to(struct rxe_qp *qp, const struct rxe_packet *packet, struct rxe_source *source);
bool rxe_dispatch_inbox(struct rxe_qp *qp, struct rxe_half *half);

#endif
