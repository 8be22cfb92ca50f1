/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * When a device goes, the core destroys its programs' objects without a word, and a program that
 * polls would poll for ever. Just before, we flush its QPs into the rings that it still has mapped.
 */
#ifndef RXE_VERBS_REMOVAL_H
#define RXE_VERBS_REMOVAL_H

#include <rdma/ib_verbs.h>

void rxe_remove_later(struct ib_device *device);
void rxe_removals_wait(void);

int rxe_removal_init(void);
void rxe_removal_exit(void);

#endif
