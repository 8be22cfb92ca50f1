/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Running rxectl and other commands, and reading what they say. */
#ifndef TOOL_H
#define TOOL_H

#include "harness.h"

/* A copy that an ordinary user can run too. */
#define RXECTL "/run/rxectl"
#define NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* Standard output and error of a command that must succeed. */
FORMATTED(1) char *output_of(const char *format, ...);
char *read_all(FILE *stream);
#define rxectl(...) output_of(RXECTL " " __VA_ARGS__)

FORMATTED(3) void check_mention(bool wanted, const char *text, const char *format, ...);
#define expect_text(text, ...) HERE(check_mention(true, text, __VA_ARGS__))
#define expect_no_text(text, ...) HERE(check_mention(false, text, __VA_ARGS__))
int occurrences(const char *text, const char *part);

long long counter(const struct side *side, const char *name);
const char *device_of(const struct side *side);
const char *ip_of(const struct side *side);

#endif
