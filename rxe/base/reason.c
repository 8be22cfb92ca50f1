// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <rdma/ib_verbs.h>

#include "base/reason.h"

#define REASON_INFO(code, id, counter, status, nak, text) \
	[code] = { #counter, IB_WC_##status, RXE_NAK_##nak },

const struct rxe_reason_info rxe_reasons[RXE_REASON_END] = {
	[RXE_OK] = { "ok", IB_WC_SUCCESS, RXE_NAK_NONE },
	RXE_REASONS(REASON_INFO)
};
