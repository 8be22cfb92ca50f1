/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Declaring cases. Each runs in a process of its own, once for each of its paths. */
#ifndef CASE_H
#define CASE_H

#include <stdbool.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

struct test_case {
	const char *file;
	const char *name;
	void (*run)(const void *row);
	unsigned int paths;
	unsigned int seconds;	/* time limit, where the default is too short */
	bool soak;		/* only with RXE_SOAK */
	const void *rows;	/* each row starts with its name */
	size_t row_size;
	size_t row_count;
};

void case_register(const struct test_case *test);
_Noreturn void skip(const char *why);

#define CASE_REGISTER(id, ...)							\
	static void __attribute__((__constructor__)) declare_##id(void)	\
	{									\
		static const struct test_case test = {				\
			__FILE__, #id, enter_##id, __VA_ARGS__			\
		};								\
		case_register(&test);						\
	}

/* CASE(name, paths[, .seconds = N][, .soak = true]) { body } */
#define CASE(id, ...)								\
	static void case_##id(void);						\
	static void enter_##id(const void *row)					\
	{									\
		case_##id();							\
	}									\
	CASE_REGISTER(id, __VA_ARGS__)						\
	static void case_##id(void)

/* One case for each entry of a table, which the body sees as "row". */
#define CASES(id, table, ...)							\
	static void case_##id(typeof(&(table)[0]) row);			\
	static void enter_##id(const void *row)					\
	{									\
		case_##id(row);							\
	}									\
	CASE_REGISTER(id, __VA_ARGS__, .rows = (table),				\
		      .row_size = sizeof((table)[0]),				\
		      .row_count = ARRAY_SIZE(table))				\
	static void case_##id(typeof(&(table)[0]) row)

#endif
