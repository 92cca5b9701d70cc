#include "engine/api/table/publish_schema.h"

#include <inttypes.h>

#include "engine/data/text/parse.h"
#include "engine/merge/engine.h"
#include "engine/meta/catalog/catalog_table.h"
#include "engine/meta/ddl/validate.h"

const char *pm_schema_path(pm_arena *arena, const pm_branch *branch, int64_t id) {
  return pm_arena_format(arena, "%s/schema/schema-%" PRId64, branch->path, id);
}

paimon_status pm_blame_ddl(paimon_status status, paimon_error *err) {
  return status == PAIMON_NOT_FOUND ? err->status = PAIMON_INVALID : pm_blame_caller(status, err);
}

static paimon_status check_branches(const pm_schema *schema, pm_arena *arena,
                                    const pm_branch *branch, const char *table_path,
                                    paimon_error *err) {
  static const pm_option_id naming[] = {PM_OPT_SCAN_FALLBACK_BRANCH, PM_OPT_SCAN_PRIMARY_BRANCH};
  for (size_t i = 0; i < PM_COUNT(naming); i++) {
    const char *name = pm_opt_given(&schema->options, naming[i]);
    if (name == NULL || name[0] == 0) {
      continue;
    }
    pm_branch other;
    pm_ids ids;
    PM_TRY(pm_branch_init(&other, arena, branch->fs, branch->context, table_path, name, err));
    PM_TRY(pm_branch_ids(&ids, arena, &other, "schema", err));
    if (ids.count == 0) {
      return pm_invalid(err, "option '%s': there is no branch '%s'", pm_opt_key(naming[i]), name);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_draft_finish(pm_buffer *text, pm_schema **schema, const pm_draft *draft,
                              paimon_error *err) {
  const pm_engine *engine;
  PM_TRY(pm_blame_ddl(pm_draft_print(text, draft, err), err));
  PM_TRY(pm_blame_ddl(pm_schema_parse(schema, pm_buffer_slice(text), err), err));
  PM_TRY(pm_blame_ddl(pm_schema_validate(*schema, draft->arena, err), err));
  return (*schema)->key.count == 0
             ? PAIMON_OK
             : pm_blame_ddl(pm_engine_new(&engine, draft->arena, *schema, &(*schema)->options, err),
                            err);
}

paimon_status pm_draft_publish(const pm_draft *draft, const pm_schema *latest,
                               const pm_branch *branch, const char *table_path, paimon_error *err) {
  const char *path = pm_schema_path(draft->arena, branch, draft->id);
  PM_ALLOCATED(path);
  pm_buffer text = {0};
  pm_schema *schema = NULL;
  bool uncertain = false;
  paimon_status status;
  PM_STEP(pm_draft_finish(&text, &schema, draft, err));
  PM_STEP(check_branches(schema, draft->arena, branch, table_path, err));
  if (latest != NULL && pm_catalog_ops(branch)->alter != NULL) {
    status = pm_blame_ddl(pm_catalog_ops(branch)->alter(branch, latest, schema, err), err);
    if (status == PAIMON_EXISTS) {
      /* Callers would retry this as a lost race, but from a catalog it means a name is taken. */
      status = err->status = PAIMON_INVALID;
    }
  } else {
    status = branch->fs->publish(&uncertain, branch->fs, path, pm_buffer_slice(&text), err);
  }
  if (status != PAIMON_EXISTS && uncertain) {
    status = pm_within(status, err, "the schema may have been published all the same");
  }

done:
  pm_release(schema);
  pm_buffer_release(&text);
  return status;
}
