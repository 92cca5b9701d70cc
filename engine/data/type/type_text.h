/* Prints and parses types, both as Paimon's SQL spells them and as schema files hold them. */
#pragma once

#include "engine/base/json.h"
#include "engine/data/type/tokens.h"
#include "engine/data/type/type.h"

/* Appends what Java's asSQLString gives, such as "MAP<STRING, INT> NOT NULL". */
void pm_type_print(pm_buffer *out, const paimon_type *type);

/* Gives a name such as "VARCHAR" or "ROW". */
const char *pm_kind_name(paimon_kind kind);

/* Copies text for a message into `room` bytes, at least 4. If it is cut, it ends in dots. */
void pm_text_shorten(char *out, size_t room, pm_slice whole);

/* A type's spelling for a message. It leaves out the outermost NOT NULL, and is cut if long. */
typedef struct pm_type_label {
  char text[160];
} pm_type_label;
pm_type_label pm_type_label_of(const paimon_type *type);

/* Fails with `failure` if two of the ROW's own fields share a name or an id. */
paimon_status pm_row_check(const paimon_type *row, paimon_status failure, paimon_error *err);

/* Parses a type from the start of `*text`, in any letter case and with any NULL or NOT NULL after
 * it, and moves `*text` past it. Nested fields take ids from `*next_id` in Java's order. With
 * `sqlite_names`, TEXT, REAL, BLOB and INTEGER mean STRING, DOUBLE, BYTES and BIGINT; a VARCHAR or
 * VARBINARY with no length has no limit; and a DECIMAL needs its precision. Without, those are
 * Java's VARCHAR(1), VARBINARY(1) and DECIMAL(10, 0). Fails with PAIMON_INVALID. */
paimon_status pm_type_parse(const paimon_type **out, pm_arena *arena, pm_slice *text,
                            int32_t *next_id, bool sqlite_names, paimon_error *err);
/* The same, at the position of a parser and with the parser's `names`. */
paimon_status pm_take_type(const paimon_type **out, pm_parser *p);

/* Makes a ROW from a JSON array like "fields" in a schema file, and borrows its strings. Names and
 * ids must be distinct. An unknown type fails with PAIMON_UNSUPPORTED. */
paimon_status pm_fields_from_json(const paimon_type **out, pm_arena *arena, const pm_json *fields,
                                  paimon_error *err);

/* These add a type, or a ROW's fields, to a JSON tree, with the keys and order of Java's. */
void pm_json_add_type(pm_json *parent, const char *name, const paimon_type *type);
void pm_json_add_fields(pm_json *array, const paimon_type *row);
/* These append that same JSON as text, without spaces. */
void pm_type_to_json(pm_buffer *out, const paimon_type *type);
void pm_fields_to_json(pm_buffer *out, const paimon_type *row);
