#include "engine/meta/manifest/written_columns.h"

#include <inttypes.h>

/* How much of one column or nested field the names in `_WRITE_COLS` cover. */
typedef struct coverage {
  bool whole;
  struct coverage *fields; /* One for each field of a ROW; NULL if no name leads into it. */
  size_t last_field;       /* Names mostly come in order, so the next search starts here. */
} coverage;

static bool allows_paths(const pm_options *options) {
  return pm_opt_is(options, PM_OPT_DATA_EVOLUTION_NESTED_FIELD_ENABLED, "true");
}

bool pm_store_splits_rows(const pm_store *store, const pm_schema *schema) {
  return allows_paths(&store->options) || allows_paths(&schema->options);
}

/* Records what `path` names within `row`, and says in `found` whether it names anything. A field
 * whose own name has a dot is preferred to a path of the same spelling. */
static paimon_status cover(bool *found, coverage *covered, pm_arena *arena, const paimon_type *row,
                           const char *path, bool follows_dots, paimon_error *err) {
  const char *dot = NULL;
  size_t at = pm_type_find_name(row, path, covered->last_field);
  if (at == PM_ABSENT && follows_dots && (dot = strchr(path, '.')) != NULL) {
    const char *head = pm_arena_copy(arena, path, (size_t)(dot - path));
    PM_ALLOCATED(head);
    at = pm_type_find_name(row, head, covered->last_field);
  }
  *found = at != PM_ABSENT && (dot == NULL || row->fields[at].type->kind == PAIMON_ROW);
  if (!*found) {
    return PAIMON_OK;
  }
  if (covered->fields == NULL) {
    PM_ALLOCATED(covered->fields = PM_NEW(arena, coverage, row->field_count));
  }
  covered->last_field = at;
  if (dot != NULL) {
    return cover(found, &covered->fields[at], arena, row->fields[at].type, dot + 1, true, err);
  }
  covered->fields[at].whole = true;
  return PAIMON_OK;
}

/* The covered part of `type`; NULL when out of memory. */
static const paimon_type *covered_part(pm_arena *arena, const paimon_type *type,
                                       const coverage *covered) {
  if (covered->whole) {
    return type;
  }
  pm_field *fields = PM_NEW(arena, pm_field, type->field_count);
  if (fields == NULL) {
    return NULL;
  }
  size_t count = 0;
  for (size_t i = 0; covered->fields != NULL && i < type->field_count; i++) {
    const coverage *field = &covered->fields[i];
    if (field->whole || field->fields != NULL) {
      fields[count] = type->fields[i];
      fields[count].type = covered_part(arena, type->fields[i].type, field);
      if (fields[count++].type == NULL) {
        return NULL;
      }
    }
  }
  return pm_type_with_nullable(arena, pm_type_row(arena, fields, count), type->nullable);
}

/* With `row-tracking.enabled`, a rewritten file holds these two beside the table's columns. */
static bool is_tracking_column(const char *name) {
  return strcmp(name, "_ROW_ID") == 0 || strcmp(name, "_SEQUENCE_NUMBER") == 0;
}

paimon_status pm_written_row(const paimon_type **out, pm_arena *arena, const pm_schema *schema,
                             const pm_data_file *file, paimon_error *err) {
  const pm_names *names = pm_written_columns(file, schema);
  const bool follows_dots = names->items != NULL && allows_paths(&schema->options);
  coverage covered = {.whole = names->items == NULL};
  for (size_t i = 0; names->items != NULL && i < names->count; i++) {
    bool found;
    PM_TRY(cover(&found, &covered, arena, schema->row, names->items[i], follows_dots, err));
    if (!found && !is_tracking_column(names->items[i])) {
      return pm_unsupported(
          err,
          "its manifest lists the write column '%.200s', which is not a column%s of "
          "schema-%" PRId64,
          names->items[i], follows_dots ? " or field" : "", schema->id);
    }
  }
  PM_ALLOCATED(*out = covered_part(arena, schema->row, &covered));
  return PAIMON_OK;
}
