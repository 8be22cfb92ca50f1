/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_LADDER_CONNECTION_H
#define RXECTL_LADDER_CONNECTION_H

#include "ladder/reader.h"

#define QP_UNKNOWN UINT32_MAX

enum mark {
	MARK_MISSING	= 1 << 0,	/* no packet: PSNs that the capture skips */
	MARK_RNR_WAIT	= 1 << 1,	/* no packet: the pause after an RNR NAK */
	MARK_LOST	= 1 << 2,	/* captured, but the receiver said that it never came */
	MARK_NAK	= 1 << 3,
	MARK_RNR	= 1 << 4,
	MARK_RESENT	= 1 << 5,
	MARK_TIMEOUT	= 1 << 6,	/* resent although no NAK asked for it */
	MARK_LATE	= 1 << 7,
	MARK_BAD_ICRC	= 1 << 8,
	MARK_CONGESTION	= 1 << 9,
};

/* One row of a diagram. */
struct event {
	const struct packet *packet;	/* for a gap or a wait, the packet that ended it */
	int side;			/* the sender: 0 is left, 1 is right */
	unsigned int marks;
	uint32_t psn, count;
	int64_t waited, asked;		/* ns */
};

struct end {
	struct in6_addr address;
	uint32_t qp;
};

struct connection {
	struct end ends[2];
	enum service service;
	uint32_t mtu;			/* 0 if no packet shows it */
	struct event *events;
	size_t count, room;
	struct connection *next;
};

/* Sorts packets into connections, listed in order of appearance, with an event for each. */
struct connection *connections_find(const struct capture *capture);
void connections_free(struct connection *list);
struct event *connection_add(struct connection *connection, struct event event);

#endif
