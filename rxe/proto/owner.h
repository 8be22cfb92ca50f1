/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Who made a QP. It outlives the process, and keeps nothing of it alive but its number. */
#ifndef RXE_PROTO_OWNER_H
#define RXE_PROTO_OWNER_H

#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

struct rxe_owner {
	struct pid *pid;	/* NULL for a kernel client */
	u64 net_cookie;
	kuid_t uid;
	char name[TASK_COMM_LEN];
};

void rxe_owner_init(struct rxe_owner *owner, const char *kernel_client);

static inline void rxe_owner_destroy(struct rxe_owner *owner)
{
	put_pid(owner->pid);
}

#endif
