/* Reads a nested column, by rebuilding its lists, maps and rows from the levels of its leaves. */
#pragma once

#include "engine/format/parquet/page.h"

typedef struct pq_nested pq_nested;

/* Matches `type` with the top-level `node`. Both must outlive the result. */
paimon_status pm_pq_nested_open(pq_nested **out, const pq_schema *schema, const pq_node *node,
                                const paimon_type *type, paimon_error *err);
paimon_status pm_pq_nested_read(paimon_vector **out, pq_nested *nested, pq_reading *reading,
                                const pm_window *window, paimon_error *err);
/* Accepts NULL. */
void pm_pq_nested_free(pq_nested *nested);

/* Visits the leaves that are needed to read `node` as `type`, or none if that is impossible. */
typedef void (*pq_leaf_visitor)(const pq_node *leaf, void *context);
void pm_pq_nested_leaves(const pq_schema *schema, const pq_node *node, const paimon_type *type,
                         pq_leaf_visitor visit, void *context);
