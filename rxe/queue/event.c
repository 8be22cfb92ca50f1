// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "base/engine.h"
#include "queue/event.h"

static void call_handler(void *element, enum ib_event_type type)
{
	struct ib_event event = { .event = type };

	if (type == IB_EVENT_CQ_ERR) {
		struct ib_cq *cq = element;

		event.device = cq->device;
		event.element.cq = cq;
		if (cq->event_handler)
			cq->event_handler(&event, cq->cq_context);
	} else if (type == IB_EVENT_SRQ_LIMIT_REACHED) {
		struct ib_srq *srq = element;

		event.device = srq->device;
		event.element.srq = srq;
		if (srq->event_handler)
			srq->event_handler(&event, srq->srq_context);
	} else {
		struct ib_qp *qp = element;

		event.device = qp->device;
		event.element.qp = qp;
		if (qp->event_handler)
			qp->event_handler(&event, qp->qp_context);
	}
}

static void events_work(struct work_struct *work)
{
	struct rxe_events *events = container_of(work, struct rxe_events, work);
	unsigned long type, pending = xchg(&events->pending, 0);

	for_each_set_bit(type, &pending, BITS_PER_LONG)
		call_handler(events->element, type);
}

void rxe_events_init(struct rxe_events *events, void *element, bool user)
{
	INIT_WORK(&events->work, events_work);
	events->element = element;
	events->user = user;
}

void rxe_events_raise(struct rxe_events *events, enum ib_event_type type)
{
	if (events->user) {
		call_handler(events->element, type);
	} else {
		set_bit(type, &events->pending);
		rxe_queue_work(&events->work);
	}
}

void rxe_events_destroy(struct rxe_events *events)
{
	cancel_work_sync(&events->work);
}
