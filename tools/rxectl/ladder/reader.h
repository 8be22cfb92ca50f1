/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_LADDER_READER_H
#define RXECTL_LADDER_READER_H

#include "ladder/packet.h"

struct capture {
	const char *name;
	struct packet *packets;
	size_t count, room;
	uint64_t frames;
	uint64_t cut_frames;	/* RoCE, but the snap length ends before the PSN */
	bool damaged;		/* reading stopped at an error, which has been reported */
};

/* Reads up to @limit RoCE packets from @path ("-": standard input). Exits if there are none. */
void capture_read(struct capture *capture, const char *path, size_t limit);

#endif
