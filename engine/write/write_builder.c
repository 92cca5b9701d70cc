#include "engine/write/write_builder.h"

#include "engine/data/text/parse.h"

static void replacement_clear(void *self) {
  pm_arena_release(&((pm_replacement *)self)->arena);
}

static paimon_status parse_scope(pm_replacement *r, const pm_store *store,
                                 const paimon_option *partition, size_t count, paimon_error *err) {
  const paimon_type *row = store->schema->partition_row;
  bool *given = PM_NEW(&r->arena, bool, row->field_count);
  pm_value *values = PM_NEW(&r->arena, pm_value, row->field_count);
  PM_ALLOCATED(given);
  paimon_option *kept = PM_NEW(&r->arena, paimon_option, count);
  PM_ALLOCATED(values);
  PM_ALLOCATED(kept);
  r->partition = (pm_options){kept, count};
  r->scope = (pm_overwrite){true, given, values};
  PM_TRY(pm_opt_flag(&r->scope.dynamic, &store->options, PM_OPT_DYNAMIC_PARTITION_OVERWRITE, err));
  for (size_t i = 0; i < count; i++) {
    const size_t c = pm_type_find_name(row, partition[i].key, 0);
    if (c == PM_ABSENT) {
      return pm_invalid(err, "'%s' has no partition column '%s'", store->path, partition[i].key);
    }
    PM_ALLOCATED(kept[i].key = pm_arena_text(&r->arena, partition[i].key));
    given[c] = true;
    values[c] = PM_NULL_VALUE;
    if (partition[i].value != NULL) {
      const char *text = kept[i].value = pm_arena_text(&r->arena, partition[i].value);
      PM_ALLOCATED(text);
      PM_TRY(pm_within(pm_value_parse(&values[c], row->fields[c].type, pm_slice_of(text), err), err,
                       "partition column '%s', value '%s'", partition[i].key, text));
    }
  }
  /* Only a column without a value lets the rows choose the partitions. */
  bool has_open_column = false;
  for (size_t c = 0; c < row->field_count; c++) {
    has_open_column |= !given[c];
  }
  r->scope.dynamic &= has_open_column;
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

bool pm_replacement_equal(const pm_replacement *a, const pm_replacement *b, const pm_store *store) {
  const paimon_type *row = store->schema->partition_row;
  bool equal = a->scope.dynamic == b->scope.dynamic;
  for (size_t c = 0; equal && c < row->field_count; c++) {
    equal = a->scope.given[c] == b->scope.given[c] &&
            (!a->scope.given[c] || pm_value_compare(row->fields[c].type->layout,
                                                    &a->scope.values[c], &b->scope.values[c]) == 0);
  }
  return equal;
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
  pm_replacement *replacement;
  PM_TRY(pm_replacement_new(&replacement, builder->table->store, partition, count, err));
  pm_release(builder->replacement);
  builder->replacement = replacement;
  return PAIMON_OK;
}

static void message_clear(void *self) {
  paimon_commit_message *message = self;
  pm_changes_release(&message->changes);
  pm_release(message->replacement);
  pm_release(message->store);
}

paimon_status pm_message_new(paimon_commit_message **out, const pm_store *store,
                             paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, message_clear));
  (*out)->store = pm_retain(store);
  (*out)->seen = pm_store_snapshot_id(store);
  return PAIMON_OK;
}

bool paimon_commit_message_is_empty(const paimon_commit_message *message) {
  return pm_changes_are_empty(&message->changes) &&
         (message->replacement == NULL || message->replacement->scope.dynamic);
}

void paimon_commit_message_free(paimon_commit_message *message) {
  pm_release(message);
}
