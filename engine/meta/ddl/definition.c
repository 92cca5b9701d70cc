#include "engine/meta/ddl/definition.h"

#include "engine/data/text/java_parse.h"
#include "engine/data/text/parse.h"
#include "engine/data/type/type_text.h"
#include "engine/meta/ddl/column_options.h"
#include "engine/meta/options/option_rules.h"

paimon_status pm_take_string(const char **out, pm_parser *p) {
  return pm_peek(p) == '\'' ? pm_take_quoted(out, p) : pm_expected(p, "quoted text");
}

paimon_status pm_take_literal(const char **out, pm_parser *p, const char *stops) {
  paimon_error *err = p->err;
  if (pm_peek(p) == '\'' || pm_peek(p) == '"') {
    return pm_take_quoted(out, p);
  }
  size_t size = 0;
  for (size_t open = 0; size < p->rest.size; size++) {
    const uint8_t byte = p->rest.data[size];
    if (open == 0 && (byte == ',' || byte == ')' || strchr(stops, byte) != NULL)) {
      break;
    }
    open = open + (byte == '(') - (byte == ')');
  }
  const pm_slice text = pm_trim((pm_slice){p->rest.data, size});
  PM_ALLOCATED(*out = pm_arena_copy(p->arena, text.data, text.size));
  if (text.size == 0) {
    return pm_expected(p, "a value");
  }
  pm_advance(p, size);
  return PAIMON_OK;
}

/* ---- Defaults ---- */

static paimon_status check_default(pm_slice text, const paimon_type *type, paimon_error *err) {
  if (pm_type_is_nested(type) || type->kind == PAIMON_BLOB) {
    return pm_unsupported(err, "a default for %s is not supported", pm_kind_name(type->kind));
  }
  pm_value ours;
  pm_value theirs;
  PM_TRY(pm_value_parse(&ours, type, text, err));
  if (type->layout != PAIMON_LAYOUT_BYTES &&
      (ours.null || !pm_java_parse(&theirs, type, text) ||
       pm_value_compare(type->layout, &ours, &theirs) != 0)) {
    return pm_invalid(err, "not in the form that Paimon has for %s", pm_type_label_of(type).text);
  }
  return PAIMON_OK;
}

paimon_status pm_default_check(const char *stored, const paimon_type *type, paimon_error *err) {
  pm_slice text = pm_slice_of(stored);
  if (text.size >= 2 && text.data[0] == '\'' && text.data[text.size - 1] == '\'') {
    text = (pm_slice){text.data + 1, text.size - 2};
  }
  return pm_within(check_default(text, type, err), err, "the default %s", stored);
}

paimon_status pm_take_default(const char **out, const paimon_type *type, pm_parser *p) {
  paimon_error *err = p->err;
  const bool enclosed = pm_take(p, '(');
  const int first = pm_peek(p);
  *out = NULL;
  if (first == '\'') {
    /* Java strips the outer quotes and unescapes nothing, so store inner quotes undoubled. */
    PM_TRY(pm_take_quoted(out, p));
    PM_ALLOCATED(*out = pm_arena_format(p->arena, "'%s'", *out));
  } else if (PM_TAKE(p, "TRUE") || PM_TAKE(p, "FALSE")) {
    *out = (first | 0x20) == 't' ? "true" : "false";
  } else if (first > 0 && strchr("+-.0123456789", first) != NULL) {
    PM_TRY(pm_take_literal(out, p, " \t\r\n"));
  } else if (!PM_TAKE(p, "NULL")) {
    return pm_expected(p, "a constant as the default");
  }
  if (enclosed) {
    PM_TRY(pm_require(p, ')'));
  }
  return *out == NULL ? PAIMON_OK : pm_default_check(*out, type, err);
}

/* ---- Columns and keys ---- */

static paimon_status take_column(pm_field *field, bool *is_key, pm_parser *p) {
  paimon_error *err = p->err;
  field->id = (*p->next_id)++;
  PM_TRY(pm_take_type(&field->type, p));
  for (*is_key = false;;) {
    if (PM_TAKE(p, "NOT", "NULL")) {
      PM_ALLOCATED(field->type = pm_type_with_nullable(p->arena, field->type, false));
    } else if (PM_TAKE(p, "DEFAULT")) {
      PM_TRY(pm_take_default(&field->default_value, field->type, p));
    } else if (PM_TAKE(p, "COMMENT")) {
      PM_TRY(pm_take_string(&field->description, p));
    } else if (PM_TAKE(p, "PRIMARY", "KEY")) {
      PM_TAKE(p, "NOT", "ENFORCED");
      *is_key = true;
    } else if (!PM_TAKE(p, "NULL")) {
      return PAIMON_OK;
    }
  }
}

paimon_status pm_take_column(pm_field *field, bool *is_key, pm_parser *p) {
  return pm_within(take_column(field, is_key, p), p->err, "column '%s'", field->name);
}

static paimon_status set_key(pm_names *key, pm_names names, const char *what, paimon_error *err) {
  if (key->count > 0) {
    return pm_invalid(err, "%s is given more than once", what);
  }
  *key = names;
  return PAIMON_OK;
}

