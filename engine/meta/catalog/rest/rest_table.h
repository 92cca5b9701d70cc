/* What the parts of managed.h share. */
#pragma once

#include "engine/meta/catalog/managed.h"
#include "engine/meta/catalog/rest/rest_client.h"

/* A table's name in a catalog. The owner releases `rest`. */
typedef struct pm_rest_name {
  pm_rest *rest;
  const char *database;
  const char *table;
} pm_rest_name;

/* Splits a location, and connects to its catalog. */
paimon_status pm_rest_name_of(pm_rest_name *out, pm_arena *arena, paimon_context *context,
                              const char *location, paimon_error *err);

/* Shared (engine/base/object.h). */
typedef struct pm_rest_table {
  pm_object object;
  pm_fs fs; /* Wraps the storage's. */
  pm_arena arena;
  pm_rest_name name;
  const char *location;
  const char *id; /* Another, if the table is made anew. May be NULL. */
  const char *path;
  bool external;
  /* The reply that opened the table, until the first reader of the schema takes it. */
  _Atomic(const pm_json *) unread;
  int64_t opened_millis;
  _Atomic int64_t newest_schema_id; /* Among the snapshots seen. */
} pm_rest_table;

/* NULL unless `fs` is such a table's. */
pm_rest_table *pm_rest_table_of(const pm_fs *fs);
/* Makes `table->fs` a guard around `storage`. */
void pm_rest_table_guard(pm_rest_table *table, const pm_fs *storage);

/* Sends `call`, whose steps are those after the table's name, about the table's `branch`. */
paimon_status pm_rest_table_send(pm_rest_call *call, pm_arena *arena, const pm_branch *branch,
                                 paimon_error *err);
/* The same, for a change whose reply says nothing. The steps and `body`, which it releases, may be
 * NULL. */
paimon_status pm_rest_table_change(const pm_branch *branch, const char *method, const char *step,
                                   const char *next_step, pm_buffer *body, paimon_error *err);

/* The source of the table's storage credentials, which the caller releases; NULL for the
 * context's own. */
paimon_status pm_rest_credentials(pm_credential_source **out, const pm_rest_table *table,
                                  pm_cache *cache, paimon_error *err);
