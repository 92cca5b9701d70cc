/* Reads and writes JSON metadata as cJSON trees, which an arena owns.
 *
 * cJSON keeps a number as a double, and would lose digits of Paimon's 64-bit integers. So every
 * number in our trees is a raw node, which holds JSON text that cJSON prints unchanged. A string
 * with an escaped NUL is a raw node too, since cJSON would cut it there. Use the functions here for
 * numbers and strings, and cJSON's own for the rest: cJSON_IsArray, cJSON_IsTrue,
 * cJSON_GetArraySize, cJSON_ArrayForEach, and `member->string` for a key. */
#pragma once

#include <cjson/cJSON.h>

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

typedef cJSON pm_json;

/* ---- Reading. Each function accepts NULL for a value or an object. ---- */

/* Parses one document, after any byte-order mark. Bad JSON fails with PAIMON_CORRUPT. */
paimon_status pm_json_parse(const pm_json **out, pm_arena *arena, pm_slice text, paimon_error *err);

bool pm_json_is_number(const pm_json *value);
bool pm_json_is_string(const pm_json *value);
/* Whether `value` is a string with a NUL inside. pm_json_text gives only the part before it. */
bool pm_json_holds_nul(const pm_json *value);
/* A string's content, or the spelling of a number, "true" or "false". Anything else gives "". */
const char *pm_json_text(const pm_json *value);

/* The member of that name, or NULL if it is absent or null. */
const pm_json *pm_json_member(const pm_json *object, const char *name);
/* The content of a member that is a string, or else NULL. */
const char *pm_json_string(const pm_json *object, const char *name);
/* Reads an integer member. If it is absent, this fails if `required`, or else keeps `*out`. */
paimon_status pm_json_integer(int64_t *out, const pm_json *object, const char *name, bool required,
                              paimon_error *err);

/* ---- Building ----
 *
 * A caller need not check each step. A tree remembers a failed allocation, every function accepts
 * the NULL that one gave, and printing such a tree marks the buffer as failed. `name` is the key in
 * an object, and NULL in an array. Names and strings are copied. */

pm_json *pm_json_new_object(pm_arena *arena);
pm_json *pm_json_new_array(pm_arena *arena);
pm_json *pm_json_add_object(pm_json *parent, const char *name);
pm_json *pm_json_add_array(pm_json *parent, const char *name);
void pm_json_add_null(pm_json *parent, const char *name);
void pm_json_add_boolean(pm_json *parent, const char *name, bool value);
void pm_json_add_integer(pm_json *parent, const char *name, int64_t value);
/* Adds a number that the caller has spelled, such as "1.500". */
void pm_json_add_number(pm_json *parent, const char *name, const char *spelling);
/* Adds nothing if `text` is NULL, as Java leaves out the members that are null. */
void pm_json_add_string(pm_json *parent, const char *name, const char *text);
/* Adds the content of `text` as a string, and leaves the buffer released. */
void pm_json_add_buffer(pm_json *parent, const char *name, pm_buffer *text);
/* Adds a copy of a value from any tree, or nothing if `value` is NULL. */
void pm_json_add_copy(pm_json *parent, const char *name, const pm_json *value);

/* ---- Printing ---- */

/* Appends `value` without spaces. */
void pm_json_print(pm_buffer *out, const pm_json *value);
/* Appends `value` with the line breaks and indents of the files that Java Paimon writes. */
void pm_json_print_indented(pm_buffer *out, const pm_json *value);
/* Appends `text` as a JSON string. It is for values in rows, which are printed without a tree. */
void pm_json_quote(pm_buffer *out, pm_slice text);