/* An upper bound on the number of items in any comma-separated list within `text`. */
static size_t most_items(pm_slice text) {
  size_t most = 1;
  for (size_t i = 0; i < text.size; i++) {
    most += text.data[i] == ',';
  }
  return most;
}

static paimon_status take_key(pm_names *key, const char *what, pm_parser *p) {
  paimon_error *err = p->err;
  pm_names names = {PM_NEW(p->arena, const char *, most_items(p->rest)), 0};
  PM_ALLOCATED(names.items);
  PM_TRY(pm_require(p, '('));
  do {
    PM_TRY(pm_take_name(&names.items[names.count++], p));
  } while (pm_take(p, ','));
  PM_TRY(pm_require(p, ')'));
  PM_TAKE(p, "NOT", "ENFORCED");
  return set_key(key, names, what, err);
}

static paimon_status take_clause(pm_draft *draft, pm_field *fields, size_t *count, pm_parser *p) {
  if (PM_TAKE(p, "PRIMARY", "KEY")) {
    return take_key(&draft->primary_key, "PRIMARY KEY", p);
  }
  if (PM_TAKE(p, "PARTITIONED", "BY")) {
    return take_key(&draft->partition, "PARTITIONED BY", p);
  }
  pm_field *field = &fields[(*count)++];
  bool is_key;
  PM_TRY(pm_take_name(&field->name, p));
  PM_TRY(pm_take_column(field, &is_key, p));
  return is_key ? set_key(&draft->primary_key, (pm_names){&field->name, 1}, "PRIMARY KEY", p->err)
                : PAIMON_OK;
}

