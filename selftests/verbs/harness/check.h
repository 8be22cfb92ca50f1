/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Assertions, time and seeded randomness. A failed assertion ends the case. */
#ifndef CHECK_H
#define CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KIB 1024UL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define USEC 1000ULL
#define MSEC (1000 * USEC)
#define SEC (1000 * MSEC)

extern bool slow_kernel, soaking;
extern uint64_t seed;
/* How long to wait for something that must happen. */
extern uint64_t patience;

#define FORMATTED(place) __attribute__((format(printf, place, place + 1)))

FORMATTED(1) void note(const char *format, ...);
FORMATTED(1) _Noreturn void fail(const char *format, ...);
/* Names what a loop is at; printed only if the case fails. */
FORMATTED(1) void context(const char *format, ...);

void mark_line(const char *file, int line);
void check_true(bool holds, const char *text);
void check_within(long long got, long long low, long long high, const char *text);
void check_equal(long long got, long long expected, const char *text);
void check_bytes(const void *got, const void *expected, size_t length);

/* Makes a failure inside a helper report the line of the case that called it. */
#define HERE(call) (mark_line(__FILE__, __LINE__), call)

#define check(condition) HERE(check_true(condition, #condition))
#define check_eq(got, expected) HERE(check_equal(got, expected, #got))
#define check_ok(call) HERE(check_equal(call, 0, #call))
#define check_range(got, low, high) HERE(check_within(got, low, high, #got))
#define check_same(got, expected, length) HERE(check_bytes(got, expected, length))
#define must(call) ({ typeof(call) made = (call); HERE(check_true(made, #call)); made; })

uint64_t now(void);

struct wait {
	uint64_t deadline;
	unsigned int turns;
};

/* One turn of a polling loop: gives the CPU away, and fails the case in the end. */
void keep_waiting(struct wait *wait, const char *what);

#define wait_until(condition)							\
	for (struct wait waiting = {}; !(condition);)				\
		HERE(keep_waiting(&waiting, #condition))

/* The time that something which must not happen is given to show itself. */
void settle(void);

/* A count of rounds: fewer on the sanitizer kernel, more in a soak. */
unsigned int scaled(unsigned int rounds);

void random_seed(uint64_t stream);
uint64_t random_word(void);
uint32_t random_below(uint32_t bound);
void fill_pattern(void *buffer, size_t length, uint64_t pattern);

#endif
