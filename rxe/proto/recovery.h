/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How an RC requester repairs losses, with nothing on the wire that an adapter does not know.
 *
 * After a NAK, a gap in the responses or a silence, it mends: it sends again only the oldest
 * packets. If the answer then jumps ahead, the peer had kept the rest. If not, it goes back to una.
 */
#ifndef RXE_PROTO_RECOVERY_H
#define RXE_PROTO_RECOVERY_H

#include <linux/ktime.h>

#include "proto/window.h"

struct rxe_qp;

struct rxe_recovery {
	struct rxe_window window;
	u32 settled;		/* una, when progress was last accounted for */
	u32 episode_end;	/* losses before it have had their effect on the window */
	u32 asked;		/* follows the last PSN that asked for an answer */

	u32 mend_end;
	u32 mend_size;
	u32 resume;		/* where next was when mending began */
	bool mending;
	bool peer_keeps;	/* the last mend ended in a jump */
	bool rnr;		/* the request at una found no receive */

	u8 retries;		/* left */
	u8 rnr_retries;		/* left */
	u8 probe_backoff;

	u32 timed_psn;
	ktime_t timed_at;	/* 0 while no round trip is being measured */
	ktime_t waiting_since;	/* for the transport timeout; 0 while nothing is out */
	ktime_t stalled_since;	/* spans RNR waits and timeouts; 0 until there is one */
	ktime_t quiet_since;	/* for the next probe */
};

void rxe_recovery_init(struct rxe_qp *qp);
void rxe_recovery_review(struct rxe_qp *qp);
void rxe_recovery_set_timer(struct rxe_qp *qp);

u32 rxe_recovery_limit(struct rxe_qp *qp);
void rxe_recovery_sent(struct rxe_qp *qp, u32 first, u32 first_asked, u32 asked);

void rxe_recovery_congested(struct rxe_qp *qp);
void rxe_recovery_sequence_nak(struct rxe_qp *qp);
void rxe_recovery_rnr_nak(struct rxe_qp *qp, u8 code);

#endif
