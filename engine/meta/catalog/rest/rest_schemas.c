/* Alters the tables of a REST catalog, and undoes creating one. The server does not accept a whole
 * new schema, so we compare the old schema with the new and send the list of changes. */
#include "engine/base/limits.h"
#include "engine/data/type/type_text.h"
#include "engine/meta/catalog/rest/rest_table.h"
#include "engine/meta/ddl/flink_columns.h"

paimon_status pm_rest_undo_create(const pm_branch *branch, paimon_error *err) {
  pm_schema *schema = NULL;
  pm_snapshot *snapshot = NULL;
  pm_arena arena = {0};
  pm_names branches;
  paimon_status status;
  PM_STEP(pm_branch_latest_schema(&schema, branch, err));
  PM_STEP(pm_branch_latest_snapshot(&snapshot, branch, err));
  PM_STEP(pm_branch_names(&branches, &arena, branch, "branch", err));
  if (schema->id != 0 || snapshot != NULL || branches.count > 0 ||
      strcmp(branch->name, "main") != 0) {
    PM_STEP(pm_fail(err, PAIMON_CONFLICT, "'%s' has been used since it was made",
                    pm_catalog_location(branch)));
  }
  status = pm_rest_table_send(&(pm_rest_call){.method = "DELETE"}, &arena, branch, err);

done:
  pm_release(schema);
  pm_release(snapshot);
  pm_arena_release(&arena);
  return status;
}

/* ---- Altering ---- */

typedef struct changes {
  pm_json *list;
  size_t count;
  const char *path[PM_MAX_DEPTH + 1]; /* The names that lead to the field being compared. */
  size_t depth;
  bool moves_nested;
  bool out_of_memory;
} changes;

