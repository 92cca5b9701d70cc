/* A table of a REST catalog, and the functions of its pm_catalog_kind and pm_branch_ops. */
#pragma once

#include "engine/meta/catalog/catalog.h"
#include "engine/meta/catalog/rest/rest_client.h"

/* Reference-counted (engine/base/object.h). */
typedef struct pm_rest_table {
  pm_catalog_table base;
  pm_fs guard; /* See pm_rest_table_guard. */
  pm_arena arena;
  pm_rest *rest;
  pm_table_name name;
  const char *id; /* The server's id, which changes if the table is created again. May be NULL. */
  bool external;
  /* The reply from opening the table. The first request for the schema uses it and clears this. */
  _Atomic(const pm_json *) unread;
  int64_t opened_millis;
  _Atomic int64_t newest_schema_id; /* The highest schema id in the snapshots seen so far. */
} pm_rest_table;

static inline pm_rest_table *pm_rest_table_of(const pm_branch *branch) {
  return (pm_rest_table *)branch->context->catalog_table;
}

/* Gives the table a file system that passes calls on to `storage`, but refuses to write the
 * snapshots and schemas that only the server may write. */
void pm_rest_table_guard(pm_rest_table *table, const pm_fs *storage);

/* Sends a request about one branch of the table. `call->steps` is the part of the path after the
 * table's name. */
paimon_status pm_rest_table_send(pm_rest_call *call, pm_arena *arena, const pm_branch *branch,
                                 paimon_error *err);

/* Gives the source of the table's storage credentials, which the caller releases. It is NULL if the
 * context's own credentials are to be used. */
paimon_status pm_rest_credentials(pm_credential_source **out, const pm_rest_table *table,
                                  pm_cache *cache, paimon_error *err);

/* ---- These are documented in pm_catalog_kind and pm_branch_ops ---- */

paimon_status pm_rest_open_table(paimon_context **out, paimon_context *context,
                                 const char *location, paimon_error *err);
paimon_status pm_rest_alter(const pm_branch *branch, const pm_schema *from, const pm_schema *to,
                            paimon_error *err);
paimon_status pm_rest_undo_create(const pm_branch *branch, paimon_error *err);
paimon_status pm_rest_latest_snapshot(pm_snapshot **out, const pm_branch *branch,
                                      paimon_error *err);
paimon_status pm_rest_commit(bool *uncertain, const pm_store *store, const pm_snapshot *base,
                             pm_slice text, const pm_buffer *delta, paimon_error *err);
paimon_status pm_rest_create_branch(const pm_branch *from, const char *name, const char *tag,
                                    paimon_error *err);
paimon_status pm_rest_delete_branch(const pm_branch *from, const char *name, paimon_error *err);
paimon_status pm_rest_rollback(const pm_branch *branch, int64_t id, const char *tag,
                               paimon_error *err);
