/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's multicast groups, and the UD QPs attached to each. */
#ifndef RXE_PROTO_GROUP_H
#define RXE_PROTO_GROUP_H

#include "proto/device.h"
#include "proto/source.h"
#include "wire/packet.h"

struct rxe_qp;

void rxe_groups_init(struct rxe_groups *groups);
int rxe_group_attach(struct rxe_qp *qp, const struct in6_addr *address);
int rxe_group_detach(struct rxe_qp *qp, const struct in6_addr *address);
void rxe_group_detach_all(struct rxe_qp *qp);

bool rxe_group_exists(struct rxe_dev *dev, const struct in6_addr *address);
bool rxe_group_deliver(struct rxe_dev *dev, const struct rxe_packet *packet,
		       const struct rxe_source *source);

#endif