static bool same_text(const char *a, const char *b) {
  return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

/* Adds a change of the field at `c->path`, or of the table if that is empty. */
static pm_json *add_change(changes *c, const char *action) {
  pm_json *change = pm_json_add_object(c->list, NULL);
  pm_json_add_string(change, "action", action);
  pm_json *names = c->depth > 0 ? pm_json_add_array(change, "fieldNames") : NULL;
  for (size_t i = 0; i < c->depth; i++) {
    pm_json_add_string(names, NULL, c->path[i]);
  }
  c->count++;
  return change;
}

static void compare_text(changes *c, const char *action, const char *member, const char *from,
                         const char *to) {
  if (!same_text(from, to)) {
    pm_rest_add_text(add_change(c, action), member, to);
  }
}

static void add_move(pm_json *change, const paimon_type *row, size_t index) {
  pm_json *move = pm_json_add_object(change, "move");
  pm_json_add_string(move, "fieldName", row->fields[index].name);
  pm_rest_add_text(move, "referenceFieldName", index == 0 ? NULL : row->fields[index - 1].name);
  pm_json_add_string(move, "type", index == 0 ? "FIRST" : "AFTER");
}

static void compare_rows(changes *c, const paimon_type *from, const paimon_type *to);

static void compare_types(changes *c, const paimon_type *from, const paimon_type *to) {
  paimon_type alike = *to;
  alike.nullable = from->nullable;
  if (from->kind == PAIMON_ROW && to->kind == PAIMON_ROW) {
    compare_rows(c, from, to);
  } else if (from->kind == to->kind &&
             (to->kind == PAIMON_ARRAY ||
              (to->kind == PAIMON_MAP &&
               pm_type_equal(from->fields[0].type, to->fields[0].type)))) {
    const size_t last = to->field_count - 1;
    c->path[c->depth++] = to->kind == PAIMON_MAP ? "value" : "element";
    compare_types(c, from->fields[last].type, to->fields[last].type);
    c->depth--;
  } else {
    pm_buffer before = {0};
    pm_buffer after = {0};
    pm_type_to_json(&before, from);
    pm_type_to_json(&after, &alike);
    if (!pm_slice_equal(pm_buffer_slice(&before), pm_buffer_slice(&after))) {
      pm_json *change = add_change(c, "updateColumnType");
      pm_json_add_boolean(change, "keepNullability", true);
      pm_json_add_type(change, "newDataType", &alike);
    }
    c->out_of_memory |= before.failed || after.failed;
    pm_buffer_release(&before);
    pm_buffer_release(&after);
  }
  if (from->nullable != to->nullable) {
    pm_json_add_boolean(add_change(c, "updateColumnNullability"), "newNullability", to->nullable);
  }
}

static void compare_fields(changes *c, const paimon_type *from, const paimon_type *to,
                           size_t index) {
  const pm_field *field = &to->fields[index];
  const size_t was_at = pm_type_find_id(from, field->id, index);
  const pm_field added = {.name = field->name, .description = field->description};
  const pm_field *old = was_at == PM_ABSENT ? &added : &from->fields[was_at];
  c->path[c->depth++] = old->name;
  if (was_at == PM_ABSENT) {
    pm_json *change = add_change(c, "addColumn");
    pm_json_add_type(change, "dataType", field->type);
    pm_rest_add_text(change, "comment", field->description);
    add_move(change, to, index);
  } else {
    compare_types(c, old->type, field->type);
  }
  compare_text(c, "updateColumnComment", "newComment", old->description, field->description);
  compare_text(c, "updateColumnDefaultValue", "newDefaultValue", old->default_value,
               field->default_value);
  compare_text(c, "renameColumn", "newName", old->name, field->name);
  c->depth--;
}

static void compare_rows(changes *c, const paimon_type *from, const paimon_type *to) {
  for (size_t i = 0; i < from->field_count; i++) {
    if (pm_type_find_id(to, from->fields[i].id, i) == PM_ABSENT) {
      c->path[c->depth++] = from->fields[i].name;
      add_change(c, "dropColumn");
      c->depth--;
    }
  }
  for (size_t i = 0; i < to->field_count; i++) {
    compare_fields(c, from, to, i);
    if (from->field_count == to->field_count && from->fields[i].id != to->fields[i].id) {
      c->moves_nested = c->moves_nested || c->depth > 0;
      add_move(add_change(c, "updateColumnPosition"), to, i);
    }
  }
}

static void compare_options(changes *c, const pm_options *from, const pm_options *to,
                            bool only_flinks) {
  for (size_t i = 0; i < from->count; i++) {
    if ((!only_flinks || pm_is_flink_option(from->items[i].key)) &&
        pm_option(to, from->items[i].key) == NULL) {
      pm_json_add_string(add_change(c, "removeOption"), "key", from->items[i].key);
    }
  }
  for (size_t i = 0; i < to->count; i++) {
    if ((!only_flinks || pm_is_flink_option(to->items[i].key)) &&
        !same_text(pm_option(from, to->items[i].key), to->items[i].value)) {
      pm_json *change = add_change(c, "setOption");
      pm_json_add_string(change, "key", to->items[i].key);
      pm_json_add_string(change, "value", to->items[i].value);
    }
  }
}

paimon_status pm_rest_alter(const pm_branch *branch, const pm_schema *from, const pm_schema *to,
                            paimon_error *err) {
  pm_arena arena = {0};
  pm_json *body = pm_json_new_object(&arena);
  changes c = {.list = pm_json_add_array(body, "changes")};
  compare_rows(&c, from->row, to->row);
  /* When columns change, the server itself updates the options that name them, except for Flink's
   * (flink_columns.h). So with a change of columns we send only Flink's options. */
  compare_options(&c, &from->options, &to->options, c.count > 0);
  compare_text(&c, "updateComment", "comment", from->comment, to->comment);
  paimon_status status = PAIMON_OK;
  if (c.moves_nested) {
    status = pm_unsupported(err, "a catalog cannot move a nested field");
  } else if (c.out_of_memory) {
    status = pm_no_memory(err);
  } else if (c.count > 0) {
    status =
        pm_rest_table_send(&(pm_rest_call){.method = "POST", .body = body}, &arena, branch, err);
  }
  pm_arena_release(&arena);
  return status;
}
