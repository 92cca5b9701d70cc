#include "engine/write/builder.h"

#include "engine/base/unique.h"
#include "engine/data/parse.h"

static void replacement_clear(void *self) {
  pm_arena_release(&((pm_replacement *)self)->arena);
}

static paimon_status parse_scope(pm_replacement *r, const pm_store *store,
                                 const paimon_option *partition, size_t count, paimon_error *err) {
  const paimon_type *row = store->schema->partition_row;
  bool *given = PM_NEW(&r->arena, bool, row->field_count);
  pm_value *values = PM_NEW(&r->arena, pm_value, row->field_count);
  PM_ALLOCATED(given);
  PM_ALLOCATED(values);
  r->scope = (pm_overwrite){true, given, values};
  PM_TRY(pm_option_flag(&r->scope.dynamic, &store->options, "dynamic-partition-overwrite", err));
  r->scope.dynamic &= row->field_count > 0;
  for (size_t i = 0; i < count; i++) {
    const size_t c = pm_type_find_name(row, partition[i].key, 0);
    if (c == PM_ABSENT) {
      return pm_invalid(err, "'%s' has no partition column '%s'", store->path, partition[i].key);
    }
    given[c] = true;
    values[c] = PM_NULL_VALUE;
    if (partition[i].value != NULL) {
      const char *text = pm_arena_text(&r->arena, partition[i].value);
      PM_ALLOCATED(text);
      PM_TRY(pm_within(pm_value_parse(&values[c], row->fields[c].type, pm_slice_of(text), err), err,
                       "partition column '%s', value '%s'", partition[i].key, text));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_replacement_new(pm_replacement **out, const pm_store *store,
                                 const paimon_option *partition, size_t count, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, replacement_clear));
  const paimon_status status = parse_scope(*out, store, partition, count, err);
  if (status != PAIMON_OK) {
    pm_release(*out);
    *out = NULL;
  }
  return status;
}

paimon_status pm_replacement_admits(const pm_replacement *replacement, const pm_store *store,
                                    pm_slice partition, paimon_error *err) {
  return replacement == NULL ||
                 pm_overwrite_matches(&replacement->scope, store->schema->partition_row, partition)
             ? PAIMON_OK
             : pm_invalid(err, "a row lies outside the partition that is being overwritten");
}

static void builder_clear(void *self) {
  paimon_write_builder *builder = self;
  pm_release(builder->table);
  pm_release(builder->replacement);
  free(builder->user);
}

paimon_status paimon_write_builder_new_stream(paimon_write_builder **out, const paimon_table *table,
                                              const char *commit_user, paimon_error *err) {
  *out = NULL;
  if (table->store->overlay != NULL) {
    return pm_invalid(err, "the view of a write is read-only");
  }
  PM_TRY(paimon_table_check_writable(table, err));
  paimon_write_builder *builder = pm_object_new(sizeof *builder, builder_clear);
  PM_ALLOCATED(builder);
  const pm_uuid uuid = pm_uuid_new();
  builder->table = pm_retain(table);
  builder->streams = true;
  builder->user = strdup(commit_user != NULL ? commit_user : uuid.text);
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
  pm_replacement *replacement;
  PM_TRY(pm_replacement_new(&replacement, builder->table->store, partition, count, err));
  pm_release(builder->replacement);
  builder->replacement = replacement;
  return PAIMON_OK;
}

bool paimon_commit_message_is_empty(const paimon_commit_message *message) {
  return pm_changes_are_empty(&message->changes) &&
         (message->replacement == NULL || message->replacement->scope.dynamic);
}

void paimon_commit_message_free(paimon_commit_message *message) {
  pm_release(message);
}

void paimon_commit_abort(paimon_commit_message *const *messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (messages[i] != NULL && !messages[i]->keep_files) {
      pm_changes_discard(&messages[i]->changes, messages[i]->store);
      messages[i]->aborted = true;
    }
  }
}
