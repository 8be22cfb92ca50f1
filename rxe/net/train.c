// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/inet_ecn.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>
#include <net/xfrm.h>

#include "compat.h"
#include "net/output.h"
#include "net/pool.h"
#include "net/train.h"
#include "wire/crc32.h"

/* The most that every kernel's GSO and GRO take. */
#define MAX_SEGMENTS	64
#define MAX_TRAIN_SIZE	(GSO_LEGACY_MAX_SIZE - 1)

/* A first packet up to this size goes into the skb's head. */
#define HEAD_PACKET_SIZE 160

void rxe_train_open(struct rxe_train *train, struct rxe_sender *sender,
		    const struct rxe_path *path, bool plain)
{
	const struct net_device *netdev;
	u32 size, headers;

	train->sender = sender;
	train->path = path;
	train->ecn = false;
	train->skb = NULL;
	train->count = 0;
	train->bytes = 0;
	train->max_count = 1;
	rxe_route_find(&train->route, sender, path);

	/* IPsec would encrypt a train as one datagram. */
	if (plain || !train->route.dst || dst_xfrm(train->route.dst))
		return;

	netdev = train->route.netdev;
	size = min_t(u32, READ_ONCE(netdev->gso_max_size) - 1, MAX_TRAIN_SIZE);
	headers = netdev->hard_header_len + VLAN_HLEN + RXE_MAX_ENVELOPE_SIZE;
	train->max_bytes = size > headers ? size - headers : 0;
	train->max_count = clamp_t(u32, READ_ONCE(netdev->gso_max_segs), 1, MAX_SEGMENTS);
}

static bool start_skb(struct rxe_train *train, const struct rxe_packet *first, u32 size)
{
	struct rxe_envelope envelope = train->path->envelope;
	u32 envelope_size = rxe_envelope_size(envelope.network);
	u32 headroom = train->route.netdev ? LL_RESERVED_SPACE(train->route.netdev) : 0;
	struct sk_buff *skb;

	skb = alloc_skb(headroom + envelope_size + HEAD_PACKET_SIZE, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return false;

	envelope.source_port = rxe_sender_port(train->sender, train->path);
	if (train->ecn)
		envelope.traffic_class = (envelope.traffic_class & ~INET_ECN_MASK) | INET_ECN_ECT_0;

	skb_reserve(skb, headroom);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, envelope.network == RXE_IPV4 ? RXE_IPV4_SIZE : RXE_GRH_SIZE);
	rxe_envelope_build(&envelope, __skb_put(skb, envelope_size), size, first->psn);
	rxe_icrc_init(&train->icrc, envelope.network, skb->data);
	train->icrc.vector = rxe_crc32_begin(envelope_size + size);

	train->skb = skb;
	train->first_psn = first->psn;
	train->segment_size = size;
	return true;
}

static void write_packet(struct rxe_train *train, u8 *at, const struct rxe_packet *packet, u32 size,
			 struct rxe_view *from)
{
	u32 header_size = rxe_packet_header_size(packet);
	u32 crc, run, left, pad = rxe_packet_pad(packet);
	bool vector = train->icrc.vector;

	rxe_packet_build(packet, at);
	crc = rxe_icrc_start(&train->icrc, at, header_size, size, packet->psn);
	at += header_size;

	for (left = packet->length; left; left -= run, at += run) {
		const void *source;

		run = left;
		source = rxe_view_next(from, &run);
		crc = rxe_crc32_copy(vector, crc, at, source, run);
	}

	if (unlikely(pad)) {
		put_unaligned_le32(0, at);
		crc = rxe_crc32(vector, crc, at, pad);
	}
	put_unaligned(rxe_icrc_finish(crc), (__le32 *)(at + pad));
}

/*
 * Adds a packet that rxe_train_fits(), with its payload from @from. The payload is copied, since
 * memory may change after its ICRC is taken. Returns false if memory is short.
 */
bool rxe_train_add(struct rxe_train *train, const struct rxe_packet *packet, struct rxe_view *from)
{
	u32 size = rxe_packet_size(packet);
	u8 *at;

	if (!train->skb && !start_skb(train, packet, size))
		return false;
	/* One packet was not worth the vector unit, but a train of them is. */
	if (train->count == 1 && !train->icrc.vector)
		train->icrc.vector = rxe_crc32_begin(train->max_bytes);

	if (!train->count && size <= HEAD_PACKET_SIZE)
		at = __skb_put(train->skb, size);
	else
		at = rxe_pool_append(train->skb, size);
	if (!at)
		return false;

	write_packet(train, at, packet, size, from);
	train->count++;
	train->bytes += size;
	if (size < train->segment_size || skb_shinfo(train->skb)->nr_frags == MAX_SKB_FRAGS)
		train->max_count = train->count;
	return true;
}

/* The segmenter has no way to leave the UDP checksum zero. */
static void request_segmentation(struct rxe_train *train)
{
	struct sk_buff *skb = train->skb;
	u32 length = RXE_UDP_SIZE + train->bytes;

	rxe_envelope_resize(train->icrc.network, skb->data, train->bytes, train->first_psn);
	if (train->icrc.network == RXE_IPV4)
		udp_hdr(skb)->check = ~udp_v4_check(length, ip_hdr(skb)->saddr, ip_hdr(skb)->daddr,
						    0);
	else
		udp_hdr(skb)->check = ~udp_v6_check(length, &ipv6_hdr(skb)->saddr,
						    &ipv6_hdr(skb)->daddr, 0);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);

	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = train->segment_size;
	skb_shinfo(skb)->gso_segs = train->count;
}

static enum rxe_reason check_sendable(const struct rxe_train *train)
{
	const struct rxe_route *route = &train->route;

	if (!train->count)
		return RXE_R_NO_MEMORY;
	if (!route->netdev)
		return RXE_R_TX_NO_ROUTE;
	if (train->icrc.envelope_size + train->segment_size >
	    (route->dst ? dst_mtu(route->dst) : READ_ONCE(route->netdev->mtu)))
		return RXE_R_TX_OVER_MTU;
	return RXE_OK;
}

/*
 * Ends the train, outside any copy section. An empty one gives RXE_R_NO_MEMORY. After that and
 * after RXE_R_TX_QUEUE_FULL nothing has left; after any other reason the packets count as lost.
 */
enum rxe_reason rxe_train_send(struct rxe_train *train)
{
	enum rxe_reason reason = check_sendable(train);

	if (train->skb)
		rxe_crc32_end(train->icrc.vector);
	if (unlikely(reason)) {
		kfree_skb(train->skb);
		return reason;
	}

	if (train->count > 1)
		request_segmentation(train);
	return rxe_output(train->skb, train->sender, train->path, &train->route);
}
