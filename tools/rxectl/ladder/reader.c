// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From a capture file to its RoCE packets: the link, IP and UDP layers. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <net/ethernet.h>
#include <netpacket/packet.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "cli.h"
#include "ladder/reader.h"

#define ETHERTYPE_ROCE_V1	0x8915
#define ROCE_V2_PORT		4791
#define UDP_BYTES		8
#define IPV6_BYTES		40
#define MAX_IPV4_BYTES		60
#define ECN_CONGESTED		3

enum verdict { ROCE, OTHER, CUT };

struct frame {
	const uint8_t *at;	/* moves up through the layers */
	size_t captured;	/* bytes from there */
	size_t len;		/* the same on the wire, once the network layer has said */
	const uint8_t *network;
	uint32_t ethertype;
	struct packet packet;
};

static bool skip(struct frame *frame, size_t bytes)
{
	if (frame->captured < bytes)
		return false;
	frame->at += bytes;
	frame->captured -= bytes;
	return true;
}

static bool is_supported(int link)
{
	return link == DLT_EN10MB || link == DLT_LINUX_SLL || link == DLT_LINUX_SLL2 ||
	       link == DLT_RAW || link == DLT_IPV4 || link == DLT_IPV6;
}

static bool skip_link_layer(struct frame *frame, int link)
{
	const uint8_t *header = frame->at;

	if (link == DLT_EN10MB) {
		if (!skip(frame, 14))
			return false;
		frame->ethertype = big_endian(header + 12, 2);
	} else if (link == DLT_LINUX_SLL) {
		if (!skip(frame, 16))
			return false;
		frame->ethertype = big_endian(header + 14, 2);
		frame->packet.vantage = header[1] == PACKET_OUTGOING;
	} else if (link == DLT_LINUX_SLL2) {
		if (!skip(frame, 20))
			return false;
		frame->ethertype = big_endian(header, 2);
		frame->packet.vantage = big_endian(header + 4, 4) << 1 |
					(header[10] == PACKET_OUTGOING);
	} else {
		if (!frame->captured)
			return false;
		frame->ethertype = header[0] >> 4 == 4 ? ETHERTYPE_IP : ETHERTYPE_IPV6;
	}

	while (frame->ethertype == ETH_P_8021Q || frame->ethertype == ETH_P_8021AD) {
		if (!skip(frame, 4))
			return false;
		frame->ethertype = big_endian(frame->at - 2, 2);
	}
	return true;
}

static enum verdict skip_udp(struct frame *frame)
{
	const uint8_t *udp = frame->at;

	if (frame->captured >= 4 && big_endian(udp + 2, 2) != ROCE_V2_PORT)
		return OTHER;
	if (!skip(frame, UDP_BYTES))
		return CUT;
	if (big_endian(udp + 4, 2) < UDP_BYTES)
		return OTHER;
	frame->packet.source_port = big_endian(udp, 2);
	frame->len = big_endian(udp + 4, 2) - UDP_BYTES;
	return ROCE;
}

static void map_ipv4(struct in6_addr *address, const uint8_t *ipv4)
{
	memset(address->s6_addr + 10, 0xff, 2);
	memcpy(address->s6_addr + 12, ipv4, 4);
}

static enum verdict skip_ipv4(struct frame *frame)
{
	const uint8_t *ip = frame->at;

	if (!skip(frame, 20))
		return CUT;
	/* RoCE is never fragmented. */
	if (ip[9] != IPPROTO_UDP || (ip[0] & 15) < 5 || big_endian(ip + 6, 2) & 0x3fff)
		return OTHER;
	if (!skip(frame, (ip[0] & 15) * 4 - 20))
		return CUT;
	frame->packet.congested = (ip[1] & 3) == ECN_CONGESTED;
	map_ipv4(&frame->packet.from, ip + 12);
	map_ipv4(&frame->packet.to, ip + 16);
	return skip_udp(frame);
}

/* The GRH of RoCE v1 has the layout of an IPv6 header. */
static enum verdict skip_ipv6(struct frame *frame)
{
	const uint8_t *ip = frame->at;

	if (!skip(frame, IPV6_BYTES))
		return CUT;
	memcpy(&frame->packet.from, ip + 8, 16);
	memcpy(&frame->packet.to, ip + 24, 16);
	if (frame->ethertype == ETHERTYPE_ROCE_V1) {
		frame->len = big_endian(ip + 4, 2);
		return ROCE;
	}
	frame->packet.congested = (ip[1] >> 4 & 3) == ECN_CONGESTED;
	return ip[6] == IPPROTO_UDP ? skip_udp(frame) : OTHER;
}

static enum verdict find_bth(struct frame *frame, int link)
{
	enum verdict verdict = OTHER;

	if (!skip_link_layer(frame, link))
		return CUT;
	frame->network = frame->at;
	if (frame->ethertype == ETHERTYPE_IP)
		verdict = skip_ipv4(frame);
	else if (frame->ethertype == ETHERTYPE_IPV6 || frame->ethertype == ETHERTYPE_ROCE_V1)
		verdict = skip_ipv6(frame);
	if (verdict != ROCE)
		return verdict;
	if (frame->len < BTH_BYTES + ICRC_BYTES)
		return OTHER;
	if (frame->captured > frame->len)
		frame->captured = frame->len;
	return frame->captured < BTH_BYTES ? CUT : ROCE;
}

