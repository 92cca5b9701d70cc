/* The schema of a file to be written, with the physical types and field ids that Java gives. */
#pragma once

#include "engine/format/parquet/schema.h"

typedef struct pq_leaf_plan {
  pq_node node;  /* Its type and levels. */
  pm_slice path; /* The names down to it, as items of a Thrift list. */
  size_t depth;  /* Their number. */
  const char *dotted_path;
} pq_leaf_plan;

/* Zero-initialised is empty. */
typedef struct pq_schema_plan {
  pm_arena arena;
  pm_buffer elements; /* As items of a Thrift list. */
  size_t element_count;
  pm_buffer leaves; /* pq_leaf_plan, depth first. */
} pq_schema_plan;

/* The caller releases `out`, also after a failure. */
paimon_status pm_pq_schema_plan(pq_schema_plan *out, const paimon_type *columns, paimon_error *err);
void pm_pq_schema_plan_release(pq_schema_plan *plan);

/* Whether child `index` of `parent` is stored with room for NULL. */
static inline bool pq_is_optional(const paimon_type *parent, size_t index) {
  const bool never = parent->kind == PAIMON_VARIANT || parent->kind == PAIMON_MULTISET ||
                     (parent->kind == PAIMON_MAP && index == 0);
  return !never && parent->fields[index].type->nullable;
}
