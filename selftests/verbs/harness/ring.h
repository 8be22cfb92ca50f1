/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The rings behind the provider, for requests that it has no call for or would refuse. */
#ifndef RING_H
#define RING_H

#include <rdma/rdma_user_rxe.h>

#include "work.h"

struct ring {
	struct rxe_queue_buf *shared;
	size_t size;
	/* Private copies, which stay true when a case scribbles on the header. */
	uint32_t mask, log2_slot_size;
};

/*
 * The ring that the provider mapped last (0), or the one before it (1), and so on.
 * For a QP it maps the receive ring and then the send ring.
 */
struct ring recent_ring(unsigned int age);
void *ring_slot(const struct ring *ring, uint32_t index);
void ring_advance(const struct ring *ring);

/* Fills the next slot with a signalled request that has one SGE, or none for no length. */
struct rxe_send_wqe *ring_prepare(const struct ring *ring, struct side *side, uint32_t opcode,
				  uint32_t length);
int ring_doorbell(struct side *side);
/* Publishes the prepared request and rings the doorbell. */
void ring_post(const struct ring *ring, struct side *side);

/* As connect_pair(), and returns the send ring of "a". */
struct ring connect_pair_with_ring(enum ibv_qp_type type);

#endif
