// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* rxectl capture: the driver's packets as pcap. */
#include <errno.h>
#include <pcap.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "commands.h"
#include "driver.h"

#define MAX_SNAP_LENGTH	262144
#define BATCH		256	/* frames between two looks at the signals */

struct capture {
	const char *device, *path;
	unsigned long long limit, count;
	unsigned int snap_length, seconds;
	int buffer_bytes;
	struct mnl_socket *socket;
	pcap_dumper_t *out;
};

static struct capture parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "write", required_argument, NULL, 'w' },
		{ "count", required_argument, NULL, 'c' },
		{ "duration", required_argument, NULL, 'd' },
		{ "snap", required_argument, NULL, 's' },
		{ "buffer", required_argument, NULL, 'B' },
		{}
	};
	struct capture capture = {
		.path = "-", .limit = -1, .snap_length = MAX_SNAP_LENGTH, .buffer_bytes = 64 << 20,
	};
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'w')
			capture.path = optarg;
		else if (option == 'c')
			capture.limit = parse_number("--count", optarg, 1, INT64_MAX);
		else if (option == 'd')
			capture.seconds = parse_number("--duration", optarg, 1, INT32_MAX);
		else if (option == 's')
			capture.snap_length = parse_number("--snap", optarg, 1, MAX_SNAP_LENGTH);
		else
			capture.buffer_bytes = parse_number("--buffer", optarg, 16, 1 << 20) << 10;
	}
	capture.device = optional_argument_of(argc, argv);
	if (!strcmp(capture.path, "-") && isatty(STDOUT_FILENO))
		fail_usage("pcap is no use on a terminal: give --write FILE, or a pipe");
	return capture;
}

static void write_frame(struct capture *capture, const struct entry *entry)
{
	const struct nlattr *frame = entry->attributes[RXE_A_FRAME];
	unsigned long long ns = entry_number(entry, RXE_A_TIME_NS);
	struct pcap_pkthdr header = { .ts = { ns / 1000000000, ns % 1000000000 } };

	if (!frame || capture->count == capture->limit)
		return;

	header.len = mnl_attr_get_payload_len(frame);
	header.caplen = header.len < capture->snap_length ? header.len : capture->snap_length;
	pcap_dump((u_char *)capture->out, &header, mnl_attr_get_payload(frame));
	capture->count++;
}

static void flush(struct capture *capture)
{
	if (pcap_dump_flush(capture->out) || ferror(pcap_dump_file(capture->out)))
		fail("%s: %s", capture->path, strerror(errno));
}

/* Returns false once the socket is empty. */
static bool write_batch(struct capture *capture)
{
	static _Alignas(struct nlmsghdr) char buffer[1 << 17];
	int frames = 0;

	while (frames < BATCH && recv(mnl_socket_get_fd(capture->socket), buffer, sizeof(buffer),
				      MSG_DONTWAIT) > 0) {
		struct entry entry;

		entry_parse(&entry, (struct nlmsghdr *)buffer);
		write_frame(capture, &entry);
		frames++;
	}
	flush(capture);
	return frames == BATCH;
}

static void open_output(struct capture *capture)
{
	pcap_t *format = allocated(pcap_open_dead_with_tstamp_precision(DLT_EN10MB,
						capture->snap_length, PCAP_TSTAMP_PRECISION_NANO));

	capture->out = pcap_dump_open(format, capture->path);
	if (!capture->out)
		fail("%s", pcap_geterr(format));
	pcap_close(format);
}

/* The file is made only once the driver has agreed, so a refusal overwrites nothing. */
static void start(struct capture *capture)
{
	int on = 1, bytes = capture->buffer_bytes / 2;
	struct request request;
	struct entry *early;

	entries_free(driver_devices(capture->device));
	capture->socket = driver_open();
	/* The kernel doubles the size. Without the right to this, the request fails too. */
	setsockopt(mnl_socket_get_fd(capture->socket), SOL_SOCKET, SO_RCVBUFFORCE, &bytes,
		   sizeof(bytes));
	mnl_socket_setsockopt(capture->socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));

	request_begin(&request, RXE_CMD_START_CAPTURE, capture->device);
	early = request_send(capture->socket, &request);
	open_output(capture);
	for_each_entry(entry, early)
		write_frame(capture, entry);
	entries_free(early);
	flush(capture);
}

/* Returns how many packets were missed, or -1 if the driver has gone. */
static long long stop(struct capture *capture)
{
	struct mnl_socket *socket = driver_open();
	struct request request;
	struct entry *reply;
	long long missed;

	request_begin(&request, RXE_CMD_STOP_CAPTURE, NULL);
	request_number(&request, RXE_A_SOCKET, mnl_socket_get_portid(capture->socket));
	reply = request_try(socket, &request);
	missed = reply ? (long long)entry_number(reply, RXE_A_MISSED) : -1;
	entries_free(reply);
	mnl_socket_close(socket);

	while (write_batch(capture))
		;
	mnl_socket_close(capture->socket);
	return missed;
}

static int take_signals(void)
{
	static const int enders[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };
	sigset_t signals;
	int descriptor;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(enders); i++)
		sigaddset(&signals, enders[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	descriptor = signalfd(-1, &signals, 0);
	if (descriptor < 0)
		fail("signalfd: %s", strerror(errno));
	return descriptor;
}

static void report(const struct capture *capture, long long missed)
{
	struct json json = { .out = strcmp(capture->path, "-") ? stdout : stderr };

	if (!json_wanted) {
		complain("%llu packets captured, %s missed", capture->count,
			 missed < 0 ? "an unknown number" : phrase("%lld", missed).text);
		return;
	}
	json_begin_object(&json, NULL);
	json_uint(&json, "captured", capture->count);
	if (missed < 0)
		json_null(&json, "missed");
	else
		json_uint(&json, "missed", missed);
	json_end_object(&json);
}

static int run(int argc, char **argv)
{
	struct capture capture = parse(argc, argv);
	struct pollfd waits[2] = { { take_signals(), POLLIN, 0 } };

	start(&capture);
	complain("capturing on %s", capture.device ?: "the devices of this namespace");
	alarm(capture.seconds);
	waits[1] = (struct pollfd) { mnl_socket_get_fd(capture.socket), POLLIN, 0 };
	while (capture.count < capture.limit && !waits[0].revents) {
		poll(waits, ARRAY_SIZE(waits), -1);
		write_batch(&capture);
	}

	report(&capture, stop(&capture));
	if (strcmp(capture.path, "-"))
		pcap_dump_close(capture.out);
	return EXIT_SUCCESS;
}

const struct command capture_command = {
	.name = "capture",
	.summary = "write a device's packets as pcap, same-device traffic too",
	.arguments = "[OPTIONS] [DEVICE]",
	.help = "Writes one RoCE packet per frame until it is interrupted, then says how many it\n"
		"missed. Without DEVICE it covers those whose netdev is in this namespace.\n"
		"For plain tcpdump, first: rxectl set DEVICE direct off trains off\n\n"
		"  -w, --write FILE    write to FILE (default: standard output)\n"
		"  -c, --count NUMBER  stop after this many packets\n"
		"  -d, --duration SECONDS  stop after this time\n"
		"  -s, --snap BYTES    keep only this much of each frame\n"
		"  -B, --buffer KIB    let the kernel queue this much (default 65536)\n",
	.run = run,
};
