// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* UD: the GRH, Q_Keys, address handles and multicast. */
#include <arpa/inet.h>
#include <netinet/ip.h>

#include "harness.h"

#define MULTICAST_QPN 0xffffff
#define UDP_AND_TRANSPORT_BYTES (8 + 12 + 8 + 4)

static void check_ipv4_header(const struct iphdr *ip, size_t payload)
{
	const uint16_t *words = (const uint16_t *)ip;
	uint32_t sum = 0;

	check_eq(ip->version, 4);
	check_eq(ip->ihl, 5);
	check_eq(ip->tos, 0x60);
	check_eq(ntohs(ip->tot_len), sizeof(*ip) + payload);
	check_eq(ip->protocol, IPPROTO_UDP);
	check_same(&ip->saddr, a.gid.raw + 12, 4);
	check_same(&ip->daddr, b.gid.raw + 12, 4);
	for (size_t i = 0; i < sizeof(*ip) / 2; i++)
		sum += words[i];
	check_eq(sum % 0xffff, 0);
}

static void check_ipv6_header(const struct ibv_grh *grh, size_t payload)
{
	check_eq(ntohl(grh->version_tclass_flow), 6 << 28 | 0x60 << 20 | 0x12345);
	check_eq(ntohs(grh->paylen), payload);
	check_eq(grh->next_hdr, IPPROTO_UDP);
	check_same(&grh->sgid, &a.gid, sizeof(a.gid));
	check_same(&grh->dgid, &b.gid, sizeof(b.gid));
}

/* A burst of equal datagrams may travel as one train; each still has its own header. */
CASE(grh_area_holds_the_ip_header, EVERY_PATH)
{
	options.attr.ah_attr.grh.traffic_class = 0x60;
	options.attr.ah_attr.grh.flow_label = 0x12345;
	connect_pair(UD);
	set_state(&a, IBV_QPS_SQD);
	for (int i = 0; i < 8; i++) {
		receive(&b, .id = i, .local = i * KIB, .length = KIB);
		post(&a, .op = SEND, .local = i * 100, .length = 100);
	}
	set_state(&a, IBV_QPS_RTS);
	for (int i = 0; i < 8; i++) {
		void *grh = b.buffer + i * KIB;

		check_eq(expect_recv(&b, i, OK).byte_len, GRH_SIZE + 100);
		if (path->ipv6)
			check_ipv6_header(grh, UDP_AND_TRANSPORT_BYTES + 100);
		else
			check_ipv4_header(grh + 20, UDP_AND_TRANSPORT_BYTES + 100);
		check_same(grh + GRH_SIZE, a.buffer + i * 100, 100);
	}
}

/* UCX reads the packet type from sl, where adapters put it. */
CASE(completion_names_the_sender_and_packet_type, EVERY_PATH)
{
	struct ibv_wc wc;

	connect_pair(UD);
	wc = transfer(&a, .op = SEND, .length = 10);
	check_eq(wc.src_qp, a.qp->qp_num);
	check_eq(wc.pkey_index, 0);
	check_eq(wc.sl, path->ipv6 ? 1 : 2);
}

CASE(reply_by_the_completion, EVERY_PATH)
{
	struct ibv_wc wc;

	connect_pair(UD);
	wc = transfer(&a, .op = SEND, .length = 10);
	transfer(&b, .op = SEND, .length = 10, .qpn = wc.src_qp,
		 .ah = must(ibv_create_ah_from_wc(b.pd, &wc, (struct ibv_grh *)b.buffer, 1)));
}

CASE(grh_and_payload_in_separate_buffers, EVERY_PATH)
{
	struct ibv_sge list[3];

	connect_pair(UD);
	list[0] = sge_in(&b, 0, 13);
	list[1] = sge_in(&b, 13, GRH_SIZE - 13);
	list[2] = sge_in(&b, 5000, 100);
	receive(&b, .sges = list, .sge_count = 3);
	perform(&a, OK, .op = SEND, .length = 100);
	expect_recv(&b, 0, OK);
	arrives(&b, 0, b.buffer, GRH_SIZE);
	arrives(&b, 5000, a.buffer, 100);
	expect_buffer(&b);
}

/* Had the first datagram arrived, it would have taken the receive of the second. */
static void expect_dropped(const struct work *work)
{
	/* What the direct path cannot deliver goes as a packet, to be dropped and counted. */
	if (!(path->kind & PACKETS))
		path_waive();
	receive(&b, .length = 1000);
	post_and_await(&a, work, OK);
	perform(&a, OK, .op = SEND, .length = 77);
	check_eq(expect_recv(&b, 0, OK).byte_len, GRH_SIZE + 77);
}

CASE(wrong_qkey_is_dropped_and_counted, EVERY_PATH)
{
	struct ibv_port_attr before, after;

	connect_pair(UD);
	check_ok(ibv_query_port(b.context, 1, &before));
	HERE(expect_dropped(WORK(.op = SEND, .length = 10, .qkey = QKEY + 1)));
	check_ok(ibv_query_port(b.context, 1, &after));
	check_eq(after.qkey_viol_cntr, before.qkey_viol_cntr + 1);
}

