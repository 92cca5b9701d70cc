/* Parses and prints Avro schemas, and maps them to and from Paimon's types. */
#pragma once

#include "engine/data/type/type.h"

typedef enum pm_avro_kind {
  PM_AVRO_NULL,
  PM_AVRO_BOOLEAN,
  PM_AVRO_INT,
  PM_AVRO_LONG,
  PM_AVRO_FLOAT,
  PM_AVRO_DOUBLE,
  PM_AVRO_BYTES,
  PM_AVRO_STRING,
  PM_AVRO_FIXED,
  PM_AVRO_ENUM,
  PM_AVRO_ARRAY,
  PM_AVRO_MAP,
  PM_AVRO_RECORD,
  PM_AVRO_UNION,
} pm_avro_kind;

/* Avro's logical types. One that is unknown, or does not suit the node's kind, is ignored. */
typedef enum pm_avro_meaning {
  PM_AVRO_PLAIN,
  PM_AVRO_DECIMAL,
  PM_AVRO_UUID,
  PM_AVRO_DATE,
  PM_AVRO_TIME,
  PM_AVRO_TIMESTAMP,
  PM_AVRO_LOCAL_TIMESTAMP,
  PM_AVRO_ENTRIES, /* An array of key and value records that stands for a map. */
} pm_avro_meaning;

typedef struct pm_avro_member {
  pm_slice name; /* Followed by a NUL. */
  const struct pm_avro_node *node;
} pm_avro_member;

/* One type of a schema. Named types are shared, so the nodes form a graph, but it has no cycle. */
typedef struct pm_avro_node {
  pm_avro_kind kind;
  pm_avro_meaning meaning;
  int64_t unit_nanos; /* The nanoseconds in one unit of a time or timestamp. */
  int64_t precision;
  int64_t scale;
  int64_t size; /* The size of a FIXED. */
  /* A record's fields, a union's branches, an array's item, a map's key and value, or an enum's
   * symbols. A symbol has no node. */
  const pm_avro_member *members;
  size_t member_count;
  bool takes_bytes; /* False if values encode to zero bytes, as null and an empty record do. */
  size_t weight;    /* The number of nodes here and below, counting each use of a shared one. */
  size_t height;
} pm_avro_node;

const char *pm_avro_kind_name(pm_avro_kind kind);

/* Parses a schema into `arena`. Refuses a recursive one. */
paimon_status pm_avro_schema_parse(const pm_avro_node **out, pm_arena *arena, pm_slice json,
                                   paimon_error *err);

/* The number of a union's branches that are not null. */
size_t pm_avro_value_branches(const pm_avro_node *choice);
/* Whether a union is mixed. A mixed union reads as a ROW with the fields "member0", "member1" and
 * so on, one for each branch but null. A union is not mixed if it has only one such branch, or only
 * int and long, or only float and double. */
bool pm_avro_is_mixed(const pm_avro_node *choice);

/* Gives the type of `node` for a file that is read without a table. */
paimon_status pm_avro_describe(const paimon_type **out, pm_arena *arena, const pm_avro_node *node,
                               paimon_error *err);

/* Whether a map is written as an array of records, because its keys are not strings. */
static inline bool pm_avro_stores_entries(const paimon_type *list) {
  return list->field_count == 2 && !pm_type_is_string(list->fields[0].type);
}

/* Whether a child of `parent` is written as a union with null. */
static inline bool pm_avro_stores_union(const paimon_type *parent, size_t child) {
  if (parent->layout == PAIMON_LAYOUT_LIST && parent->field_count == 2 &&
      !pm_avro_stores_entries(parent)) {
    return child == 1 && (parent->kind == PAIMON_MULTISET || parent->fields[1].type->nullable);
  }
  return parent->fields[child].type->nullable;
}

/* Appends the schema that Java Paimon writes for `row`. It refuses what Java refuses. */
paimon_status pm_avro_schema_print(pm_buffer *out, const paimon_type *row, paimon_error *err);
