/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an RC requester makes of ACKs, NAKs, READ responses and atomic results. */
#ifndef RXE_PROTO_RESPONSE_H
#define RXE_PROTO_RESPONSE_H

#include "proto/source.h"
#include "wire/packet.h"

struct rxe_qp;

bool rxe_response_take(struct rxe_qp *qp, const struct rxe_packet *packet,
		       struct rxe_source *source);
u32 rxe_response_room(const struct rxe_qp *qp, const struct rxe_packet *packet);
bool rxe_response_take_early(struct rxe_qp *qp);
void rxe_response_nak(struct rxe_qp *qp, u8 syndrome);

#endif
