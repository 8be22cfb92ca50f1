/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A guest's virtio-net adapter, as QEMU hands it over by the vhost-user protocol. */
#ifndef CABLE_GUEST_H
#define CABLE_GUEST_H

#include <linux/virtio_ring.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QUEUES 4
/* Each queue has a ring for receiving and then one for sending. */
#define RINGS (2 * QUEUES)
#define MAX_REGIONS 8

struct ring {
	struct vring vring;
	uint16_t next;		/* the first buffer that we have not used */
	int kick;		/* -1 while the ring is stopped */
	int call;
	bool enabled;
};

struct region {
	uint64_t physical;
	uint64_t size;
	uint64_t in_qemu;
	uint64_t file_offset;
};

struct guest {
	int socket;
	struct ring rings[RINGS];
	struct region regions[MAX_REGIONS];
	char *mappings[MAX_REGIONS];
	unsigned int region_count;
};

void guest_init(struct guest *guest, int socket);
bool guest_serve(struct guest *guest);
void *guest_memory(const struct guest *guest, uint64_t address, bool physical);

#endif
