/* Reading a nested column: its lists, maps and rows are rebuilt from the levels of its leaves. */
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

/* Visits the leaves that reading `node` as `type` takes; none if it cannot be read so. */
typedef void (*pq_leaf_visitor)(const pq_node *leaf, void *context);
void pm_pq_nested_leaves(const pq_schema *schema, const pq_node *node, const paimon_type *type,
                         pq_leaf_visitor visit, void *context);
