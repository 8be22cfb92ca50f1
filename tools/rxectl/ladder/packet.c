// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * InfiniBand transport headers, as far as a diagram needs them. The driver's
 * parser refuses what it cannot execute; this one describes any bytes at all.
 */
#include <string.h>

#include "cli.h"
#include "ladder/packet.h"

#define DETH_BYTES	8
#define XRCETH_BYTES	4
#define OPCODE_CNP	0x81
#define MAD_CLASS_CM	7

#define DATA		(IS_REQUEST | HAS_PAYLOAD)
#define READ_DATA	(IS_RESPONSE | IS_READ | HAS_PAYLOAD)

/* By the low five bits of the opcode. */
static const struct operation {
	const char *name;
	unsigned int traits;
	size_t header_bytes;
} operations[32] = {
	{ "SEND FIRST", DATA | NOT_LAST, 0 },
	{ "SEND MIDDLE", DATA | NOT_FIRST | NOT_LAST, 0 },
	{ "SEND LAST", DATA | NOT_FIRST, 0 },
	{ "SEND LAST IMM", DATA | NOT_FIRST, 4 },
	{ "SEND", DATA, 0 },
	{ "SEND IMM", DATA, 4 },
	{ "WRITE FIRST", DATA | NOT_LAST | HAS_RETH, 16 },
	{ "WRITE MIDDLE", DATA | NOT_FIRST | NOT_LAST, 0 },
	{ "WRITE LAST", DATA | NOT_FIRST, 0 },
	{ "WRITE LAST IMM", DATA | NOT_FIRST, 4 },
	{ "WRITE", DATA | HAS_RETH, 16 },
	{ "WRITE IMM", DATA | HAS_RETH, 20 },
	{ "READ", IS_REQUEST | IS_READ | HAS_RETH, 16 },
	{ "READ DATA FIRST", READ_DATA | NOT_LAST | HAS_AETH, 4 },
	{ "READ DATA MIDDLE", READ_DATA | NOT_FIRST | NOT_LAST, 0 },
	{ "READ DATA LAST", READ_DATA | NOT_FIRST | HAS_AETH, 4 },
	{ "READ DATA", READ_DATA | HAS_AETH, 4 },
	{ "ACK", IS_RESPONSE | HAS_AETH, 4 },
	{ "ATOMIC ACK", IS_RESPONSE | HAS_AETH, 12 },
	{ "COMPARE SWAP", IS_REQUEST, 28 },
	{ "FETCH ADD", IS_REQUEST, 28 },
	[0x16] = { "SEND LAST INV", DATA | NOT_FIRST, 4 },
	[0x17] = { "SEND INV", DATA, 4 },
	[0x1c] = { "FLUSH", IS_REQUEST, 20 },
	[0x1d] = { "ATOMIC WRITE", DATA | HAS_RETH, 16 },
};

static const struct operation *operation_of(uint8_t opcode)
{
	static const struct operation cnp = { "CNP", 0, 16 }, unknown = { "UNKNOWN", 0, 0 };
	const struct operation *operation = &operations[opcode & 31];
	enum service service = opcode >> 5;

	if (opcode == OPCODE_CNP)
		return &cnp;
	if (!operation->name || service == SERVICE_CNP || service == SERVICE_RD ||
	    service > SERVICE_XRC)
		return &unknown;
	return operation;
}

/* The headers that a service puts between the BTH and the operation's own. */
static size_t service_bytes(uint8_t opcode)
{
	if (opcode >> 5 == SERVICE_UD)
		return DETH_BYTES;
	if (opcode >> 5 == SERVICE_XRC && operation_of(opcode)->traits & IS_REQUEST)
		return XRCETH_BYTES;
	return 0;
}

static size_t header_bytes(uint8_t opcode)
{
	return BTH_BYTES + service_bytes(opcode) + operation_of(opcode)->header_bytes;
}

static void decode_answer(struct packet *packet, uint8_t syndrome)
{
	packet->answer_code = syndrome & 31;
	switch (syndrome >> 5 & 3) {
	case 0:
		packet->answer = ANSWER_ACK;
		break;
	case 1:
		packet->answer = ANSWER_RNR;
		packet->name = "RNR NAK";
		break;
	case 3:
		packet->answer = packet->answer_code ? ANSWER_FATAL_NAK : ANSWER_SEQUENCE_NAK;
		packet->name = "NAK";
		break;
	}
}

static const char *cm_message(const uint8_t *mad, size_t captured)
{
	static const char *const names[] = {
		"CM REQ", "CM MRA", "CM REJ", "CM REP", "CM RTU", "CM DREQ", "CM DREP",
		"CM SIDR REQ", "CM SIDR REP", "CM LAP", "CM APR",
	};
	uint32_t attribute;

	if (captured < 18 || mad[1] != MAD_CLASS_CM)
		return NULL;
	attribute = big_endian(mad + 16, 2) - 0x10;
	return attribute < ARRAY_SIZE(names) ? names[attribute] : NULL;
}

void packet_decode(struct packet *packet, const uint8_t *bth, size_t captured, size_t len)
{
	const struct operation *operation = operation_of(bth[0]);
	size_t headers = header_bytes(bth[0]), own = BTH_BYTES + service_bytes(bth[0]);
	size_t overhead = headers + (bth[1] >> 4 & 3) + ICRC_BYTES;

	packet->opcode = bth[0];
	packet->service = bth[0] >> 5;
	packet->name = operation->name;
	packet->traits = operation->traits;
	packet->qp = big_endian(bth + 5, 3);
	packet->ack_wanted = bth[8] & 0x80;
	packet->psn = big_endian(bth + 9, 3);
	packet->payload = len > overhead ? len - overhead : 0;
	packet->headers_cut = captured < headers;

	if (packet->traits & HAS_AETH && captured > own)
		decode_answer(packet, bth[own]);
	if (packet->headers_cut)
		return;
	if (packet->traits & HAS_RETH)
		packet->dma_length = big_endian(bth + own + 12, 4);
	if (packet->service == SERVICE_UD) {
		packet->source_qp = big_endian(bth + BTH_BYTES + 5, 3);
		if (packet->qp == 1)
			packet->cm_message = cm_message(bth + headers, captured - headers);
	}
}

/* A capture does not record the segment size, so look for the header of the next PSN. */
size_t packet_first_of_train(const uint8_t *bth, size_t captured, size_t len)
{
	uint32_t next_psn = (big_endian(bth + 9, 3) + 1) & PSN_MASK;
	size_t least = header_bytes(bth[0]) + ICRC_BYTES;

	for (size_t at = least; at + BTH_BYTES <= captured && at <= least + MAX_MTU; at += 4) {
		const uint8_t *next = bth + at;

		if (big_endian(next + 9, 3) == next_psn && next[0] >> 5 == bth[0] >> 5 &&
		    !memcmp(next + 2, bth + 2, 2) && !memcmp(next + 5, bth + 5, 3))
			return at;
	}
	return len;
}

const char *packet_nak_name(const struct packet *packet)
{
	static const char *const names[] = {
		"sequence error", "invalid request", "remote access error",
		"remote operational error",
	};

	return packet->answer_code < ARRAY_SIZE(names) ? names[packet->answer_code] : "reserved code";
}

/* In ns. From code 2 the delays go 20, 30, 40, 60 us and so on; code 0 comes after 31. */
int64_t packet_rnr_delay(const struct packet *packet)
{
	unsigned int code = packet->answer_code ?: 32;

	if (code == 1)
		return 10000;
	return (code % 2 ? 30000LL : 20000LL) << (code / 2 - 1);
}
