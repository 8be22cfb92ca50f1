/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes a device, says what it can do, and keeps its port in step with the netdev. */
#ifndef RXE_VERBS_DEVICE_H
#define RXE_VERBS_DEVICE_H

#include "rxe_limits.h"
#include "proto/device.h"

int rxe_device_add(const char *name, struct net_device *netdev);
struct rxe_dev *rxe_device_get_from(u32 id);
void rxe_device_follow_netdev(struct rxe_dev *dev);

/* Only programs' objects count, so that a program can reach each advertised limit. */
int rxe_quota_take(struct ib_device *device, enum rxe_object object, bool user);
void rxe_quota_return(struct ib_device *device, enum rxe_object object, bool user);

#endif
