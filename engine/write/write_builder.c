#include "engine/write/write_builder.h"

static void builder_clear(void *self) {
  paimon_write_builder *builder = self;
  pm_release(builder->table);
  pm_release(builder->overwrite);
  free(builder->user);
}

paimon_status paimon_write_builder_new_stream(paimon_write_builder **out, const paimon_table *table,
                                              const char *commit_user, paimon_error *err) {
  *out = NULL;
  if (table->store->overlay != NULL) {
    return pm_invalid(err, "the view of a write is read-only");
  }
  const char *named = commit_user != NULL
                          ? commit_user
                          : pm_opt_given(&table->store->options, PM_OPT_COMMIT_USER_PREFIX);
  if (named != NULL && pm_utf8_valid_prefix(pm_slice_of(named)) < strlen(named)) {
    return pm_invalid(err, "the commit user '%s' is not valid UTF-8", named);
  }
  PM_TRY(paimon_table_check_writable(table, err));
  paimon_write_builder *builder = pm_object_new(sizeof *builder, builder_clear);
  PM_ALLOCATED(builder);
  builder->table = pm_retain(table);
  builder->streams = true;
  builder->user = commit_user != NULL ? strdup(commit_user) : pm_commit_user_new(table->store);
  if (builder->user == NULL) {
    pm_release(builder);
    return pm_no_memory(err);
  }
  *out = builder;
  return PAIMON_OK;
}

paimon_status paimon_write_builder_new_batch(paimon_write_builder **out, const paimon_table *table,
                                             paimon_error *err) {
  PM_TRY(paimon_write_builder_new_stream(out, table, NULL, err));
  (*out)->streams = false;
  return PAIMON_OK;
}

void paimon_write_builder_free(paimon_write_builder *builder) {
  pm_release(builder);
}

const char *paimon_write_builder_commit_user(const paimon_write_builder *builder) {
  return builder->user;
}

paimon_status paimon_write_builder_set_overwrite(paimon_write_builder *builder,
                                                 const paimon_option *partition, size_t count,
                                                 paimon_error *err) {
  pm_overwrite *overwrite;
  PM_TRY(pm_overwrite_new(&overwrite, builder->table->store, partition, count, err));
  pm_release(builder->overwrite);
  builder->overwrite = overwrite;
  return PAIMON_OK;
}
