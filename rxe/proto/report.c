// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "proto/qp.h"
#include "proto/report.h"
#include "proto/trace.h"

void rxe_report_incident(struct rxe_dev *dev, struct rxe_qp *qp,
			 const struct rxe_incident *incident)
{
	if (qp)
		rxe_qp_count(qp, incident->reason, 1);
	else
		rxe_stats_add(dev->stats, incident->reason, 1);
	trace_rxe_reason(dev, qp, incident);
}
