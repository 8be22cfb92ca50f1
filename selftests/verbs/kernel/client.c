// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs the cases of the test module in ../module, as a kernel client of the driver. */
#include <fcntl.h>

#include "harness.h"

#define CONTROL "/sys/module/rxe_verbs_test/parameters/run"

static const char *names[64];

static void run_in_kernel(const void *row)
{
	int log = open_kernel_log(), control = open(CONTROL, O_WRONLY), error;
	char command[128];

	check(control >= 0);
	open_sides();
	snprintf(command, sizeof(command), "%s %s %d %s %d", *(const char **)row,
		 path->device[0], a.gid_index, path->device[1], b.gid_index);
	error = write(control, command, strlen(command)) < 0 ? errno : 0;
	if (error) {
		print_kernel_log(log);
		fail("the module reports: %s", strerror(error));
	}
	/* Every case of the module moves at least one message. */
	path_carried_traffic();
}

static void __attribute__((__constructor__)) declare_cases_of_module(void)
{
	static struct test_case test = {
		__FILE__, "module", run_in_kernel, EVERY_PATH,
		.rows = names, .row_size = sizeof(*names),
	};
	FILE *list = fopen(CONTROL, "r");
	char name[80];

	if (!list)
		fail("no test module: start this program through selftests/verbs/run");
	while (fscanf(list, "%79s", name) == 1) {
		check(test.row_count < ARRAY_SIZE(names));
		names[test.row_count++] = must(strdup(name));
	}
	fclose(list);
	case_register(&test);
}
