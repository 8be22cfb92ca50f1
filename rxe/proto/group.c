// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/slab.h>

#include "net/mcast.h"
#include "proto/dispatch.h"
#include "proto/group.h"
#include "proto/qp.h"

struct group {
	struct hlist_node node;
	struct in6_addr address;
	struct rxe_membership membership;
	unsigned int count;
	struct rxe_qp __rcu *members[RXE_MAX_GROUP_MEMBERS];
	struct rcu_head rcu;
};

void rxe_groups_init(struct rxe_groups *groups)
{
	mutex_init(&groups->lock);
	hash_init(groups->table);
}

static struct group *find_group(struct rxe_groups *groups, const struct in6_addr *address)
{
	struct group *group;

	hash_for_each_possible_rcu(groups->table, group, node, ipv6_addr_hash(address),
				   lockdep_is_held(&groups->lock))
		if (ipv6_addr_equal(&group->address, address))
			return group;
	return NULL;
}

/* With @qp NULL it finds a free place. */
static struct rxe_qp __rcu **find_member(struct group *group, const struct rxe_qp *qp)
{
	int i;

	for (i = 0; group && i < RXE_MAX_GROUP_MEMBERS; i++)
		if (rcu_access_pointer(group->members[i]) == qp)
			return &group->members[i];
	return NULL;
}

static struct group *add_group(struct rxe_dev *dev, const struct in6_addr *address)
{
	struct group *group;
	int err;

	if (dev->groups.count == RXE_MAX_GROUPS)
		return ERR_PTR(-ENOMEM);

	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);

	group->address = *address;
	err = rxe_mcast_join(&dev->port, address, &group->membership);
	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	dev->groups.count++;
	hash_add_rcu(dev->groups.table, &group->node, ipv6_addr_hash(address));
	return group;
}

/* Attaching twice is attaching once. */
int rxe_group_attach(struct rxe_qp *qp, const struct in6_addr *address)
{
	struct rxe_groups *groups = &qp->dev->groups;
	struct group *group;
	int err;

	mutex_lock(&groups->lock);
	group = find_group(groups, address) ?: add_group(qp->dev, address);
	err = PTR_ERR_OR_ZERO(group);
	if (!err && !find_member(group, qp)) {
		struct rxe_qp __rcu **place = find_member(group, NULL);

		if (place) {
			rcu_assign_pointer(*place, qp);
			group->count++;
			atomic_inc(&qp->groups);
		} else {
			err = -ENOMEM;
		}
	}
	mutex_unlock(&groups->lock);
	return err;
}

static bool leave_group(struct rxe_qp *qp, struct group *group)
{
	struct rxe_qp __rcu **place = find_member(group, qp);
	struct rxe_dev *dev = qp->dev;

	lockdep_assert_held(&dev->groups.lock);
	if (!place)
		return false;

	RCU_INIT_POINTER(*place, NULL);
	atomic_dec(&qp->groups);
	if (!--group->count) {
		hash_del_rcu(&group->node);
		dev->groups.count--;
		rxe_mcast_leave(&dev->port, &group->address, &group->membership);
		kfree_rcu(group, rcu);
	}
	return true;
}

int rxe_group_detach(struct rxe_qp *qp, const struct in6_addr *address)
{
	struct rxe_groups *groups = &qp->dev->groups;
	bool left;

	mutex_lock(&groups->lock);
	left = leave_group(qp, find_group(groups, address));
	mutex_unlock(&groups->lock);
	return left ? 0 : -EINVAL;
}

/* The core sees to this for a program, but not for a kernel client. */
void rxe_group_detach_all(struct rxe_qp *qp)
{
	struct rxe_groups *groups = &qp->dev->groups;
	struct hlist_node *next;
	struct group *group;
	int bucket;

	if (!atomic_read(&qp->groups))
		return;

	mutex_lock(&groups->lock);
	hash_for_each_safe(groups->table, bucket, next, group, node)
		leave_group(qp, group);
	mutex_unlock(&groups->lock);
}

bool rxe_group_exists(struct rxe_dev *dev, const struct in6_addr *address)
{
	return find_group(&dev->groups, address);
}

/* Gives each member a datagram. Returns false if there is no such group. */
bool rxe_group_deliver(struct rxe_dev *dev, const struct rxe_packet *packet,
		       const struct rxe_source *source)
{
	struct group *group = find_group(&dev->groups, &source->origin->envelope.daddr);
	int i;

	for (i = 0; group && i < RXE_MAX_GROUP_MEMBERS; i++) {
		struct rxe_qp *qp = rcu_dereference(group->members[i]);
		struct rxe_source own = *source;

		if (qp && refcount_inc_not_zero(&qp->entry.users))
			rxe_dispatch_to(qp, packet, &own);
	}
	return group;
}
