/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's files in sysfs, and the module parameters that are their defaults. */
#ifndef RXE_VERBS_SETTINGS_H
#define RXE_VERBS_SETTINGS_H

#include <linux/sysfs.h>

#include "net/port.h"

extern const struct attribute_group rxe_settings_group;
extern const struct attribute_group rxe_parent_group;

void rxe_settings_init(struct rxe_port *port);

#endif
