// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/cred.h>
#include <linux/nsproxy.h>
#include <linux/sched/signal.h>
#include <net/net_namespace.h>

#include "proto/owner.h"

/* With @kernel_client NULL, the owner is the calling process. */
void rxe_owner_init(struct rxe_owner *owner, const char *kernel_client)
{
	*owner = (struct rxe_owner) { .uid = GLOBAL_ROOT_UID };
	if (kernel_client) {
		strscpy(owner->name, kernel_client, sizeof(owner->name));
		return;
	}

	owner->pid = get_pid(task_tgid(current));
	owner->net_cookie = current->nsproxy->net_ns->net_cookie;
	owner->uid = current_euid();
	rcu_read_lock();
	get_task_comm(owner->name, current->group_leader);
	rcu_read_unlock();
}
