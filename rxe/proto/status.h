/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a QP is doing, for those who ask. It is read while the engines run, so it may be torn. */
#ifndef RXE_PROTO_STATUS_H
#define RXE_PROTO_STATUS_H

#include <linux/ktime.h>

struct rxe_qp;

struct rxe_status {
	const char *path;
	const char *waits_for;	/* NULL if nothing */
	ktime_t waiting_since;
	u32 next_psn;
	u32 unacked_psn;
	u32 expected_psn;
	u32 window;
	u32 retries_left;
	u32 rnr_retries_left;
	u32 sends_queued;
	u32 receives_queued;
};

void rxe_status_read(struct rxe_qp *qp, struct rxe_status *status);

#endif
