// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Options and error messages, the same for every command. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "text.h"

#define MAX_OPTIONS 48

const struct command *running_command;
bool json_wanted;

static __printf(1, 0) void say(const char *format, va_list arguments)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, arguments);
	fflush(stdout);
	fputs("rxectl: ", stderr);
	text_for_terminal(stderr, message);
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	if (running_command)
		fprintf(stderr, "Try 'rxectl %s --help'.\n", running_command->name);
	else
		fputs("Try 'rxectl --help'.\n", stderr);
	exit(EXIT_USAGE);
}

void *allocated(void *memory)
{
	if (!memory)
		fail("out of memory");
	return memory;
}

static _Noreturn void show_help(void)
{
	printf("Usage: rxectl %s %s\n\n%s", running_command->name, running_command->arguments,
	       running_command->help);
	puts("  -j, --json          print JSON\n"
	     "  -h, --help          print this help");
	exit(EXIT_SUCCESS);
}

int next_option(int argc, char **argv, const struct option *own)
{
	struct option options[MAX_OPTIONS + 1] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
	};
	char letters[2 * MAX_OPTIONS + 2] = ":", *end = letters + 1;
	int option;

	for (size_t i = 2; own->name && i < MAX_OPTIONS; i++)
		options[i] = *own++;
	for (const struct option *o = options; o->name; o++) {
		if (o->val > 127 || !isalpha(o->val))
			continue;
		*end++ = o->val;
		if (o->has_arg == required_argument)
			*end++ = ':';
	}

	while ((option = getopt_long(argc, argv, letters, options, NULL)) == 'j')
		json_wanted = true;
	if (option == 'h')
		show_help();
	if (option == ':')
		fail_usage("option '%s' needs a value", argv[optind - 1]);
	if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2))
		fail_usage("unknown option '-%c'", optopt);
	if (option == '?')
		fail_usage("unknown option '%s'", argv[optind - 1]);
	return option;
}

unsigned long long parse_number(const char *what, const char *text, unsigned long long min,
				unsigned long long max)
{
	unsigned long long value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		fail_usage("%s must be a number from %llu to %llu, not '%s'", what, min, max, text);
	return value;
}

const char *optional_argument_of(int argc, char **argv)
{
	if (argc - optind > 1)
		fail_usage("unexpected argument '%s'", argv[optind + 1]);
	return optind < argc ? argv[optind] : NULL;
}
