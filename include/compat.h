/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The only file that knows how kernels differ. Kbuild runs the probes in probes/. */
#ifndef RXE_COMPAT_H
#define RXE_COMPAT_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "rxe_probes.h"

#ifdef RXE_HAVE_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef RXE_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef RXE_HAVE_SKB_FRAGS_READABLE
#define skb_frags_readable(skb)		true
#endif

/* Spares a large variable on the data path the zeroing of CONFIG_INIT_STACK_ALL_ZERO. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized			__attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

#ifdef RXE_HAVE_CREATE_CQ_ATTRS
#define rxe_create_cq_arg		struct uverbs_attr_bundle
#define rxe_create_cq_udata(arg)	((arg) ? &(arg)->driver_udata : NULL)
#else
#define rxe_create_cq_arg		struct ib_udata
#define rxe_create_cq_udata(arg)	(arg)
#endif

#ifdef RXE_HAVE_FLUSH
#define RXE_DEVICE_FLUSH		IB_DEVICE_FLUSH_GLOBAL
#define rxe_flush_field(from, field)	READ_ONCE((from)->wr.flush.field)
#else
/* Atomic write needs only its numbers. Flush needs access flags that the core refuses. */
#define IB_WR_FLUSH			14
#define IB_WR_ATOMIC_WRITE		15
#define IB_WC_FLUSH			8
#define IB_WC_ATOMIC_WRITE		9
#define IB_DEVICE_ATOMIC_WRITE		BIT_ULL(40)
#define IB_ACCESS_FLUSH_GLOBAL		BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT	BIT(9)
#define IB_FLUSH_GLOBAL			BIT(0)
#define IB_FLUSH_PERSISTENT		BIT(1)
#define IB_FLUSH_RANGE			0
#define IB_FLUSH_MR			1
#define RXE_DEVICE_FLUSH		0
#define rxe_flush_field(from, field)	0
#endif

#endif
