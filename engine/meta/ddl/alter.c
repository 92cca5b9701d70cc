#include "engine/meta/ddl/alter.h"

#include "engine/data/text/cast.h"
#include "engine/data/type/type_text.h"
#include "engine/meta/ddl/column_options.h"
#include "engine/meta/ddl/definition.h"
#include "engine/meta/ddl/flink_columns.h"

/* The field that a path such as `address.city` names. Its enclosing types have been copied, so they
 * may be modified. */
typedef struct target {
  paimon_type *parent;
  pm_field *fields; /* The parent's fields, with room for one more. */
  const char *name;
  size_t index; /* PM_ABSENT if the parent has no such field. */
  bool top_level;
  size_t column; /* The position of the column with which the path starts. */
} target;

/* Replaces `*type` with a copy, and makes that the target's parent. */
static paimon_status enter(target *t, const paimon_type **type, pm_arena *arena,
                           paimon_error *err) {
  PM_ALLOCATED(t->parent = pm_arena_copy(arena, *type, sizeof **type));
  PM_ALLOCATED(t->fields = PM_NEW(arena, pm_field, t->parent->field_count + 1));
  pm_copy(t->fields, t->parent->fields, t->parent->field_count * sizeof *t->fields);
  t->parent->fields = t->fields;
  *type = t->parent;
  return PAIMON_OK;
}

static paimon_status require_found(const target *t, paimon_error *err) {
  return t->index != PM_ABSENT ? PAIMON_OK
                               : pm_invalid(err, "there is no %s '%s'",
                                            t->top_level ? "column" : "nested field", t->name);
}

static paimon_status take_path(target *t, pm_change *c) {
  pm_parser *p = &c->parser;
  const paimon_type **type = &c->draft->row;
  PM_TAKE(p, "COLUMN");
  for (t->top_level = true;; t->top_level = false) {
    PM_TRY(enter(t, type, p->arena, p->err));
    PM_TRY(pm_take_name(&t->name, p));
    t->index = pm_type_find_name(t->parent, t->name, 0);
    t->column = t->top_level ? t->index : t->column;
    if (t->parent->kind == PAIMON_MAP && t->index == 0) {
      return pm_invalid(p->err, "the keys of a MAP cannot change");
    }
    if (!pm_take(p, '.')) {
      return PAIMON_OK;
    }
    PM_TRY(require_found(t, p->err));
    type = &t->fields[t->index].type;
    const paimon_kind kind = (*type)->kind;
    if (kind != PAIMON_ROW && kind != PAIMON_ARRAY && kind != PAIMON_MAP) {
      return pm_invalid(p->err, "'%s' is not a ROW, ARRAY or MAP", t->name);
    }
  }
}

static paimon_status require_row(const target *t, paimon_error *err) {
  return t->parent->kind == PAIMON_ROW
             ? PAIMON_OK
             : pm_invalid(err, "'%s' is not a field of a ROW; go through 'element' or 'value'",
                          t->name);
}

static paimon_status take_field(target *t, pm_change *c) {
  PM_TRY(take_path(t, c));
  PM_TRY(require_found(t, c->parser.err));
  return require_row(t, c->parser.err);
}

enum { PARTITION = 1, PRIMARY_KEY = 2, INDEXED = 4, HASHED = 8 };

