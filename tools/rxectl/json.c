// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Writes JSON that is valid whatever bytes its strings hold. */
#include <inttypes.h>
#include <string.h>

#include "json.h"
#include "text.h"

static void quote(FILE *out, const char *bytes, size_t len)
{
	fputc('"', out);
	for (size_t at = 0, size; at < len; at += size ?: 1) {
		uint32_t c = 0xfffd;

		size = text_decode(bytes + at, len - at, &c);
		if (c == '"' || c == '\\')
			fprintf(out, "\\%c", c);
		else if (c >= 0x20 && c < 0x7f)
			fputc(c, out);
		else if (c < 0x10000)
			fprintf(out, "\\u%04x", c);
		else
			fprintf(out, "\\u%04x\\u%04x", 0xd800 + ((c - 0x10000) >> 10),
				0xdc00 + (c & 0x3ff));
	}
	fputc('"', out);
}

static void new_line(struct json *json)
{
	fprintf(json->out, "\n%*s", 2 * json->depth, "");
}

static void begin_value(struct json *json, const char *key)
{
	if (json->depth) {
		if (json->has_members)
			fputc(',', json->out);
		new_line(json);
	}
	json->has_members = true;
	if (key) {
		quote(json->out, key, strlen(key));
		fputs(": ", json->out);
	}
}

static void open_bracket(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc(bracket, json->out);
	json->depth++;
	json->has_members = false;
}

static void close_bracket(struct json *json, char bracket)
{
	json->depth--;
	if (json->has_members)
		new_line(json);
	fputc(bracket, json->out);
	json->has_members = true;
	if (!json->depth)
		fputc('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	open_bracket(json, key, '{');
}

void json_end_object(struct json *json)
{
	close_bracket(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	open_bracket(json, key, '[');
}

void json_end_array(struct json *json)
{
	close_bracket(json, ']');
}

void json_bytes(struct json *json, const char *key, const char *bytes, size_t len)
{
	begin_value(json, key);
	quote(json->out, bytes, len);
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		json_bytes(json, key, text, strlen(text));
	else
		json_null(json, key);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, value);
}

void json_int(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}

void json_null(struct json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->out);
}
