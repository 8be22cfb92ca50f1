// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * cable SOCKET SOCKET: joins the virtio-net adapters of two guests, queue by queue. QEMU's own
 * socket backends have only one queue, and a tap would need the host's network.
 */
#include <err.h>
#include <linux/virtio_net.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "guest.h"

union frame {
	struct virtio_net_hdr_v1 header;
	char bytes[2048];
};

static bool is_running(const struct ring *ring)
{
	return ring->kick >= 0 && ring->enabled;
}

static bool has_buffer(const struct ring *ring)
{
	return ring->kick >= 0 &&
	       __atomic_load_n(&ring->vring.avail->idx, __ATOMIC_ACQUIRE) != ring->next;
}

/* Copies up to @size bytes into or out of the next buffer, and gives that back. */
static size_t use_buffer(struct guest *guest, struct ring *ring, char *bytes, size_t size)
{
	struct vring *vring = &ring->vring;
	unsigned int slot = ring->next++ % vring->num, head = vring->avail->ring[slot];
	const struct vring_desc *piece = &vring->desc[head];
	bool writable = piece->flags & VRING_DESC_F_WRITE;
	size_t done = 0;

	for (;; piece = &vring->desc[piece->next]) {
		void *memory = guest_memory(guest, piece->addr, true);
		size_t length = MIN(piece->len, size - done);

		memcpy(writable ? memory : bytes + done, writable ? bytes + done : memory, length);
		done += length;
		if (!(piece->flags & VRING_DESC_F_NEXT))
			break;
	}
	vring->used->ring[slot] = (struct vring_used_elem) { head, writable ? done : 0 };
	__atomic_store_n(&vring->used->idx, ring->next, __ATOMIC_SEQ_CST);
	return done;
}

static void interrupt(const struct ring *ring)
{
	if (is_running(ring) && !(ring->vring.avail->flags & VRING_AVAIL_F_NO_INTERRUPT))
		eventfd_write(ring->call, 1);
}

/* Frames wait for a receiver that is short of buffers, and are lost on one that is not there. */
static void carry(struct guest *from, struct guest *to, int queue)
{
	struct ring *out = &from->rings[2 * queue + 1], *in = &to->rings[2 * queue];
	uint16_t first = out->next;
	union frame frame;

	if (!is_running(in))
		in = &to->rings[0];
	while (has_buffer(out) && (!is_running(in) || has_buffer(in))) {
		size_t size = use_buffer(from, out, frame.bytes, sizeof(frame));

		frame.header.num_buffers = 1;
		if (is_running(in))
			use_buffer(to, in, frame.bytes, size);
	}
	if (out->next != first) {
		interrupt(out);
		interrupt(in);
	}
}

static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 1))
		err(1, "%s", path);
	return fd;
}

static void await_guests(struct guest guests[2])
{
	struct pollfd fds[2][RINGS + 1];
	eventfd_t kicks;

	for (int end = 0; end < 2; end++) {
		for (int i = 0; i < RINGS; i++)
			fds[end][i] = (struct pollfd) { guests[end].rings[i].kick, POLLIN };
		fds[end][RINGS] = (struct pollfd) { guests[end].socket, POLLIN };
	}
	poll((struct pollfd *)fds, 2 * (RINGS + 1), -1);
	for (int end = 0; end < 2; end++) {
		for (int i = 0; i < RINGS; i++) {
			if (fds[end][i].revents)
				eventfd_read(fds[end][i].fd, &kicks);
		}
		if (fds[end][RINGS].revents && !guest_serve(&guests[end]))
			guest_init(&guests[end], -1);
	}
}

int main(int argc, char **argv)
{
	struct guest guests[2];
	int listeners[2];

	if (argc != 3)
		errx(2, "usage: cable SOCKET SOCKET");
	for (int end = 0; end < 2; end++)
		listeners[end] = listen_at(argv[end + 1]);
	for (int end = 0; end < 2; end++)
		guest_init(&guests[end], accept(listeners[end], NULL, NULL));

	while (guests[0].socket >= 0 || guests[1].socket >= 0) {
		await_guests(guests);
		for (int queue = 0; queue < QUEUES; queue++) {
			carry(&guests[0], &guests[1], queue);
			carry(&guests[1], &guests[0], queue);
		}
	}
	return 0;
}