static paimon_status take_options(pm_draft *draft, const pm_options *given, paimon_error *err) {
  paimon_option *items = PM_NEW(draft->arena, paimon_option, given->count);
  PM_ALLOCATED(draft->options.items = items);
  for (size_t i = 0; i < given->count; i++) {
    const paimon_option *option = &given->items[i];
    if (option->key == NULL || option->value == NULL) {
      return pm_invalid(err, "an option lacks its key or its value");
    }
    const pm_option_id id = pm_opt_find(option->key);
    const bool is_primary = id == PM_OPT_PRIMARY_KEY;
    if (is_primary || id == PM_OPT_PARTITION) {
      pm_names names;
      PM_TRY(pm_names_split(&names, draft->arena, option->value, err));
      PM_TRY(is_primary ? set_key(&draft->primary_key, names, "PRIMARY KEY", err)
                        : set_key(&draft->partition, names, "PARTITIONED BY", err));
    } else {
      PM_TRY(pm_option_check_storable(option, true, err));
      PM_TRY(pm_option_tidy(&items[draft->options.count++], draft->arena, option, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status make_blobs(pm_draft *draft, pm_field *fields, paimon_error *err) {
  static const pm_option_id ids[] = {PM_OPT_BLOB_FIELD, PM_OPT_BLOB_DESCRIPTOR_FIELD,
                                     PM_OPT_BLOB_VIEW_FIELD};
  for (size_t k = 0; k < PM_COUNT(ids); k++) {
    const paimon_option option = pm_opt_setting(&draft->options, ids[k]);
    pm_columns blobs;
    PM_TRY(pm_columns_of_option(&blobs, draft->arena, draft->row, option, err));
    for (size_t i = 0; i < blobs.count; i++) {
      pm_field *field = &fields[blobs.items[i]];
      if (!pm_type_equal(field->type, &pm_type_bytes)) {
        return pm_invalid(err, "option '%s' names '%s', which is not BYTES or is named twice",
                          option.key, field->name);
      }
      const paimon_type *blob = pm_type_scalar(draft->arena, PAIMON_BLOB, 0, 0);
      PM_ALLOCATED(field->type = pm_type_with_nullable(draft->arena, blob, field->type->nullable));
    }
  }
  return PAIMON_OK;
}

static paimon_status settle_keys(pm_draft *draft, pm_field *fields, paimon_error *err) {
  pm_columns key;
  PM_TRY(pm_within(pm_columns_find(&key, draft->arena, draft->row, &draft->partition, err), err,
                   "PARTITIONED BY"));
  PM_TRY(pm_within(pm_columns_find(&key, draft->arena, draft->row, &draft->primary_key, err), err,
                   "PRIMARY KEY"));
  for (size_t i = 0; i < key.count; i++) {
    pm_field *field = &fields[key.items[i]];
    PM_ALLOCATED(field->type = pm_type_with_nullable(draft->arena, field->type, false));
  }
  return PAIMON_OK;
}

static paimon_status parse(pm_draft *out, pm_arena *arena, const char *text,
                           const pm_options *options, pm_type_names names, paimon_error *err) {
  *out = (pm_draft){.arena = arena};
  pm_parser p = {pm_slice_of(text), arena, &out->next_field_id, names, err};
  pm_field *fields = PM_NEW(arena, pm_field, most_items(p.rest));
  PM_ALLOCATED(fields);
  size_t count = 0;
  do {
    PM_TRY(take_clause(out, fields, &count, &p));
  } while (pm_take(&p, ','));
  if (pm_peek(&p) >= 0) {
    return pm_expected(&p, "a comma, NOT NULL, DEFAULT, COMMENT or PRIMARY KEY");
  }
  if (count == 0) {
    return pm_invalid(err, "a table needs a column");
  }
  PM_ALLOCATED(out->row = pm_type_row(arena, fields, count));
  PM_TRY(pm_row_check(out->row, PAIMON_INVALID, err));
  PM_TRY(take_options(out, options, err));
  PM_TRY(make_blobs(out, fields, err));
  return settle_keys(out, fields, err);
}

paimon_status pm_definition_parse(pm_draft *out, pm_arena *arena, const char *text,
                                  const pm_options *options, paimon_error *err) {
  return parse(out, arena, text, options, PM_SQLITE_NAMES, err);
}

/* ---- Matching ---- */

/* Compares two types. NOT NULL is ignored on the types themselves, but not on nested fields. */
static bool types_match(const paimon_type *given, const paimon_type *stored) {
  if (stored->kind == PAIMON_BLOB) {
    return pm_type_equal(given, &pm_type_bytes);
  }
  if (given->kind != stored->kind || given->precision != stored->precision ||
      given->scale != stored->scale || given->field_count != stored->field_count) {
    return false;
  }
  for (size_t i = 0; i < given->field_count; i++) {
    const pm_field *a = &given->fields[i];
    const pm_field *b = &stored->fields[i];
    if (strcmp(a->name, b->name) != 0 || a->type->nullable != b->type->nullable ||
        !types_match(a->type, b->type)) {
      return false;
    }
  }
  return true;
}

static paimon_status match_key(const pm_names *given, const pm_schema *schema,
                               const pm_columns *stored, const char *what, paimon_error *err) {
  bool same = given->count == stored->count;
  pm_buffer list = {0};
  for (size_t i = 0; i < stored->count; i++) {
    const char *name = schema->row->fields[stored->items[i]].name;
    same = same && strcmp(given->items[i], name) == 0;
    pm_buffer_format(&list, "%s%s", i > 0 ? ", " : "", name);
  }
  const char *text = pm_buffer_string(&list);
  const paimon_status status = same                 ? PAIMON_OK
                               : text == NULL       ? pm_no_memory(err)
                               : stored->count == 0 ? pm_invalid(err, "it has no %s", what)
                                                    : pm_invalid(err, "it has %s (%s)", what, text);
  pm_buffer_release(&list);
  return status;
}

static paimon_status match_column(const pm_field *given, const pm_field *stored, size_t index,
                                  paimon_error *err) {
  if (strcmp(given->name, stored->name) != 0) {
    return pm_invalid(err, "its column %zu is '%s', not '%s'", index + 1, stored->name,
                      given->name);
  }
  if (given->type->nullable != stored->type->nullable || !types_match(given->type, stored->type)) {
    return pm_invalid(err, "its column '%s' is %s%s, not %s%s", stored->name,
                      pm_type_label_of(stored->type).text,
                      stored->type->nullable ? "" : " NOT NULL", pm_type_label_of(given->type).text,
                      given->type->nullable ? "" : " NOT NULL");
  }
  return PAIMON_OK;
}

static paimon_status match_draft(const pm_draft *draft, const pm_schema *schema,
                                 paimon_error *err) {
  const paimon_type *given = draft->row;
  const paimon_type *stored = schema->row;
  PM_TRY(match_key(&draft->primary_key, schema, &schema->primary_key, "PRIMARY KEY", err));
  PM_TRY(match_key(&draft->partition, schema, &schema->partition, "PARTITIONED BY", err));
  const size_t shared = PM_MIN(given->field_count, stored->field_count);
  for (size_t i = 0; i < shared; i++) {
    PM_TRY(match_column(&given->fields[i], &stored->fields[i], i, err));
  }
  if (stored->field_count > shared) {
    return pm_invalid(err, "it also has the column '%s'", stored->fields[shared].name);
  }
  return given->field_count > shared
             ? pm_invalid(err, "it has no column '%s'", given->fields[shared].name)
             : PAIMON_OK;
}

static paimon_status match(const char *text, const pm_schema *schema, pm_type_names names,
                           paimon_error *err) {
  pm_arena arena = {0};
  pm_draft draft;
  paimon_status status = parse(&draft, &arena, text, &(pm_options){0}, names, err);
  if (status == PAIMON_OK) {
    status = match_draft(&draft, schema, err);
  }
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_definition_match(const char *text, const pm_schema *schema, paimon_error *err) {
  const paimon_status status = match(text, schema, PM_SQLITE_NAMES, err);
  if (status != PAIMON_INVALID) {
    return status;
  }
  paimon_error other;
  const paimon_status as_in_java = match(text, schema, PM_SQLITE_NAMES_JAVA_SIZES, &other);
  return as_in_java == PAIMON_NO_MEMORY ? pm_no_memory(err)
         : as_in_java == PAIMON_OK      ? PAIMON_OK
                                        : status;
}
