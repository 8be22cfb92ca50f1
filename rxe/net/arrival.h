/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One skb that has come in, taken apart into the packets of its train. The skb is only read. */
#ifndef RXE_NET_ARRIVAL_H
#define RXE_NET_ARRIVAL_H

#include <linux/skbuff.h>

#include "net/path.h"
#include "wire/icrc.h"
#include "wire/packet.h"

struct rxe_local_gid;
struct rxe_port;

struct rxe_arrival {
	struct rxe_port *port;
	const struct rxe_local_gid *gid;	/* NULL unless the destination is one of the port's */
	struct rxe_path origin;
	const struct sk_buff *skb;
	u32 start;			/* of the first packet */
	u32 end;			/* of the last */
	u32 segment_size;
	u16 first_id;

	u32 offset;			/* of the next packet */
	u32 index;			/* of the next packet */
	u64 intact;			/* by index modulo 64: the ICRC is right */

	/* The contiguous part of the skb that was read last. */
	const u8 *run;
	u32 run_start;
	u32 run_end;

	struct rxe_icrc icrc;
};

/* Where a packet's payload is. */
struct rxe_payload {
	const u8 *data;		/* NULL where it is not contiguous */
	u32 offset;		/* in the skb */
	u16 id;			/* the packet's IPv4 ID */
};

bool rxe_arrival_init(struct rxe_arrival *arrival, const struct sk_buff *skb,
		      enum rxe_network network);
enum rxe_reason rxe_arrival_next(struct rxe_arrival *arrival, struct rxe_packet *packet,
				 struct rxe_payload *payload);
void rxe_arrival_join(struct rxe_arrival *arrival, struct rxe_packet *packet, u32 most);
void rxe_arrival_copy(struct rxe_arrival *arrival, u8 *to);

static inline u32 rxe_arrival_next_size(const struct rxe_arrival *arrival)
{
	return min(arrival->segment_size, arrival->end - arrival->offset);
}

/* Of the next packet with its envelope. */
static inline u32 rxe_arrival_frame_size(const struct rxe_arrival *arrival)
{
	return arrival->start + rxe_arrival_next_size(arrival);
}

static inline void rxe_arrival_skip(struct rxe_arrival *arrival)
{
	arrival->offset += rxe_arrival_next_size(arrival);
	arrival->index++;
}

static inline void rxe_arrival_rewind(struct rxe_arrival *arrival)
{
	arrival->offset = arrival->start;
	arrival->index = 0;
}

/* There is always a first packet, if only an empty one. */
static inline bool rxe_arrival_done(const struct rxe_arrival *arrival)
{
	return arrival->offset == arrival->end;
}

#endif