/* Fails if the target is a column that has one of the `roles`, such as PARTITION or PRIMARY_KEY. */
static paimon_status refuse_roles(const target *t, const pm_change *c, int roles,
                                  const char *action) {
  static const struct {
    int role;
    pm_option_id id;
  } lists[] = {{INDEXED, PM_OPT_PK_BITMAP_INDEX_COLUMNS},
               {INDEXED, PM_OPT_PK_BTREE_INDEX_COLUMNS},
               {INDEXED, PM_OPT_PK_FULL_TEXT_INDEX_COLUMNS},
               {INDEXED, PM_OPT_PK_VECTOR_INDEX_COLUMNS},
               {INDEXED, PM_OPT_PK_MULTIVALUE_INDEX_COLUMNS},
               {INDEXED, PM_OPT_PK_FM_INDEX_COLUMNS},
               {HASHED, PM_OPT_BUCKET_KEY}};
  const pm_draft *draft = c->draft;
  paimon_error *err = c->parser.err;
  if (!t->top_level) {
    return PAIMON_OK;
  }
  if ((roles & PARTITION) != 0 && pm_names_contain(&draft->partition, t->name)) {
    return pm_invalid(err, "cannot %s the partition column '%s'", action, t->name);
  }
  if ((roles & PRIMARY_KEY) != 0 && pm_names_contain(&draft->primary_key, t->name)) {
    return pm_invalid(err, "cannot %s the primary-key column '%s'", action, t->name);
  }
  for (size_t i = 0; i < PM_COUNT(lists); i++) {
    pm_names names;
    PM_TRY(pm_names_split(&names, draft->arena, pm_opt_given(&draft->options, lists[i].id), err));
    if ((roles & lists[i].role) != 0 && pm_names_contain(&names, t->name)) {
      return pm_invalid(err, "cannot %s '%s', which is in '%s'", action, t->name,
                        pm_opt_key(lists[i].id));
    }
  }
  return PAIMON_OK;
}

/* ---- Adding, dropping, renaming, moving ---- */

static pm_field remove_field(target *t) {
  const pm_field field = t->fields[t->index];
  t->parent->field_count--;
  memmove(&t->fields[t->index], &t->fields[t->index + 1],
          (t->parent->field_count - t->index) * sizeof field);
  return field;
}

/* Inserts the field where a FIRST or AFTER clause says, or at `index` if there is none. */
static paimon_status place_field(target *t, pm_field field, size_t index, pm_change *c) {
  pm_parser *p = &c->parser;
  c->placed = t->top_level ? field.name : NULL;
  if (PM_TAKE(p, "FIRST")) {
    index = 0;
  } else if (PM_TAKE(p, "AFTER")) {
    PM_TRY(pm_take_name(&t->name, p));
    t->index = pm_type_find_name(t->parent, t->name, 0);
    PM_TRY(require_found(t, p->err));
    index = t->index + 1;
  } else {
    c->appends = t->top_level && index == t->parent->field_count;
  }
  memmove(&t->fields[index + 1], &t->fields[index],
          (t->parent->field_count - index) * sizeof field);
  t->fields[index] = field;
  t->parent->field_count++;
  return PAIMON_OK;
}

static paimon_status add_column(pm_change *c) {
  pm_parser *p = &c->parser;
  const pm_draft *draft = c->draft;
  target t;
  PM_TRY(take_path(&t, c));
  PM_TRY(require_row(&t, p->err));
  if (t.index != PM_ABSENT) {
    return pm_invalid(p->err, "there is a column '%s' already", t.name);
  }
  pm_field field = {.name = t.name};
  bool is_key;
  PM_TRY(pm_take_column(&field, &is_key, p));
  if (is_key || !field.type->nullable) {
    return pm_invalid(p->err, "the new column '%s' cannot be NOT NULL or a key", t.name);
  }
  size_t index = t.parent->field_count;
  if (t.top_level && pm_opt_is(&draft->options, PM_OPT_ADD_COLUMN_BEFORE_PARTITION, "true")) {
    for (size_t i = 0; i < draft->partition.count; i++) {
      const size_t column = pm_type_find_name(t.parent, draft->partition.items[i], 0);
      index = PM_MIN(index, column);
    }
  }
  return place_field(&t, field, index, c);
}

static paimon_status drop_column(pm_change *c) {
  target t;
  PM_TRY(take_field(&t, c));
  PM_TRY(refuse_roles(&t, c, PARTITION | PRIMARY_KEY | INDEXED | HASHED, "drop"));
  if (t.parent->field_count == 1) {
    return pm_invalid(c->parser.err, "cannot drop '%s', the only column left", t.name);
  }
  remove_field(&t);
  return PAIMON_OK;
}

