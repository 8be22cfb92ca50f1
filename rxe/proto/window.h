/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* An RC requester's congestion window, in packets, and its estimate of the round trip. Pure. */
#ifndef RXE_PROTO_WINDOW_H
#define RXE_PROTO_WINDOW_H

#include <linux/types.h>

#define RXE_MIN_WINDOW 2

struct rxe_window {
	u32 size;
	u32 threshold;	/* slow start ends here */
	u32 max;
	u32 standing;	/* what it may keep in a queue, however slow that is */
	u32 credit;	/* acknowledged packets toward the next step */
	u32 in_host;	/* packets that have not left this host; the requester keeps it current */
	bool in_use;	/* the requester fills it, so growing would help */

	/* In nanoseconds; srtt is 0 until the peer has answered. */
	u32 srtt;
	u32 rttvar;
	u32 min_rtt;
	u32 last_rtt;
	u32 min_probe_delay;
};

void rxe_window_init(struct rxe_window *window, u32 mtu_shift);
void rxe_window_sample(struct rxe_window *window, u64 rtt);
void rxe_window_acked(struct rxe_window *window, u32 packets);
void rxe_window_reduce(struct rxe_window *window);
void rxe_window_collapse(struct rxe_window *window);
void rxe_window_suspect_loss(struct rxe_window *window);
u64 rxe_window_probe_delay(const struct rxe_window *window);
u32 rxe_window_ask_mask(const struct rxe_window *window);

#endif
