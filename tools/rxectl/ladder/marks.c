// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Follows the PSNs of a connection to find losses, retransmissions and waits. */
#include <stdlib.h>

#include "cli.h"
#include "ladder/marks.h"

/* How many events back to look for an earlier packet; more than any window in use. */
#define LOOK_BACK 8192

/* One end's requests, and the responses to them. */
struct sequence {
	bool started;
	uint32_t next;			/* the first PSN never yet sent */
	uint32_t slack;			/* further PSNs that the last request may have taken */
	uint32_t previous;		/* the PSN of the last request */
	const struct packet *nak;	/* not yet acted on */
	bool going_back;
	bool has_read_data;
	uint32_t next_read_data;
};

/* The latest event in which @side sent @psn as a request or response (@trait). */
static struct event *find_sent(const struct connection *connection, int side, unsigned int trait,
			       uint32_t psn)
{
	size_t stop = connection->count > LOOK_BACK ? connection->count - LOOK_BACK : 0;

	for (size_t i = connection->count; i-- > stop;) {
		struct event *event = &connection->events[i];

		if (event->psn == psn && event->side == side &&
		    (event->packet->traits & trait) == trait &&
		    !(event->marks & (MARK_MISSING | MARK_RNR_WAIT)))
			return event;
	}
	return NULL;
}

static void add_missing(struct connection *connection, const struct event *after, uint32_t first)
{
	connection_add(connection, (struct event) {
		.packet = after->packet, .side = after->side, .marks = MARK_MISSING,
		.psn = first, .count = psn_distance(after->psn, first) });
}

static void advance(struct sequence *sequence, const struct packet *packet, uint32_t mtu)
{
	uint32_t bytes = packet->traits & IS_READ ? packet->dma_length : packet->payload;
	uint32_t more = bytes ? bytes - 1 : 0;
	uint32_t least = more / (mtu ?: MAX_MTU), most = more / (mtu ?: MIN_MTU);

	if (packet->traits & IS_READ) {
		if (packet->headers_cut)
			most = PSN_MASK;
	} else if (bytes > (mtu ?: MAX_MTU)) {
		/* A train that the snap length kept whole, of packets of unknown size. */
		least = 0;
		most = bytes / (BTH_BYTES + ICRC_BYTES);
	} else {
		least = 0;
		most = 0;
	}
	sequence->next = (packet->psn + 1 + least) & PSN_MASK;
	sequence->slack = most - least;
	sequence->started = true;
}

static void mark_old_request(struct connection *connection, struct sequence *sequence,
			     struct event *event)
{
	const struct event *earlier = find_sent(connection, event->side, IS_REQUEST, event->psn);
	bool continues = sequence->going_back && psn_distance(event->psn, sequence->previous) > 0;

	/* A READ that is asked for again starts at the first PSN still lacking. */
	if (!earlier && !sequence->nak && !sequence->going_back &&
	    !(event->packet->traits & IS_READ)) {
		event->marks |= MARK_LATE;
		return;
	}
	event->marks |= MARK_RESENT;
	if (earlier && !sequence->nak && !continues) {
		event->marks |= MARK_TIMEOUT;
		event->waited = event->packet->time - earlier->packet->time;
	}
	if (sequence->nak && sequence->nak->answer == ANSWER_RNR)
		connection_add(connection, (struct event) {
			.packet = event->packet, .side = event->side, .marks = MARK_RNR_WAIT,
			.psn = event->psn, .waited = event->packet->time - sequence->nak->time,
			.asked = packet_rnr_delay(sequence->nak) });
	sequence->nak = NULL;
	sequence->going_back = true;
}

static void mark_request(struct connection *connection, struct sequence *sequence,
			 struct event *event)
{
	int32_t ahead = sequence->started ? psn_distance(event->psn, sequence->next) : 0;

	if (ahead < 0) {
		mark_old_request(connection, sequence, event);
	} else {
		if ((uint32_t)ahead > sequence->slack)
			add_missing(connection, event, sequence->next);
		sequence->going_back = false;
		advance(sequence, event->packet, connection->mtu);
	}
	sequence->previous = event->psn;
}

