// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Names come from users. Wherever they are printed, they stay text. */
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "text.h"

size_t text_decode(const char *bytes, size_t len, uint32_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = bytes[0];
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t value = lead & (0x7f >> size);

	if (lead < 0x80) {
		*character = lead;
		return 1;
	}
	if (lead < 0xc0 || lead >= 0xf8 || len < size)
		return 0;
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return size;
}

static bool is_printable(uint32_t c)
{
	bool turns_direction = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

	return c >= 0x20 && !(c >= 0x7f && c <= 0x9f) && !turns_direction &&
	       c != 0xfffe && c != 0xffff;
}

static void print_text(FILE *out, const char *text, const char *as_references)
{
	const char *end = text + strlen(text);

	while (text < end) {
		uint32_t character;
		size_t size = text_decode(text, end - text, &character);

		if (!size || !is_printable(character)) {
			fprintf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (strchr(as_references, *text))
			fprintf(out, "&#%u;", character);
		else
			fwrite(text, 1, size, out);
		text += size;
	}
}

void text_for_terminal(FILE *out, const char *text)
{
	print_text(out, text, "");
}

void text_for_xml(FILE *out, const char *text)
{
	print_text(out, text, "<>&\"'");
}

struct phrase phrase(const char *format, ...)
{
	struct phrase result;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof(result.text), format, arguments);
	va_end(arguments);
	return result;
}

struct phrase phrase_duration(uint64_t ns)
{
	if (ns < 1000000000)
		return phrase("%.4g ms", ns / 1e6);
	return phrase("%.1f s", ns / 1e9);
}

void print_line(const char *format, ...)
{
	va_list arguments;
	char line[1024];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	text_for_terminal(stdout, line);
	putchar('\n');
}
