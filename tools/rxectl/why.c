// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* rxectl why: what has failed, and what is stuck. */
#include <stdlib.h>
#include <time.h>

#include "commands.h"
#include "driver.h"
#include "sentence.h"

/* A shorter wait is ordinary life. */
#define STALL_NS 100000000

struct choice {
	unsigned long long qp, pid, since_ns;
	bool with_time;
};

static struct choice parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "qp", required_argument, NULL, 'q' },
		{ "pid", required_argument, NULL, 'p' },
		{ "last", required_argument, NULL, 'l' },
		{ "time", no_argument, NULL, 't' },
		{}
	};
	struct choice choice = {};
	struct timespec now;
	int option;

	clock_gettime(CLOCK_REALTIME, &now);
	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'q')
			choice.qp = parse_number("--qp", optarg, 1, 0xffffff);
		else if (option == 'p')
			choice.pid = parse_number("--pid", optarg, 1, INT32_MAX);
		else if (option == 'l')
			choice.since_ns = (now.tv_sec - parse_number("--last", optarg, 1, now.tv_sec)) *
					  1000000000 + now.tv_nsec;
		else
			choice.with_time = true;
	}
	return choice;
}

static bool is_chosen(const struct choice *choice, const struct entry *entry)
{
	if ((choice->qp && entry_number(entry, RXE_A_QP) != choice->qp) ||
	    (choice->pid && entry_number(entry, RXE_A_PID) != choice->pid))
		return false;
	if (entry_has(entry, RXE_A_REASON))
		return entry_number(entry, RXE_A_TIME_NS) >= choice->since_ns;
	return entry_number(entry, RXE_A_WAIT_NS) >= STALL_NS;
}

static int by_time(const void *one, const void *other)
{
	unsigned long long a = entry_number(*(const struct entry * const *)one, RXE_A_TIME_NS);
	unsigned long long b = entry_number(*(const struct entry * const *)other, RXE_A_TIME_NS);

	return (a > b) - (a < b);
}

/* A cause comes before its effect at the other end. The result ends with NULL. */
static const struct entry **choose(const struct choice *choice, const struct entry *list)
{
	const struct entry **chosen;
	size_t count = 0;

	for_each_entry(entry, list)
		count++;
	chosen = allocated(calloc(count + 1, sizeof(*chosen)));
	count = 0;
	for_each_entry(entry, list)
		if (is_chosen(choice, entry))
			chosen[count++] = entry;
	qsort(chosen, count, sizeof(*chosen), by_time);
	return chosen;
}

static struct phrase time_of_day(const struct entry *record)
{
	unsigned long long ns = entry_number(record, RXE_A_TIME_NS);
	time_t seconds = ns / 1000000000;
	char text[32];

	strftime(text, sizeof(text), "%F %T", localtime(&seconds));
	return phrase("%s.%06llu ", text, ns % 1000000000 / 1000);
}

static void print_json(const struct entry **records, const struct entry **stalls)
{
	struct json json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "failures");
	for (; *records; records++) {
		json_begin_object(&json, NULL);
		json_string(&json, "text", sentence_for_record(*records).text);
		json_string(&json, "reason", reason_name(*records));
		json_uint(&json, "vendor_err", entry_number(*records, RXE_A_REASON));
		entry_to_json(&json, *records, RXE_A_REASON);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "stalls");
	for (; *stalls; stalls++) {
		json_begin_object(&json, NULL);
		json_string(&json, "text", sentence_for_stall(*stalls).text);
		entry_to_json(&json, *stalls, 0);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_text(const struct entry **records, const struct entry **stalls, bool with_time)
{
	if (!*records && !*stalls)
		puts("Nothing has failed, and no QP is stalled.");
	for (; *records; records++)
		print_line("%s%s", with_time ? time_of_day(*records).text : "",
			   sentence_for_record(*records).text);
	for (; *stalls; stalls++)
		print_line("%s", sentence_for_stall(*stalls).text);
}

static int run(int argc, char **argv)
{
	struct choice choice = parse(argc, argv);
	const char *device = optional_argument_of(argc, argv);
	struct entry *history = driver_dump(RXE_CMD_GET_HISTORY, device);
	struct entry *qps = driver_dump(RXE_CMD_GET_QPS, device);
	const struct entry **records = choose(&choice, history), **stalls = choose(&choice, qps);

	if (!history && !qps)
		entries_free(driver_devices(device));
	if (json_wanted)
		print_json(records, stalls);
	else
		print_text(records, stalls, choice.with_time);

	free(records);
	free(stalls);
	entries_free(history);
	entries_free(qps);
	return EXIT_SUCCESS;
}

const struct command why_command = {
	.name = "why",
	.summary = "explain each failure, drop and stall in one sentence",
	.arguments = "[OPTIONS] [DEVICE]",
	.help = "Explains failures and drops, oldest first, even after their program has ended. Then\n"
		"names the QPs that have been waiting for 0.1 s or more, and what for.\n\n"
		"  -q, --qp NUMBER     only this QP\n"
		"  -p, --pid NUMBER    only the QPs of this process\n"
		"  -l, --last SECONDS  only failures this recent\n"
		"  -t, --time          begin each failure with its date and time\n",
	.run = run,
};
