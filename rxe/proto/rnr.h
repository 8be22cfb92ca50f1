/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The delays that the five bits of an RNR NAK and of the timeout attribute stand for. Pure. */
#ifndef RXE_PROTO_RNR_H
#define RXE_PROTO_RNR_H

#include <linux/types.h>

#define RXE_RNR_RETRY_FOREVER 7

u64 rxe_rnr_delay_ns(u8 code);
u64 rxe_timeout_ns(u8 code);

#endif
