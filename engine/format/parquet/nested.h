/* Reads a nested Parquet column. It rebuilds the lists, maps and rows from the repetition and
 * definition levels of the leaves, which are the scalar columns that the file stores. */
#pragma once

#include "engine/format/parquet/page.h"

typedef struct pq_nested pq_nested;

/* Prepares to read the top-level column `node` as `type`. Both must outlive the reader. */
paimon_status pm_pq_nested_open(pq_nested **out, const pq_schema *schema, const pq_node *node,
                                const paimon_type *type, paimon_error *err);
paimon_status pm_pq_nested_read(paimon_vector **out, pq_nested *nested, pq_reading *reading,
                                const pm_window *window, paimon_error *err);
/* Accepts NULL. */
void pm_pq_nested_free(pq_nested *nested);

/* Calls `visit` for each leaf that reading `node` as `type` needs, so that it can be prefetched. If
 * `node` cannot be read as `type`, it visits nothing. */
typedef void (*pq_leaf_visitor)(const pq_node *leaf, void *context);
void pm_pq_nested_leaves(const pq_schema *schema, const pq_node *node, const paimon_type *type,
                         pq_leaf_visitor visit, void *context);
