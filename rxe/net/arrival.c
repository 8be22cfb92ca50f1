// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "compat.h"
#include "net/arrival.h"
#include "wire/crc32.h"

/* Packets whose ICRCs are checked in one use of the vector unit. */
#define CHECK_BATCH BITS_PER_TYPE(u64)

/* Looks through the head, the fragments and the list of @skb, which begins at *@start. */
static bool find_run(struct rxe_arrival *arrival, const struct sk_buff *skb, u32 *start, u32 offset)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	const u8 *run = skb->data;
	u32 size = skb_headlen(skb);
	const struct sk_buff *member;
	int i = 0;

	while (offset >= *start + size) {
		*start += size;
		if (i == info->nr_frags) {
			skb_walk_frags(skb, member)
				if (find_run(arrival, member, start, offset))
					return true;
			return false;
		}
		run = skb_frag_address(&info->frags[i]);
		size = skb_frag_size(&info->frags[i++]);
	}

	arrival->run = run;
	arrival->run_start = *start;
	arrival->run_end = *start + size;
	return true;
}

/* The address of the byte at @offset, which is inside the skb, and in *@size how many follow. */
static __always_inline const u8 *run_at(struct rxe_arrival *arrival, u32 offset, u32 *size)
{
	if (offset < arrival->run_start || offset >= arrival->run_end) {
		u32 start = 0;

		find_run(arrival, arrival->skb, &start, offset);
	}
	*size = arrival->run_end - offset;
	return arrival->run + (offset - arrival->run_start);
}

/* @size bytes in one piece: in place if they are, and otherwise in @buffer. */
static __always_inline const u8 *bytes_at(struct rxe_arrival *arrival, u32 offset, u32 size,
					  void *buffer)
{
	u32 contiguous;
	const u8 *at = run_at(arrival, offset, &contiguous);

	if (likely(contiguous >= size))
		return at;
	skb_copy_bits(arrival->skb, offset, buffer, size);
	return buffer;
}

/* The skb begins at its envelope. Returns false if that is not RoCE's. */
bool rxe_arrival_init(struct rxe_arrival *arrival, const struct sk_buff *skb,
		      enum rxe_network network)
{
	u8 buffer[RXE_MAX_ENVELOPE_SIZE] __uninitialized;
	u32 start = rxe_envelope_size(network);
	const u8 *envelope;
	int size;

	if (skb->len < start || !skb_frags_readable(skb))
		return false;

	arrival->skb = skb;
	arrival->run = skb->data;
	arrival->run_start = 0;
	arrival->run_end = skb_headlen(skb);

	envelope = bytes_at(arrival, 0, start, buffer);
	size = rxe_envelope_parse(&arrival->origin.envelope, network, envelope);
	if (size < 0 || size > skb->len - start)
		return false;

	arrival->start = start;
	arrival->end = start + size;
	/* The sender of a virtio train chooses gso_size, so nothing but the length bounds it. */
	arrival->segment_size = skb_shinfo(skb)->gso_size ?: size;
	arrival->first_id = get_unaligned_be16(envelope + RXE_IPV4_ID_AT);
	rxe_icrc_init(&arrival->icrc, network, envelope);
	rxe_arrival_rewind(arrival);
	return true;
}

static bool icrc_matches(struct rxe_arrival *arrival, const u8 *bth, u32 offset, u32 size, u16 id)
{
	u32 crc = rxe_icrc_start(&arrival->icrc, bth, RXE_BTH_SIZE, size, id);
	u32 end = offset + size - RXE_ICRC_SIZE;
	__le32 buffer;

	for (offset += RXE_BTH_SIZE; offset < end; offset += size) {
		const u8 *at = run_at(arrival, offset, &size);

		size = min(size, end - offset);
		crc = rxe_crc32(arrival->icrc.vector, crc, at, size);
	}
	return rxe_icrc_finish(crc) ==
	       get_unaligned((const __le32 *)bytes_at(arrival, end, RXE_ICRC_SIZE, &buffer));
}

/*
 * GRO keeps only the first packet's ID. It merges packets whose IDs count up or stay the same, and
 * early releases merged any; those of our own senders follow from their PSNs. Returns the ID with
 * which the ICRC is right, or -1.
 */
static noinline int find_id(struct rxe_arrival *arrival, u32 offset, u32 size, u32 index)
{
	u16 id = arrival->first_id + index;
	u8 buffer[RXE_BTH_SIZE];
	const u8 *bth;
	int attempt;

	if (size < RXE_MIN_PACKET_SIZE)
		return -1;

	bth = bytes_at(arrival, offset, RXE_BTH_SIZE, buffer);
	for (attempt = 0; !icrc_matches(arrival, bth, offset, size, id); attempt++) {
		if (attempt == 2 || !index || arrival->icrc.network != RXE_IPV4)
			return -1;
		id = attempt ? arrival->first_id : get_unaligned_be32(bth + RXE_BTH_PSN_AT);
	}
	return id;
}

