/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The responder's rules, for packets and for the direct path alike. A request goes through two
 * steps, with the responder's engine owned. An RC request must have the expected PSN.
 */
#ifndef RXE_PROTO_EXECUTE_H
#define RXE_PROTO_EXECUTE_H

#include "mem/view.h"
#include "proto/source.h"
#include "wire/packet.h"

struct rxe_qp;

/*
 * Checks the request and moves its data, inside the caller's copy section. After RXE_R_PAGE_MISS it
 * can be called again. For a READ it leaves the checked range in the responder's remote.
 */
enum rxe_reason rxe_execute_place(struct rxe_qp *qp, struct rxe_copy *copy,
				  const struct rxe_packet *packet, struct rxe_source *source);

/* Outside the section: acts on what the first step returned. Gives the syndrome for RC. */
u8 rxe_execute_finish(struct rxe_qp *qp, const struct rxe_packet *packet,
		      const struct rxe_source *source, enum rxe_reason reason,
		      const struct rxe_detail *detail);

enum rxe_reason rxe_execute_name_range(const struct rxe_qp *qp, const struct rxe_packet *packet,
				       struct rxe_remote *remote);
u8 rxe_execute_refuse(struct rxe_qp *qp, const struct rxe_packet *packet, enum rxe_reason reason,
		      const struct rxe_path *origin, const struct rxe_detail *detail);
void rxe_execute_fail_receive(struct rxe_qp *qp, enum rxe_reason reason);

#endif
