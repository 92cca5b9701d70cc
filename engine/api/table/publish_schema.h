/* The last steps of creating or altering a table: validating a draft schema, and publishing it. */
#pragma once

#include "engine/meta/ddl/draft.h"
#include "engine/meta/history/branch.h"

/* The path of the schema file with this id, or NULL when out of memory. */
const char *pm_schema_path(pm_arena *arena, const pm_branch *branch, int64_t id);

/* Returns `status`, but as PAIMON_INVALID if the failure, such as an unknown column, means that the
 * user's CREATE or ALTER text is wrong. */
paimon_status pm_blame_ddl(paimon_status status, paimon_error *err);

/* Prints the draft into `text`, and validates the schema that is parsed from it, so that exactly
 * the bytes to be published are checked. The caller releases both, after a failure too. */
paimon_status pm_draft_finish(pm_buffer *text, pm_schema **schema, const pm_draft *draft,
                              paimon_error *err);

/* Validates the draft and publishes it as the successor of `latest`, which is NULL for a new table.
 * Returns PAIMON_EXISTS if another writer has published a schema with the same id. */
paimon_status pm_draft_publish(const pm_draft *draft, const pm_schema *latest,
                               const pm_branch *branch, const char *table_path, paimon_error *err);