static __always_inline bool is_intact(struct rxe_arrival *arrival, u32 offset, u32 size, u32 index)
{
	struct rxe_icrc *icrc = &arrival->icrc;
	u32 crc, contiguous;
	const u8 *at = run_at(arrival, offset, &contiguous);

	/* Nearly every packet is in one piece, and has the first ID that is tried. */
	if (likely(contiguous >= size && size >= RXE_MIN_PACKET_SIZE)) {
		u32 covered = size - RXE_ICRC_SIZE;
		u32 first = covered <= RXE_MAX_HEADER_SIZE ? covered : RXE_BTH_SIZE;

		crc = rxe_icrc_start(icrc, at, first, size, arrival->first_id + index);
		if (first < covered)
			crc = rxe_crc32(icrc->vector, crc, at + first, covered - first);
		if (rxe_icrc_finish(crc) == get_unaligned((const __le32 *)(at + size) - 1))
			return true;
	}
	return find_id(arrival, offset, size, index) >= 0;
}

static void check_batch(struct rxe_arrival *arrival)
{
	u32 i, offset = arrival->offset;

	arrival->intact = 0;
	arrival->icrc.vector = rxe_crc32_begin(arrival->end - offset + arrival->start);
	for (i = 0; i < CHECK_BATCH && offset < arrival->end; i++) {
		u32 size = min(arrival->segment_size, arrival->end - offset);

		if (is_intact(arrival, offset, size, arrival->index + i))
			arrival->intact |= BIT_ULL(i);
		offset += size;
	}
	rxe_crc32_end(arrival->icrc.vector);
}

/* Moves on to the next packet. Returns why it must be dropped, if it must. */
enum rxe_reason rxe_arrival_next(struct rxe_arrival *arrival, struct rxe_packet *packet,
				 struct rxe_payload *payload)
{
	u32 offset = arrival->offset, index = arrival->index;
	u32 contiguous, size = rxe_arrival_next_size(arrival);
	u8 buffer[RXE_MAX_HEADER_SIZE] __uninitialized;
	enum rxe_reason reason;
	const u8 *at, *header;

	if (index % CHECK_BATCH == 0)
		check_batch(arrival);
	arrival->offset += size;
	arrival->index++;

	if (unlikely(!(arrival->intact & BIT_ULL(index % CHECK_BATCH))))
		return size < RXE_MIN_PACKET_SIZE ? RXE_R_RX_MALFORMED : RXE_R_RX_BAD_ICRC;

	at = run_at(arrival, offset, &contiguous);
	header = at;
	if (unlikely(contiguous < size)) {
		header = bytes_at(arrival, offset, min_t(u32, size, RXE_MAX_HEADER_SIZE), buffer);
		at = NULL;
	}
	reason = rxe_packet_parse(packet, header, size);
	if (unlikely(reason))
		return reason;

	payload->data = at ? at + rxe_packet_header_size(packet) : NULL;
	payload->offset = offset + rxe_packet_header_size(packet);
	payload->id = arrival->first_id + index;
	return RXE_OK;
}

/*
 * Makes @packet, a MIDDLE without padding that rxe_arrival_next() has just given, stand for the run
 * of its like that follows it in memory: up to @most packets in all.
 */
void rxe_arrival_join(struct rxe_arrival *arrival, struct rxe_packet *packet, u32 most)
{
	u32 size = arrival->segment_size, next_bit = arrival->index % CHECK_BATCH;
	u32 room = min(arrival->run_end, arrival->end) - arrival->offset;
	const u8 *next = arrival->run + (arrival->offset - arrival->run_start);
	u64 intact = next_bit ? arrival->intact >> next_bit : 0;
	u32 joined = 0;

	for (; joined + 1 < most && room >= size && intact & 1; room -= size, intact >>= 1) {
		u32 word = get_unaligned_be32(next + RXE_BTH_PSN_AT);

		if (get_unaligned((const u64 *)next) != get_unaligned((const u64 *)(next - size)) ||
		    (word ^ (packet->psn + joined + 1)) & RXE_PSN_MASK)
			break;
		packet->ack_request |= word & RXE_BTH_ACK_REQUEST;
		next += size;
		joined++;
	}
	arrival->offset += joined * size;
	arrival->index += joined;
	packet->span += joined;
	packet->length *= packet->span;
}

/* Moves on by a packet, and writes its rxe_arrival_frame_size() bytes as the wire had them. */
void rxe_arrival_copy(struct rxe_arrival *arrival, u8 *to)
{
	enum rxe_network network = arrival->icrc.network;
	u32 size = rxe_arrival_next_size(arrival);
	int id = -1;

	skb_copy_bits(arrival->skb, 0, to, arrival->start);
	skb_copy_bits(arrival->skb, arrival->offset, to + arrival->start, size);
	if (arrival->index && network == RXE_IPV4) {
		arrival->icrc.vector = rxe_crc32_begin(size);
		id = find_id(arrival, arrival->offset, size, arrival->index);
		rxe_crc32_end(arrival->icrc.vector);
	}
	rxe_envelope_resize(network, to, size, id < 0 ? arrival->first_id + arrival->index : id);
	if (network == RXE_IPV4)
		rxe_envelope_set_checksum(to);
	/* A train's UDP checksum is that of none of its packets. */
	if (network != RXE_ROCE_V1 && size != arrival->end - arrival->start)
		put_unaligned_be16(0, to + arrival->start - 2);
	rxe_arrival_skip(arrival);
}
