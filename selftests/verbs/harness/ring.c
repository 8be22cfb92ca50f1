// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "harness.h"
#include "ring.h"

static struct ring recent[4];
static unsigned int mapped;

/* The provider keeps the addresses of its rings private, so watch it map them. */
void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset)
{
	void *memory = (void *)syscall(SYS_mmap, address, length, protection, flags, file, offset);

	if (memory != MAP_FAILED && file >= 0)
		recent[mapped++ % ARRAY_SIZE(recent)] = (struct ring){ memory, length };
	return memory;
}

void *mmap64(void *address, size_t length, int protection, int flags, int file, off64_t offset)
{
	return mmap(address, length, protection, flags, file, offset);
}

struct ring recent_ring(unsigned int age)
{
	struct ring ring = recent[(mapped - 1 - age) % ARRAY_SIZE(recent)];

	check(age < mapped && age < ARRAY_SIZE(recent));
	ring.mask = ring.shared->index_mask;
	ring.log2_slot_size = ring.shared->log2_elem_size;
	return ring;
}

void *ring_slot(const struct ring *ring, uint32_t index)
{
	return ring->shared->data + ((size_t)(index & ring->mask) << ring->log2_slot_size);
}

void ring_advance(const struct ring *ring)
{
	uint32_t *producer = &ring->shared->producer_index;

	__atomic_store_n(producer, (*producer + 1) & ring->mask, __ATOMIC_RELEASE);
}

struct rxe_send_wqe *ring_prepare(const struct ring *ring, struct side *side, uint32_t opcode,
				  uint32_t length)
{
	struct rxe_send_wqe *wqe = ring_slot(ring, ring->shared->producer_index);

	memset(wqe, 0, sizeof(*wqe));
	wqe->wr.opcode = opcode;
	wqe->wr.send_flags = IBV_SEND_SIGNALED;
	wqe->wr.wr.rdma.remote_addr = address_in(side->peer, 0);
	wqe->wr.wr.rdma.rkey = side->peer->mr->rkey;
	wqe->iova = address_in(side->peer, 0);
	wqe->dma.length = length;
	wqe->dma.resid = length;
	wqe->dma.num_sge = length != 0;
	wqe->dma.sge[0] = (struct rxe_sge){ address_in(side, 0), length, side->mr->lkey };
	return wqe;
}

int ring_doorbell(struct side *side)
{
	struct ib_uverbs_post_send_resp response;
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_post_send post;
	} command = {
		{ IB_USER_VERBS_CMD_POST_SEND, sizeof(command) / 4, sizeof(response) / 4 },
		{
			.response = (uintptr_t)&response,
			.qp_handle = side->qp->handle,
			.wqe_size = sizeof(struct ibv_send_wr),
		},
	};

	return write(side->context->cmd_fd, &command, sizeof(command)) < 0 ? errno : 0;
}

void ring_post(const struct ring *ring, struct side *side)
{
	ring_advance(ring);
	check_ok(ring_doorbell(side));
}

struct ring connect_pair_with_ring(enum ibv_qp_type type)
{
	connect_pair(type);
	return recent_ring(2);
}