/* Where the READ data before @event should have resumed. */
static uint32_t expected_read_data(const struct connection *connection,
				   const struct sequence *sequence, const struct event *event)
{
	int32_t unseen = sequence->has_read_data ?
			 psn_distance(event->psn, sequence->next_read_data) : INT32_MAX;
	size_t stop = connection->count > LOOK_BACK ? connection->count - LOOK_BACK : 0;
	int32_t nearest = unseen;

	if (!unseen || !(event->packet->traits & NOT_FIRST))
		return event->psn;
	for (size_t i = connection->count; i-- > stop;) {
		const struct event *read = &connection->events[i];
		int32_t distance = psn_distance(event->psn, read->psn);

		if (read->side != event->side && read->packet->traits & IS_READ &&
		    read->packet->traits & IS_REQUEST && distance > 0 && distance < nearest)
			nearest = distance;
	}
	return nearest == INT32_MAX ? event->psn : (event->psn - nearest) & PSN_MASK;
}

static void mark_read_data(struct connection *connection, struct sequence *sequence,
			   struct event *event)
{
	uint32_t expected;

	if (sequence->has_read_data && psn_distance(event->psn, sequence->next_read_data) < 0) {
		bool again = sequence->going_back ||
			     find_sent(connection, event->side, IS_RESPONSE | IS_READ, event->psn);

		event->marks |= again ? MARK_RESENT : MARK_LATE;
		return;
	}
	expected = expected_read_data(connection, sequence, event);
	if (expected != event->psn)
		add_missing(connection, event, expected);
	/* A train that the snap length kept whole covers several PSNs. */
	sequence->has_read_data = true;
	sequence->next_read_data = (event->psn + 1 + (event->packet->payload ?
		(event->packet->payload - 1) / (connection->mtu ?: MAX_MTU) : 0)) & PSN_MASK;
}

static void mark_response(struct connection *connection, struct sequence *sequence,
			  struct event *event)
{
	const struct packet *packet = event->packet;
	struct event *request;

	switch (packet->answer) {
	case ANSWER_RNR:
		event->marks |= MARK_RNR;
		event->asked = packet_rnr_delay(packet);
		sequence->nak = packet;
		break;
	case ANSWER_SEQUENCE_NAK:
		event->marks |= MARK_NAK;
		/* A NAK for the packets behind a refused one does not end the RNR wait. */
		if (sequence->nak && sequence->nak->answer == ANSWER_RNR)
			break;
		sequence->nak = packet;
		request = find_sent(connection, !event->side, IS_REQUEST, event->psn);
		if (request && !(request->marks & MARK_LATE))
			request->marks |= MARK_LOST;
		break;
	case ANSWER_FATAL_NAK:
		event->marks |= MARK_NAK;
		break;
	default:
		if (sequence->nak && psn_distance(event->psn, sequence->nak->psn) >= 0)
			sequence->nak = NULL;
		if (packet->traits & IS_READ)
			mark_read_data(connection, sequence, event);
	}
}

void marks_add(struct connection *connection)
{
	struct event *events = connection->events;
	struct sequence sequences[2] = {};
	size_t count = connection->count;

	connection->events = NULL;
	connection->count = 0;
	connection->room = 0;

	for (struct event *event = events; event < events + count; event++) {
		const struct packet *packet = event->packet;

		if (packet->congested || packet->service == SERVICE_CNP)
			event->marks |= MARK_CONGESTION;
		if (packet->bad_icrc)
			event->marks |= MARK_BAD_ICRC;
		if (packet->traits & IS_REQUEST && packet->service != SERVICE_UD)
			mark_request(connection, &sequences[event->side], event);
		else if (packet->traits & IS_RESPONSE)
			mark_response(connection, &sequences[!event->side], event);
		connection_add(connection, *event);
	}
	free(events);
}

static bool extends(const struct event *run, const struct event *event)
{
	const unsigned int middle = NOT_FIRST | NOT_LAST;

	return (event->packet->traits & middle) == middle && !(event->marks & ~MARK_RESENT) &&
	       event->marks == run->marks && event->side == run->side &&
	       event->packet->opcode == run->packet->opcode &&
	       event->packet->payload == run->packet->payload &&
	       event->psn == ((run->psn + run->count) & PSN_MASK);
}

void marks_fold(struct connection *connection)
{
	struct event *events = connection->events;
	size_t kept = 0;

	for (size_t i = 0; i < connection->count; i++) {
		if (kept && extends(&events[kept - 1], &events[i]))
			events[kept - 1].count++;
		else
			events[kept++] = events[i];
	}
	connection->count = kept;
}
