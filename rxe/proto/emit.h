/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Every packet that a QP sends is added to its train by one of these. */
#ifndef RXE_PROTO_EMIT_H
#define RXE_PROTO_EMIT_H

#include "proto/trace.h"

static inline bool rxe_emit(struct rxe_qp *qp, struct rxe_train *train,
			    const struct rxe_packet *packet, struct rxe_view *from)
{
	trace_rxe_packet_tx(qp, packet);
	return rxe_train_add(train, packet, from);
}

/* Up to @most more like @last, if that is a MIDDLE. Returns how many. */
static inline u32 rxe_emit_run(struct rxe_train *train, const struct rxe_packet *last, u32 most,
			       struct rxe_view *from)
{
	if (!rxe_packet_is_middle(last) || trace_rxe_packet_tx_enabled())
		return 0;
	return rxe_train_repeat(train, most, from);
}

#endif