/* Anyone can send one, so it must not cost the QP its state. */
CASE(longer_than_the_receive_fails_only_that_receive, EVERY_PATH)
{
	connect_pair(UD);
	receive(&b, .id = 7, .length = 1000);
	perform(&a, OK, .op = SEND, .length = 1000 - GRH_SIZE + 1);
	expect_recv(&b, 7, IBV_WC_LOC_LEN_ERR);
	expect_buffer(&b);
	transfer(&a, .op = SEND, .length = 1000 - GRH_SIZE);
}

CASE(unknown_qp_is_dropped, EVERY_PATH)
{
	connect_pair(UD);
	HERE(expect_dropped(WORK(.op = SEND, .length = 10, .qpn = b.qp->qp_num ^ 0x800000)));
}

CASE(connected_qp_takes_no_datagram, EVERY_PATH)
{
	struct side rc[2];

	connect_pair(UD);
	connect_second(rc, RC);
	receive(&rc[1], .id = 9, .length = 1000);
	HERE(expect_dropped(WORK(.op = SEND, .length = 10, .qpn = rc[1].qp->qp_num)));
	expect_quiet(&rc[1]);
}

CASE(high_qkey_bit_means_the_qps_own, EVERY_PATH)
{
	connect_pair(UD);
	transfer(&a, .op = SEND, .length = 10, .qkey = 0x80000000);
	transfer(&a, .op = SEND, .length = 10, .qkey = 0xffffffff);
}

CASE(qkey_can_change_in_rts, DIRECT | TRAINS)
{
	struct ibv_qp_attr attr = { .qkey = 42 };

	connect_pair(UD);
	check_ok(ibv_modify_qp(b.qp, &attr, IBV_QP_QKEY));
	check_eq(query(&b).qkey, 42);
	transfer(&a, .op = SEND, .length = 10, .qkey = 42);
}

CASE(one_qp_reaches_local_and_remote_qps, WIRE)
{
	struct side near, sender;

	connect_pair(UD);
	path_waive();
	sender = a;
	open_side(&near, 0);
	near.peer = &sender;
	create_qp(&near, UD);
	raise_to(&near, IBV_QPS_RTS);
	sender.peer = &near;
	sender.ah = create_ah(&a, a.pd, near.gid);
	for (int i = 0; i < 3; i++) {
		transfer(&a, .op = SEND, .length = 100);
		transfer(&sender, .op = SEND, .length = 100);
	}
}

static union ibv_gid group(uint8_t number)
{
	union ibv_gid gid;

	inet_pton(AF_INET6, path->ipv6 ? "ff0e::100" : "::ffff:239.1.1.0", &gid);
	gid.raw[15] = number;
	return gid;
}

static void attach(struct side *side, uint8_t number)
{
	union ibv_gid gid = group(number);

	check_ok(ibv_attach_mcast(side->qp, &gid, 0));
}

static int detach(struct side *side, uint8_t number)
{
	union ibv_gid gid = group(number);

	return ibv_detach_mcast(side->qp, &gid, 0);
}

static void multicast(uint8_t number, size_t length)
{
	/* A multicast always leaves as a packet as well. */
	path_waive();
	perform(&a, OK, .op = SEND, .length = length, .qpn = MULTICAST_QPN,
		.ah = create_ah(&a, a.pd, group(number)));
}

static void expect_one_copy(struct side *member, size_t length)
{
	check_eq(expect_recv(member, 0, OK).byte_len, GRH_SIZE + length);
	check_same(member->buffer + GRH_SIZE, a.buffer, length);
	expect_quiet(member);
}

static void post_two_receives(struct side *member)
{
	receive(member, .length = 2 * KIB);
	receive(member, .id = 1, .length = 2 * KIB, .local = 2 * KIB);
}

CASE(multicast_reaches_each_member_once, DIRECT | PACKETS)
{
	struct side members[4];

	connect_pair(UD);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		open_side(&members[i], i % 2);
		members[i].peer = &members[i];
		create_qp(&members[i], UD);
		raise_to(&members[i], IBV_QPS_RTR);
		attach(&members[i], 1);
		post_two_receives(&members[i]);
	}
	post_two_receives(&b);
	multicast(1, 1000);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		context("member %zu", i);
		expect_one_copy(&members[i], 1000);
	}
	expect_quiet(&b);
}

CASE(multicast_sender_hears_itself, DIRECT | LOOP)
{
	connect_pair(UD);
	attach(&a, 1);
	receive(&a, .local = 4 * KIB, .length = KIB);
	multicast(1, 100);
	expect_recv(&a, 0, OK);
	check_same(a.buffer + 4 * KIB + GRH_SIZE, a.buffer, 100);
}

CASE(attaching_twice_gives_one_copy, DIRECT | TRAINS)
{
	connect_pair(UD);
	attach(&b, 1);
	attach(&b, 1);
	post_two_receives(&b);
	multicast(1, 100);
	expect_one_copy(&b, 100);
}

CASE(detached_qp_hears_only_its_other_group, DIRECT | TRAINS)
{
	connect_pair(UD);
	attach(&b, 1);
	attach(&b, 2);
	check_ok(detach(&b, 1));
	post_two_receives(&b);
	multicast(1, 100);
	multicast(2, 200);
	expect_one_copy(&b, 200);
}

CASE(attached_qp_cannot_be_destroyed, ANY_PATH)
{
	connect_pair(UD);
	attach(&b, 1);
	check_eq(ibv_destroy_qp(b.qp), EBUSY);
	check_eq(detach(&b, 2), EINVAL);
	check_ok(detach(&b, 1));
	check_ok(ibv_destroy_qp(b.qp));
}
