// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* rxectl set: a device's settings, which are files in sysfs. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "driver.h"

static const enum rxe_attribute settings[] = { RXE_A_DIRECT, RXE_A_TRAINS, RXE_A_ECN };

static size_t find_setting(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (!strcmp(name, attribute_name(settings[i])))
			return i;
	if (!strcmp(name, "roce_v1"))
		fail_usage("roce_v1 is fixed when a device is made, by the module parameter roce_v1");
	fail_usage("unknown setting '%s'; there are direct, trains and ecn", name);
}

/* Takes "NAME VALUE" and "NAME=VALUE". */
static void parse_settings(char **words, const char **values)
{
	while (*words) {
		char *name = *words++, *value = strchr(name, '=');
		size_t index;

		if (value)
			*value++ = 0;
		index = find_setting(name);
		if (!value && *words)
			value = *words++;
		if (!value || (strcmp(value, "on") && strcmp(value, "off")))
			fail_usage("%s must be on or off", name);
		values[index] = value;
	}
}

static void write_setting(const char *device, const char *name, const char *value)
{
	struct phrase path = phrase("/sys/class/infiniband/%s/settings/%s", device, name);
	int file = open(path.text, O_WRONLY);

	if (file < 0 && errno == EACCES)
		fail("only the administrator may change a setting");
	if (file < 0 || write(file, value, strlen(value)) < 0)
		fail("%s: %s", path.text, strerror(errno));
	close(file);
}

static int run(int argc, char **argv)
{
	const char *name, *values[ARRAY_SIZE(settings)] = {};
	struct json json = { .out = stdout };
	struct entry *device;

	next_option(argc, argv, &(struct option) {});
	if (argc - optind < 2)
		fail_usage("name a device, a setting and its value");
	name = argv[optind];
	parse_settings(argv + optind + 1, values);

	entries_free(driver_devices(name));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (values[i])
			write_setting(name, attribute_name(settings[i]), values[i]);

	if (json_wanted) {
		device = driver_devices(name);
		json_begin_object(&json, NULL);
		entry_to_json(&json, device, 0);
		json_end_object(&json);
		entries_free(device);
	}
	return EXIT_SUCCESS;
}

const struct command set_command = {
	.name = "set",
	.summary = "change a device's settings, also under traffic",
	.arguments = "DEVICE SETTING on|off [SETTING on|off]...",
	.help = "Settings:\n"
		"  direct              copy between QPs of this host without packets\n"
		"  trains              send packets in batches, by UDP segmentation\n"
		"  ecn                 use ECN, and answer marks with congestion notifications\n\n",
	.run = run,
};