static paimon_status rename_column(pm_change *c) {
  pm_parser *p = &c->parser;
  pm_draft *draft = c->draft;
  target t;
  const char *name;
  PM_TRY(take_field(&t, c));
  PM_TRY(PM_TAKE(p, "TO") ? pm_take_name(&name, p) : pm_expected(p, "TO"));
  PM_TRY(refuse_roles(&t, c, PARTITION | INDEXED, "rename"));
  if (pm_type_find_name(t.parent, name, 0) != PM_ABSENT) {
    return pm_invalid(p->err, "there is a column '%s' already", name);
  }
  if (pm_type_contains(t.fields[t.index].type, PAIMON_BLOB)) {
    return pm_invalid(p->err, "cannot rename the BLOB column '%s'", t.name);
  }
  t.fields[t.index].name = name;
  if (!t.top_level) {
    return PAIMON_OK;
  }
  for (size_t i = 0; i < draft->primary_key.count; i++) {
    if (strcmp(draft->primary_key.items[i], t.name) == 0) {
      draft->primary_key.items[i] = name;
    }
  }
  return pm_options_rename_column(&draft->options, draft->arena, t.name, name, p->err);
}

/* ---- Types ---- */

/* Whether Java counts the cast from `type` to the scalar kind `to` as implicit. */
static bool is_implicit(const paimon_type *type, paimon_kind to) {
  const paimon_kind from = type->kind;
  switch (to) {
    case PAIMON_SMALLINT:
    case PAIMON_INT:
    case PAIMON_BIGINT:
      return from >= PAIMON_TINYINT && from < to;
    case PAIMON_FLOAT:
      return pm_type_is_number(type) && from != PAIMON_DOUBLE;
    case PAIMON_DOUBLE:
    case PAIMON_DECIMAL:
      return pm_type_is_number(type);
    case PAIMON_VARCHAR:
      return from == PAIMON_CHAR;
    case PAIMON_VARBINARY:
      return from == PAIMON_BINARY;
    case PAIMON_TIMESTAMP:
      return from == PAIMON_TIMESTAMP_LTZ;
    case PAIMON_DATE:
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP_LTZ:
      return from == PAIMON_TIMESTAMP;
    default:
      return false;
  }
}

static paimon_status check_nullability(const pm_change *c, bool was_nullable, bool nullable) {
  const pm_option_id id = PM_OPT_ALTER_COLUMN_NULL_TO_NOT_NULL_DISABLED;
  return was_nullable && !nullable && pm_opt_is(&c->draft->options, id, "true")
             ? pm_invalid(c->parser.err,
                          "stored rows may hold NULL; if none does, first set '%s' to false",
                          pm_opt_key(id))
             : PAIMON_OK;
}

/* Applies Java's rules for a change of type, which forbid some changes for which a cast exists. */
static paimon_status check_conversion(const pm_change *c, const paimon_type *from,
                                      const paimon_type *to) {
  const pm_option_id id = PM_OPT_DISABLE_EXPLICIT_TYPE_CASTING;
  if (from->kind == to->kind) {
    for (size_t i = 0; i < to->field_count; i++) {
      const paimon_type *old = from->fields[i].type;
      PM_TRY(check_nullability(c, old->nullable, to->fields[i].type->nullable));
      PM_TRY(check_conversion(c, old, to->fields[i].type));
    }
    return PAIMON_OK;
  }
  const bool never =
      (to->kind == PAIMON_BOOLEAN && pm_type_is_number(from) && !pm_type_is_integer(from)) ||
      ((to->kind == PAIMON_DATE || to->kind == PAIMON_TIME) && pm_type_is_number(from));
  if (never || (pm_opt_is(&c->draft->options, id, "true") && !is_implicit(from, to->kind))) {
    return pm_invalid(c->parser.err, "%s cannot become %s%s%s", pm_type_label_of(from).text,
                      pm_type_label_of(to).text, never ? "" : " under ",
                      never ? "" : pm_opt_key(id));
  }
  return PAIMON_OK;
}

/* The column keeps its nullability, unless the new type says NOT NULL. */
static paimon_status change_type(const target *t, pm_change *c) {
  pm_parser *p = &c->parser;
  paimon_error *err = p->err;
  pm_field *field = &t->fields[t->index];
  const paimon_type *from = field->type;
  const paimon_type *to;
  /* Once there is data, a column hashed to choose buckets keeps its type, or rows would move. */
  PM_TRY(refuse_roles(t, c, PARTITION | PRIMARY_KEY | INDEXED | (c->has_data ? HASHED : 0),
                      "change the type of"));
  PM_TRY(pm_within(pm_take_type(&to, p), err, "column '%s'", t->name));
  if (pm_type_contains(to, PAIMON_ROW)) {
    return pm_invalid(err, "change the fields of a ROW one by one, each by its path");
  }
  if (pm_type_contains(from, PAIMON_BLOB)) {
    return pm_invalid(err, "cannot change the type of the BLOB column '%s'", t->name);
  }
  PM_TRY(pm_cast_check(from, to, err));
  PM_TRY(check_nullability(c, from->nullable, to->nullable));
  PM_TRY(check_conversion(c, from, to));
  PM_ALLOCATED(field->type = pm_type_with_nullable(p->arena, to, from->nullable && to->nullable));
  c->retypes = true;
  c->column = t->column;
  return field->default_value != NULL ? pm_default_check(field->default_value, to, err) : PAIMON_OK;
}

