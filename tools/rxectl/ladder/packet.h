/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_LADDER_PACKET_H
#define RXECTL_LADDER_PACKET_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BTH_BYTES	12
#define ICRC_BYTES	4
#define PSN_MASK	0xffffff
#define MIN_MTU		256
#define MAX_MTU		4096

enum service { SERVICE_RC, SERVICE_UC, SERVICE_RD, SERVICE_UD, SERVICE_CNP, SERVICE_XRC };

enum trait {
	IS_REQUEST	= 1 << 0,
	IS_RESPONSE	= 1 << 1,
	IS_READ		= 1 << 2,	/* the request or its data */
	NOT_FIRST	= 1 << 3,	/* in its message */
	NOT_LAST	= 1 << 4,
	HAS_RETH	= 1 << 5,
	HAS_AETH	= 1 << 6,
	HAS_PAYLOAD	= 1 << 7,
};

enum answer { ANSWER_NONE, ANSWER_ACK, ANSWER_RNR, ANSWER_SEQUENCE_NAK, ANSWER_FATAL_NAK };

struct packet {
	uint64_t frame;			/* counted from 1, as Wireshark does */
	int64_t time;			/* ns after the first frame */
	struct in6_addr from, to;	/* IPv4 addresses are mapped */
	uint32_t vantage;		/* the interface and direction of a cooked frame */
	uint16_t source_port;
	bool congested;
	bool bad_icrc;

	const char *name;
	enum service service;
	unsigned int traits;
	uint8_t opcode;
	uint32_t qp, psn, payload;
	bool ack_wanted;

	/* The rest is zero where the snap length cut it off. */
	bool headers_cut;
	uint32_t source_qp;
	uint32_t dma_length;
	enum answer answer;
	uint8_t answer_code;
	const char *cm_message;
};

/* Reads the @len bytes from BTH to ICRC, of which @captured >= BTH_BYTES are at @bth. */
void packet_decode(struct packet *packet, const uint8_t *bth, size_t captured, size_t len);

/* The size of the first packet of what may be a train that the stack has not yet split. */
size_t packet_first_of_train(const uint8_t *bth, size_t captured, size_t len);

const char *packet_nak_name(const struct packet *packet);
int64_t packet_rnr_delay(const struct packet *packet);

static inline uint32_t big_endian(const uint8_t *bytes, size_t size)
{
	uint32_t value = 0;

	while (size--)
		value = value << 8 | *bytes++;
	return value;
}

/* How far @psn is ahead of @base; negative if behind. */
static inline int32_t psn_distance(uint32_t psn, uint32_t base)
{
	return (int32_t)((psn - base) << 8) >> 8;
}

#endif
