/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef RXECTL_CLI_H
#define RXECTL_CLI_H

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define FORMAT_CHECK(string, first)	format(printf, string, first)
#define __printf(string, first)	__attribute__((FORMAT_CHECK(string, first)))

#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *summary;
	const char *arguments;
	const char *help;		/* what follows the usage line */
	int (*run)(int argc, char **argv);
};

extern const struct command *running_command;
extern bool json_wanted;

/*
 * getopt_long(), with short options taken from the table, which ends with {}.
 * Deals with --json and --help itself, and exits on a bad option.
 */
int next_option(int argc, char **argv, const struct option *own);
unsigned long long parse_number(const char *what, const char *text, unsigned long long min,
				unsigned long long max);

/* The one argument that is left after the options, or NULL. Exits if there are more. */
const char *optional_argument_of(int argc, char **argv);

/* These print one line to standard error, whatever bytes the arguments hold. */
__printf(1, 2) void complain(const char *format, ...);
__printf(1, 2) _Noreturn void fail(const char *format, ...);
__printf(1, 2) _Noreturn void fail_usage(const char *format, ...);

/* Returns @memory, or exits if it is NULL. */
void *allocated(void *memory);

#endif