/* The ICRC counts as ones the fields that may change on the way. */
static bool icrc_is_right(const struct frame *frame)
{
	uint8_t masked[8 + MAX_IPV4_BYTES + UDP_BYTES + BTH_BYTES], *ip = masked + 8;
	size_t lower = frame->at - frame->network;
	uint32_t crc, carried;

	memset(masked, 0xff, 8);
	memcpy(ip, frame->network, lower + BTH_BYTES);
	if (frame->ethertype == ETHERTYPE_IP) {
		ip[1] = 0xff;
		ip[8] = 0xff;
		memset(ip + 10, 0xff, 2);
	} else {
		ip[0] |= 0x0f;
		memset(ip + 1, 0xff, 3);
		ip[7] = 0xff;
	}
	if (frame->ethertype != ETHERTYPE_ROCE_V1)
		memset(ip + lower - 2, 0xff, 2);
	ip[lower + 4] = 0xff;

	crc = crc32(0, masked, 8 + lower + BTH_BYTES);
	crc = crc32(crc, frame->at + BTH_BYTES, frame->len - BTH_BYTES - ICRC_BYTES);
	memcpy(&carried, frame->at + frame->len - ICRC_BYTES, ICRC_BYTES);
	return crc == le32toh(carried);
}

static struct packet *append(struct capture *capture)
{
	if (capture->count == capture->room) {
		capture->room = capture->room * 2 + 256;
		capture->packets = allocated(reallocarray(capture->packets, capture->room,
							  sizeof(*capture->packets)));
	}
	return &capture->packets[capture->count++];
}

static void add_packets(struct capture *capture, struct frame *frame, size_t limit)
{
	bool whole = frame->captured == frame->len;
	bool intact = whole && icrc_is_right(frame);
	size_t frame_len = frame->len;

	while (capture->count < limit) {
		size_t len = intact ? frame->len :
			     packet_first_of_train(frame->at, frame->captured, frame->len);
		struct packet *packet = append(capture);

		*packet = frame->packet;
		packet_decode(packet, frame->at, frame->captured < len ? frame->captured : len, len);
		/* A train's ICRCs are for IP headers that do not exist yet. */
		packet->bad_icrc = whole && !intact && len == frame_len;
		if (len == frame->len)
			break;
		skip(frame, len);
		frame->len -= len;
	}
}

static pcap_t *open_capture(const char *path, const char *name)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *pcap;
	int first, link;

	if (!file)
		fail("%s: %s", name, strerror(errno));
	first = getc(file);
	if (first == EOF)
		fail("%s: %s", name, ferror(file) ? strerror(errno) : "the file is empty");
	if (first == 0x1f)
		fail("%s: looks compressed; try: zcat FILE | rxectl ladder -", name);
	ungetc(first, file);

	pcap = pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error);
	if (!pcap)
		fail("%s: cannot be read as pcap or pcapng: %s", name, error);
	link = pcap_datalink(pcap);
	if (!is_supported(link))
		fail("%s: its link type is %s, not Ethernet, Linux cooked or raw IP", name,
		     pcap_datalink_val_to_description_or_dlt(link));
	return pcap;
}

static void explain_missing_packets(const struct capture *capture, int snap_length)
{
	if (capture->cut_frames)
		complain("%s: %" PRIu64 " frames end before the PSN (snap length %d; 128 is enough)",
			 capture->name, capture->cut_frames, snap_length);
	if (capture->count)
		return;
	if (capture->cut_frames || capture->damaged)
		exit(EXIT_FAILURE);
	fail("%s: no RoCE packet (UDP port 4791 or EtherType 0x8915) among %" PRIu64 " frames",
	     capture->name, capture->frames);
}

/* Some kernels stamp the two directions of an interface from different clocks. */
static void check_clock(const struct capture *capture)
{
	for (size_t i = 1; i < capture->count; i++) {
		const struct packet *packet = &capture->packets[i];

		if ((int64_t)((uint64_t)packet[-1].time - packet->time) > 1000000000) {
			complain("%s: the clock jumps back at frame %" PRIu64 "; times will mislead",
				 capture->name, packet->frame);
			return;
		}
	}
}

void capture_read(struct capture *capture, const char *path, size_t limit)
{
	struct pcap_pkthdr *header;
	const uint8_t *bytes;
	uint64_t start = 0;
	int status = 1;
	pcap_t *pcap;

	capture->name = strcmp(path, "-") ? path : "standard input";
	pcap = open_capture(path, capture->name);

	while (capture->count < limit && (status = pcap_next_ex(pcap, &header, &bytes)) == 1) {
		uint64_t time = header->ts.tv_sec * 1000000000ULL + header->ts.tv_usec;
		struct frame frame = { .at = bytes, .captured = header->caplen };
		enum verdict verdict = find_bth(&frame, pcap_datalink(pcap));

		if (!capture->frames++)
			start = time;
		frame.packet.frame = capture->frames;
		frame.packet.time = time - start;
		if (verdict == ROCE)
			add_packets(capture, &frame, limit);
		else if (verdict == CUT && header->caplen < header->len)
			capture->cut_frames++;
	}
	if (status == PCAP_ERROR) {
		complain("%s: cannot be read after frame %" PRIu64 ": %s", capture->name,
			 capture->frames, pcap_geterr(pcap));
		capture->damaged = true;
	}
	explain_missing_packets(capture, pcap_snapshot(pcap));
	check_clock(capture);
	pcap_close(pcap);
}
