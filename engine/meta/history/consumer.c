#include "engine/meta/history/consumer.h"

#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/confine.h"

static paimon_status locate(const char **out, pm_arena *arena, const pm_branch *branch,
                            const char *name, paimon_error *err) {
  PM_TRY(pm_branch_check_name("consumer", name, err));
  PM_ALLOCATED(*out = pm_arena_format(arena, "%s/consumer/consumer-%s", branch->path, name));
  return PAIMON_OK;
}

paimon_status pm_consumer_load(int64_t *next_snapshot, const pm_branch *branch, const char *name,
                               paimon_error *err) {
  pm_arena arena = {0};
  pm_buffer text = {0};
  const char *path;
  const pm_json *json;
  paimon_status status;
  PM_STEP(locate(&path, &arena, branch, name, err));
  PM_STEP(pm_allowed_read_all(&text, branch, path, err));
  status = pm_json_parse(&json, &arena, pm_buffer_slice(&text), err);
  if (status == PAIMON_OK) {
    status = pm_json_integer(next_snapshot, json, "nextSnapshot", true, err);
  }
  status = pm_within(status, err, "'%s'", path);

done:
  pm_buffer_release(&text);
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_consumer_save(const pm_branch *branch, const char *name, int64_t next_snapshot,
                               paimon_error *err) {
  pm_arena arena = {0};
  pm_buffer text = {0};
  const char *path;
  paimon_status status;
  pm_json *json = pm_json_new_object(&arena);
  pm_json_add_integer(json, "nextSnapshot", next_snapshot);
  pm_json_print_indented(&text, json);
  PM_STEP(pm_buffer_check(&text, err));
  PM_STEP(pm_branch_check_new_name("consumer", name, err));
  PM_STEP(locate(&path, &arena, branch, name, err));
  PM_STEP(pm_confined_replace(branch, path, pm_buffer_slice(&text), true, err));

done:
  pm_buffer_release(&text);
  pm_arena_release(&arena);
  return status;
}
