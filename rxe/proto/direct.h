/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The direct path. Where the route leads back into this namespace, the requester takes the peer's
 * responder engine and gives it a request that spans many PSNs, with the sender's own memory for a
 * payload. Both ends count PSNs as they would on the wire, so the path can change at any time.
 */
#ifndef RXE_PROTO_DIRECT_H
#define RXE_PROTO_DIRECT_H

#include "net/sender.h"
#include "queue/wr.h"

struct rxe_qp;

bool rxe_direct_send(struct rxe_qp *qp, struct rxe_swr *wr, const struct rxe_path *path,
		     const struct rxe_route *route);
bool rxe_direct_possible(struct rxe_qp *qp);
void rxe_direct_multicast(struct rxe_qp *qp, const struct rxe_swr *wr, const struct rxe_path *path);

#endif