static paimon_status change_nullability(const target *t, pm_change *c, bool nullable) {
  paimon_error *err = c->parser.err;
  const paimon_type **type = &t->fields[t->index].type;
  PM_TRY(refuse_roles(t, c, nullable ? PRIMARY_KEY : 0, "allow NULL in"));
  PM_TRY(check_nullability(c, (*type)->nullable, nullable));
  PM_ALLOCATED(*type = pm_type_with_nullable(c->draft->arena, *type, nullable));
  c->retypes = !nullable;
  c->column = t->column;
  return PAIMON_OK;
}

static paimon_status alter_column(pm_change *c) {
  pm_parser *p = &c->parser;
  target t;
  PM_TRY(take_path(&t, c));
  PM_TRY(require_found(&t, p->err));
  pm_field *field = &t.fields[t.index];
  if (PM_TAKE(p, "TYPE") || PM_TAKE(p, "SET", "DATA", "TYPE")) {
    return change_type(&t, c);
  }
  const bool nullable = PM_TAKE(p, "DROP", "NOT", "NULL");
  if (nullable || PM_TAKE(p, "SET", "NOT", "NULL")) {
    return change_nullability(&t, c, nullable);
  }
  PM_TRY(require_row(&t, p->err));
  if (PM_TAKE(p, "SET", "DEFAULT")) {
    return pm_take_default(&field->default_value, field->type, p);
  }
  if (PM_TAKE(p, "DROP", "DEFAULT")) {
    field->default_value = NULL;
    return PAIMON_OK;
  }
  if (PM_TAKE(p, "COMMENT")) {
    return pm_take_string(&field->description, p);
  }
  pm_parser ahead = *p;
  if (PM_TAKE(&ahead, "FIRST") || PM_TAKE(&ahead, "AFTER")) {
    return place_field(&t, remove_field(&t), 0, c);
  }
  return pm_expected(p, "TYPE, SET or DROP NOT NULL, SET or DROP DEFAULT, COMMENT, FIRST or AFTER");
}

static paimon_status apply(pm_change *c) {
  pm_parser *p = &c->parser;
  if (PM_TAKE(p, "ADD")) {
    return add_column(c);
  }
  if (PM_TAKE(p, "DROP")) {
    return drop_column(c);
  }
  if (PM_TAKE(p, "RENAME")) {
    return rename_column(c);
  }
  if (PM_TAKE(p, "ALTER")) {
    pm_parser ahead = *p;
    const char *name;
    if (pm_take_name(&name, &ahead) == PAIMON_OK && pm_same_word(pm_slice_of(name), "TABLE") &&
        pm_type_find_name(c->draft->row, name, 0) == PM_ABSENT) {
      return pm_invalid(p->err, "leave out ALTER TABLE and its name, as in 'ADD COLUMN note TEXT'");
    }
    return alter_column(c);
  }
  if (PM_TAKE(p, "COMMENT")) {
    return pm_take_string(&c->draft->comment, p);
  }
  const bool resets = PM_TAKE(p, "RESET");
  return resets || PM_TAKE(p, "SET")
             ? pm_change_options(c, resets)
             : pm_expected(p, "ADD, DROP, RENAME, ALTER, SET, RESET or COMMENT");
}

paimon_status pm_change_apply(pm_change *change) {
  pm_parser *p = &change->parser;
  const pm_draft before = *change->draft;
  PM_TRY(apply(change));
  pm_take(p, ';');
  return pm_peek(p) < 0 ? pm_flink_follow_change(change, &before)
                        : pm_expected(p, "the end of the change");
}
