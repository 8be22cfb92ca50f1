// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A connected packet names only the QP that it goes to. The two directions of a
 * connection are matched by their addresses, and by responses repeating the PSNs
 * of requests.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "ladder/connection.h"

struct flow_key {
	struct end from, to;
	uint32_t datagram;
};

/* One direction of a connection. */
struct flow {
	struct flow_key key;
	const struct packet *first;
	bool has_requests;
	uint32_t first_psn, psn_span;
	struct flow *reverse;
	struct flow *next_unmatched;
	struct connection *connection;
	int side;
};

struct flows {
	void *tree;
	struct flow *unmatched, **unmatched_end;	/* those with requests, oldest first */
};

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct flow_key));
}

static struct flow *lookup(const struct flows *flows, const struct flow_key *key)
{
	struct flow **node = tfind(key, &flows->tree, compare_keys);

	return node ? *node : NULL;
}

static void match(struct flow *flow, struct flow *reverse)
{
	if (!reverse || reverse == flow)
		return;
	flow->reverse = reverse;
	reverse->reverse = flow;
}

static struct flow *flow_of(struct flows *flows, const struct packet *packet)
{
	bool datagram = packet->service == SERVICE_UD;
	struct flow_key key = {
		.from = { packet->from, datagram && !packet->headers_cut ? packet->source_qp :
									    QP_UNKNOWN },
		.to = { packet->to, packet->qp },
		.datagram = datagram,
	};
	struct flow *flow = lookup(flows, &key);

	if (flow)
		return flow;
	flow = allocated(calloc(1, sizeof(*flow)));
	flow->key = key;
	flow->first = packet;
	allocated(tsearch(flow, &flows->tree, compare_keys));
	if (datagram)
		match(flow, lookup(flows, &(struct flow_key) { key.to, key.from, true }));
	return flow;
}

static void note_request(struct flows *flows, struct flow *flow, const struct packet *packet)
{
	uint32_t reach;

	if (!flow->has_requests) {
		flow->has_requests = true;
		flow->first_psn = packet->psn;
		*flows->unmatched_end = flow;
		flows->unmatched_end = &flow->next_unmatched;
	}
	if (psn_distance(packet->psn, flow->first_psn) < 0)
		return;
	/* A READ or an unsplit train may cover a PSN for each of the smallest packets. */
	reach = psn_distance(packet->psn, flow->first_psn) +
		(packet->traits & IS_READ ? packet->dma_length :
		 packet->payload > MAX_MTU ? packet->payload : 0) / MIN_MTU;
	if (reach > flow->psn_span)
		flow->psn_span = reach;
}

static bool could_answer(const struct packet *response, const struct flow *requests)
{
	int32_t distance = psn_distance(response->psn, requests->first_psn);
	/* A sequence NAK names a packet that may be missing here as well. */
	int32_t slack = response->answer == ANSWER_SEQUENCE_NAK ? 64 : 0;

	return !requests->reverse && distance >= -slack && distance <= (int64_t)requests->psn_span &&
	       IN6_ARE_ADDR_EQUAL(&response->from, &requests->key.to.address) &&
	       IN6_ARE_ADDR_EQUAL(&response->to, &requests->key.from.address);
}

/* Where several QPs use the same PSNs, an equal UDP source port decides, and then age. */
static struct flow *find_requests(struct flows *flows, const struct flow *flow,
				  const struct packet *response)
{
	struct flow *oldest = NULL;

	while (flows->unmatched && flows->unmatched->reverse && flows->unmatched->next_unmatched)
		flows->unmatched = flows->unmatched->next_unmatched;
	for (struct flow *other = flows->unmatched; other; other = other->next_unmatched) {
		if (other == flow || !could_answer(response, other))
			continue;
		if (other->first->source_port == response->source_port)
			return other;
		oldest = oldest ?: other;
	}
	return oldest;
}

static void match_directions(struct flows *flows, const struct capture *capture)
{
	for (size_t i = 0; i < capture->count; i++) {
		const struct packet *packet = &capture->packets[i];
		struct flow *flow = flow_of(flows, packet);

		if (flow->reverse || flow->key.datagram || packet->service == SERVICE_UC)
			continue;
		if (packet->traits & IS_REQUEST)
			note_request(flows, flow, packet);
		else if (packet->traits & IS_RESPONSE)
			match(flow, find_requests(flows, flow, packet));
	}
}

static struct connection *connect_flow(struct flow *flow)
{
	struct connection *connection = allocated(calloc(1, sizeof(*connection)));

	connection->ends[0] = flow->reverse ? flow->reverse->key.to : flow->key.from;
	connection->ends[1] = flow->key.to;
	connection->service = flow->first->service;
	flow->connection = connection;
	if (flow->reverse) {
		flow->reverse->connection = connection;
		flow->reverse->side = 1;
	}
	return connection;
}

struct event *connection_add(struct connection *connection, struct event event)
{
	if (connection->count == connection->room) {
		connection->room = connection->room * 2 + 8;
		connection->events = allocated(reallocarray(connection->events, connection->room,
							    sizeof(event)));
	}
	connection->events[connection->count] = event;
	return &connection->events[connection->count++];
}

static bool shows_mtu(const struct packet *packet)
{
	return packet->traits & NOT_LAST && !packet->bad_icrc && packet->payload >= MIN_MTU &&
	       packet->payload <= MAX_MTU && !(packet->payload & (packet->payload - 1));
}

struct connection *connections_find(const struct capture *capture)
{
	struct flows flows = { .unmatched_end = &flows.unmatched };
	struct connection *list = NULL, **end = &list;

	match_directions(&flows, capture);
	for (size_t i = 0; i < capture->count; i++) {
		const struct packet *packet = &capture->packets[i];
		struct flow *flow = flow_of(&flows, packet);

		/* A capture on "any" has a packet once for each interface that it crosses. */
		if (packet->vantage != flow->first->vantage)
			continue;
		if (!flow->connection) {
			*end = connect_flow(flow);
			end = &(*end)->next;
		}
		if (flow->connection->service == SERVICE_CNP)
			flow->connection->service = packet->service;
		if (shows_mtu(packet) && (!flow->connection->mtu ||
					  packet->payload < flow->connection->mtu))
			flow->connection->mtu = packet->payload;
		connection_add(flow->connection, (struct event) {
			.packet = packet, .side = flow->side, .psn = packet->psn, .count = 1 });
	}
	tdestroy(flows.tree, free);
	return list;
}

void connections_free(struct connection *list)
{
	while (list) {
		struct connection *next = list->next;

		free(list->events);
		free(list);
		list = next;
	}
}
