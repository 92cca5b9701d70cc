/* Builds the schema of a new Parquet file, with the same physical types and field ids as Java. */
#pragma once

#include "engine/format/parquet/schema.h"

typedef struct pq_leaf_plan {
  pq_node node;  /* Its type and levels. */
  pm_slice path; /* The names from the root to the leaf, as items of a Thrift list. */
  size_t depth;  /* The number of names in `path`. */
  const char *dotted_path;
} pq_leaf_plan;

/* Zero-initialised is empty. */
typedef struct pq_schema_plan {
  pm_arena arena;
  pm_buffer elements; /* The SchemaElements, encoded as items of a Thrift list. */
  size_t element_count;
  pm_buffer leaves; /* A pq_leaf_plan for each leaf, depth first. */
} pq_schema_plan;

/* Fills a zeroed plan, which the caller releases even after a failure. */
paimon_status pm_pq_schema_plan(pq_schema_plan *out, const paimon_type *columns, paimon_error *err);
void pm_pq_schema_plan_release(pq_schema_plan *plan);

/* Whether child `index` of `parent` is stored as an optional field, which may be NULL. */
static inline bool pq_is_optional(const paimon_type *parent, size_t index) {
  const bool never = parent->kind == PAIMON_VARIANT || parent->kind == PAIMON_MULTISET ||
                     (parent->kind == PAIMON_MAP && index == 0);
  return !never && parent->fields[index].type->nullable;
}
