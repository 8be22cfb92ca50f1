/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The asynchronous events of one CQ, SRQ or QP. A program's handler only queues the event, so it is
 * called at once. A kernel client's may not be called inside a verb, so a worker calls it.
 */
#ifndef RXE_QUEUE_EVENT_H
#define RXE_QUEUE_EVENT_H

#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>

struct rxe_events {
	struct work_struct work;
	unsigned long pending;	/* by enum ib_event_type */
	void *element;		/* the ib_cq, ib_srq or ib_qp */
	bool user;
};

void rxe_events_init(struct rxe_events *events, void *element, bool user);
void rxe_events_raise(struct rxe_events *events, enum ib_event_type type);
void rxe_events_destroy(struct rxe_events *events);

#endif
