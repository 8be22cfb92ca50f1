// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <arpa/inet.h>
#include <stdarg.h>

#include "tool.h"

static void __attribute__((__constructor__)) copy_the_tool(void)
{
	shell("exec cp build/tools/rxectl/rxectl " RXECTL);
}

char *read_all(FILE *stream)
{
	char *text = NULL;
	size_t size;

	return getdelim(&text, &size, 0, stream) < 0 ? "" : text;
}

char *output_of(const char *format, ...)
{
	char command[512] = "exec 2>&1; ", *text;
	size_t used = strlen(command);
	va_list arguments;
	FILE *stream;

	va_start(arguments, format);
	vsnprintf(command + used, sizeof(command) - used, format, arguments);
	va_end(arguments);
	stream = must(popen(command, "r"));
	text = read_all(stream);
	if (pclose(stream))
		fail("failed: %s: %s", command + used, text);
	return text;
}

void check_mention(bool wanted, const char *text, const char *format, ...)
{
	va_list arguments;
	char part[512];

	va_start(arguments, format);
	vsnprintf(part, sizeof(part), format, arguments);
	va_end(arguments);
	if (!strstr(text, part) == wanted)
		fail("\"%s\" %s in: %.3000s", part, wanted ? "is not" : "is", text);
}

int occurrences(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

const char *device_of(const struct side *side)
{
	return path->device[side->end];
}

long long counter(const struct side *side, const char *name)
{
	return read_number("/sys/class/infiniband/%s/ports/1/hw_counters/%s", device_of(side), name);
}

const char *ip_of(const struct side *side)
{
	return inet_ntop(path->ipv6 ? AF_INET6 : AF_INET, side->gid.raw + (path->ipv6 ? 0 : 12),
			 malloc(INET6_ADDRSTRLEN), INET6_ADDRSTRLEN);
}
