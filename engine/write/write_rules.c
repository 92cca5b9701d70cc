#include "engine/write/write_rules.h"

#include "engine/data/text/cast.h"
#include "engine/data/text/parse.h"
#include "engine/merge/engine.h"

/* A default is stored as text, in quotes or not, and cast as a string would be. */
static paimon_status parse_default(paimon_vector **out, const pm_field *field, paimon_error *err) {
  pm_slice text = pm_slice_of(field->default_value);
  if (text.size >= 2 && text.data[0] == '\'' && text.data[text.size - 1] == '\'') {
    text = (pm_slice){text.data + 1, text.size - 2};
  }
  paimon_vector *string;
  paimon_status status;
  PM_TRY(pm_vector_of_type(&string, &pm_type_string, 1, err));
  PM_STEP(pm_vector_append_bytes(string, text, err));
  PM_STEP(pm_cast(out, string, &pm_type_string, field->type, err));

done:
  pm_release(string);
  return pm_within(status, err, "the default of column '%s'", field->name);
}

static paimon_status read_columns(pm_write_rules *r, paimon_error *err) {
  size_t *required = PM_NEW(&r->arena, size_t, r->width);
  PM_ALLOCATED(required);
  r->required.items = required;
  for (size_t c = 0; c < r->width; c++) {
    const pm_field *field = &r->schema->row->fields[c];
    if (!field->type->nullable || pm_columns_position(&r->schema->primary_key, c) != PM_ABSENT) {
      required[r->required.count++] = c;
    } else if (field->default_value != NULL) {
      if (r->defaults == NULL) {
        PM_TRY(pm_batch_new(&r->defaults, r->width, 1, err));
      }
      PM_TRY(parse_default(&r->defaults->children[c], field, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status read_kind_options(pm_write_rules *r, const pm_options *options,
                                       paimon_error *err) {
  pm_columns field;
  PM_TRY(pm_columns_of_option(&field, &r->arena, r->schema->row,
                              pm_opt_setting(options, PM_OPT_ROWKIND_FIELD), err));
  r->kind_field = field.count == 0 ? PM_ABSENT : field.items[0];
  if (field.count > 0 && !pm_type_is_string(r->schema->row->fields[r->kind_field].type)) {
    return pm_invalid(err, "rowkind.field must name a string column");
  }
  PM_TRY(pm_opt_flag(&r->ignored[PM_DELETE], options, PM_OPT_IGNORE_DELETE, err));
  PM_TRY(pm_opt_flag(&r->ignored[PM_UPDATE_BEFORE], options, PM_OPT_IGNORE_UPDATE_BEFORE, err));
  r->ignored[PM_UPDATE_BEFORE] |= r->ignored[PM_DELETE];
  return PAIMON_OK;
}

static paimon_status read_rules(pm_write_rules *r, const pm_store *store, paimon_error *err) {
  if (pm_store_has_key(store)) {
    PM_TRY(pm_engine_of_store(&r->engine, &r->arena, store, err));
    PM_TRY(pm_sequence_rule_init(&r->sequence, &r->arena, store, err));
    r->input_changelog = pm_opt_is(&store->options, PM_OPT_CHANGELOG_PRODUCER, "input");
  }
  PM_TRY(read_kind_options(r, &store->options, err));
  return read_columns(r, err);
}

paimon_status pm_write_rules_init(pm_write_rules *out, const pm_store *store, paimon_error *err) {
  *out = (pm_write_rules){.schema = store->schema, .width = store->schema->row->field_count};
  const paimon_status status = read_rules(out, store, err);
  if (status != PAIMON_OK) {
    pm_write_rules_release(out);
  }
  return status;
}

void pm_write_rules_release(pm_write_rules *rules) {
  pm_release(rules->defaults);
  pm_arena_release(&rules->arena);
  *rules = (pm_write_rules){0};
}

/* The limit for a write's buffers, because a vector's string offsets have only 31 bits. */
#define MOST_MEMORY ((int64_t)1 << 30)

paimon_status pm_write_memory(size_t *out, const pm_store *store, paimon_error *err) {
  int64_t memory;
  PM_TRY(pm_opt_number(&memory, &store->options, PM_OPT_WRITE_BUFFER_SIZE, err));
  memory = PM_MIN(memory, PM_MIN((int64_t)store->context->memory, MOST_MEMORY));
  *out = (size_t)PM_MAX(memory, (int64_t)PM_LEAST_WRITE_MEMORY);
  return PAIMON_OK;
}

static bool has_shape(const paimon_vector *vector, const paimon_type *type) {
  bool same = vector->layout == type->layout && vector->child_count == type->field_count;
  for (size_t i = 0; same && i < type->field_count; i++) {
    same = has_shape(vector->children[i], type->fields[i].type);
  }
  return same;
}

paimon_status pm_rules_check_shape(const pm_write_rules *rules, size_t column,
                                   const paimon_vector *vector, size_t rows, paimon_error *err) {
  const pm_field *field = &rules->schema->row->fields[column];
  return vector != NULL && vector->length >= rows && has_shape(vector, field->type)
             ? PAIMON_OK
             : pm_invalid(err, "column '%s' is missing, too short or of another type", field->name);
}

static bool has_null(pm_rows rows, size_t column) {
  const uint8_t *validity = rows.columns[column]->validity;
  if (validity != NULL && rows.start == 0) {
    return pm_bits_count(validity, rows.count) < rows.count;
  }
  for (size_t i = 0; validity != NULL && i < rows.count; i++) {
    if (!pm_bit(validity, rows.start + i)) {
      return true;
    }
  }
  return false;
}

paimon_status pm_rules_check_nulls(const pm_write_rules *rules, pm_rows rows, paimon_error *err) {
  for (size_t i = 0; i < rules->required.count; i++) {
    const size_t c = rules->required.items[i];
    if (has_null(rows, c)) {
      return pm_within(pm_null_refused(err), err, "column '%s'",
                       rules->schema->row->fields[c].name);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_rules_fill_defaults(paimon_vector **out, const pm_write_rules *rules, pm_rows rows,
                                     paimon_error *err) {
  bool needed = false;
  *out = NULL;
  for (size_t c = 0; rules->defaults != NULL && c < rules->width; c++) {
    needed = needed || (rules->defaults->children[c] != NULL && has_null(rows, c));
  }
  if (!needed) {
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_of_type(out, rules->schema->row, rows.count, err));
  paimon_status status = PAIMON_OK;
  for (size_t c = 0; c < rules->width; c++) {
    const paimon_vector *fallback = rules->defaults->children[c];
    const size_t step = fallback == NULL ? rows.count : 1;
    for (size_t row = rows.start; row < rows.start + rows.count; row += step) {
      const bool replaced = fallback != NULL && pm_vector_is_null(rows.columns[c], row);
      PM_STEP(pm_vector_append_range((*out)->children[c], replaced ? fallback : rows.columns[c],
                                     replaced ? 0 : row, step, err));
    }
  }
  (*out)->length = rows.count;

done:
  return pm_release_if_failed(out, status);
}

paimon_status pm_rules_read_kinds(int8_t *kinds, const pm_write_rules *rules, pm_rows rows,
                                  paimon_error *err) {
  static const char *const names[] = {"+I", "-U", "+U", "-D"};
  const paimon_vector *column = rows.columns[rules->kind_field];
  for (size_t i = 0; i < rows.count; i++) {
    const pm_value value = pm_vector_get(column, rows.start + i);
    size_t kind = value.null ? PM_COUNT(names) : 0;
    while (kind < PM_COUNT(names) && !pm_same_word(value.bytes, names[kind])) {
      kind++;
    }
    if (kind == PM_COUNT(names)) {
      return pm_invalid(err, "column '%s' is the rowkind.field, and must be +I, -U, +U or -D",
                        rules->schema->row->fields[rules->kind_field].name);
    }
    kinds[i] = (int8_t)kind;
  }
  return PAIMON_OK;
}

paimon_status pm_rules_merge_pair(paimon_vector **merged, int8_t *merged_kind,
                                  const pm_write_rules *rules, const paimon_vector *pair,
                                  int8_t kind, paimon_error *err) {
  const pm_records records = {pair->children, (int8_t[]){PM_INSERT, kind}, (uint32_t[]){0, 2}, 1,
                              false};
  uint32_t source;
  PM_TRY(pm_batch_new(merged, rules->width, 1, err));
  return pm_release_if_failed(merged, pm_engine_merge((*merged)->children, merged_kind, &source,
                                                      rules->engine, &records, err));
}
