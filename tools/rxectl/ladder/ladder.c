// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* rxectl ladder: a capture as a sequence diagram. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ladder/draw.h"
#include "ladder/ladder.h"
#include "ladder/marks.h"

struct request {
	const char *path, *svg;
	uint32_t qp;
	size_t limit;
	bool all;
};

static struct request parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "svg", required_argument, NULL, 's' },
		{ "qp", required_argument, NULL, 'q' },
		{ "count", required_argument, NULL, 'c' },
		{ "all", no_argument, NULL, 'a' },
		{}
	};
	struct request request = { .qp = QP_UNKNOWN, .limit = SIZE_MAX };
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 's')
			request.svg = optarg;
		else if (option == 'q')
			request.qp = parse_number("--qp", optarg, 0, 0xffffff);
		else if (option == 'c')
			request.limit = parse_number("--count", optarg, 1, UINT32_MAX);
		else
			request.all = true;
	}
	if (argc - optind != 1)
		fail_usage("name one capture file, or - for standard input");
	if (request.svg && json_wanted)
		fail_usage("choose either --svg or --json");
	request.path = argv[optind];
	return request;
}

static void keep_only_qp(struct connection **link, uint32_t qp)
{
	while (*link) {
		struct connection *connection = *link;

		if (connection->ends[0].qp == qp || connection->ends[1].qp == qp) {
			link = &connection->next;
			continue;
		}
		*link = connection->next;
		connection->next = NULL;
		connections_free(connection);
	}
}

static void write_svg(const char *path, const struct connection *list, const char *title)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "w") : stdout;

	if (!out)
		fail("%s: %s", path, strerror(errno));
	draw_svg(out, list, title);
	if (out != stdout && (ferror(out) || fclose(out)))
		fail("%s: %s", path, strerror(errno));
}

static int run(int argc, char **argv)
{
	struct request request = parse(argc, argv);
	struct capture capture = {};
	struct connection *list;

	capture_read(&capture, request.path, request.limit);
	list = connections_find(&capture);
	if (request.qp != QP_UNKNOWN)
		keep_only_qp(&list, request.qp);
	if (!list)
		fail("%s: no packet to or from QP %u", capture.name, request.qp);

	for (struct connection *connection = list; connection; connection = connection->next) {
		marks_add(connection);
		if (!request.all && !json_wanted)
			marks_fold(connection);
	}
	if (json_wanted)
		draw_json(stdout, list, &capture);
	else if (request.svg)
		write_svg(request.svg, list, basename(capture.name));
	else
		draw_text(stdout, list, isatty(STDOUT_FILENO) && !getenv("NO_COLOR"));

	connections_free(list);
	free(capture.packets);
	return capture.damaged ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command ladder_command = {
	.name = "ladder",
	.summary = "draw a capture as a sequence diagram",
	.arguments = "[OPTIONS] FILE",
	.help = "Draws each connection in a pcap or pcapng FILE (- is standard input), and marks\n"
		"losses, NAKs, retransmissions, RNR waits and bad ICRCs.\n\n"
		"  -s, --svg FILE      write SVG to FILE (- is standard output)\n"
		"  -q, --qp NUMBER     draw only the connections of this QP\n"
		"  -c, --count NUMBER  read only this many RoCE packets\n"
		"  -a, --all           give every packet its own row\n",
	.run = run,
};
