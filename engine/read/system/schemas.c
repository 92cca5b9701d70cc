/* $schemas, $options and $aggregation_fields. They show what is stored, without overrides. */
#include "engine/data/text/java_string.h"
#include "engine/data/type/type_text.h"
#include "engine/read/system/table_builder.h"

typedef struct hashed_option {
  size_t bucket;
  const paimon_option *option;
} hashed_option;

static int compare_hashed(const void *a, const void *b) {
  const hashed_option *left = a;
  const hashed_option *right = b;
  return left->bucket != right->bucket ? PM_ORDER(left->bucket, right->bucket)
                                       : PM_ORDER(left->option, right->option);
}

/* The options in the order of Java's HashMap, which shows where several share one cell. */
static paimon_status in_hash_order(pm_options *out, pm_arena *arena, const pm_options *options,
                                   paimon_error *err) {
  hashed_option *order = PM_NEW(arena, hashed_option, options->count);
  paimon_option *items = PM_NEW(arena, paimon_option, options->count);
  PM_ALLOCATED(order);
  PM_ALLOCATED(items);
  size_t buckets = 16;
  while (options->count > buckets / 4 * 3) {
    buckets *= 2;
  }
  for (size_t i = 0; i < options->count; i++) {
    const uint32_t hash = pm_java_string_hash(pm_slice_of(options->items[i].key));
    order[i] = (hashed_option){(hash ^ hash >> 16) & (buckets - 1), &options->items[i]};
  }
  qsort(order, options->count, sizeof *order, compare_hashed);
  for (size_t i = 0; i < options->count; i++) {
    items[i] = *order[i].option;
  }
  *out = (pm_options){items, options->count};
  return PAIMON_OK;
}

static void put_names(pm_table_builder *sheet, const paimon_type *row, const pm_columns *columns) {
  pm_buffer_byte(&sheet->text, '[');
  for (size_t i = 0; i < columns->count; i++) {
    pm_buffer_text(&sheet->text, i == 0 ? "" : ",");
    pm_json_quote(&sheet->text, pm_slice_of(row->fields[columns->items[i]].name));
  }
  pm_buffer_byte(&sheet->text, ']');
  pm_cell_text(sheet);
}

static paimon_status put_schema(pm_table_builder *sheet, const pm_schema *schema) {
  pm_options options;
  PM_TRY(in_hash_order(&options, &sheet->arena, &schema->options, sheet->err));
  pm_cell_integer(sheet, schema->id);
  pm_fields_to_json(&sheet->text, schema->row);
  pm_cell_text(sheet);
  put_names(sheet, schema->row, &schema->partition);
  put_names(sheet, schema->row, &schema->primary_key);
  pm_buffer_byte(&sheet->text, '{');
  for (size_t i = 0; i < options.count; i++) {
    pm_buffer_text(&sheet->text, i == 0 ? "" : ",");
    pm_json_quote(&sheet->text, pm_slice_of(options.items[i].key));
    pm_buffer_byte(&sheet->text, ':');
    pm_json_quote(&sheet->text, pm_slice_of(options.items[i].value));
  }
  pm_buffer_byte(&sheet->text, '}');
  pm_cell_text(sheet);
  pm_cell_string(sheet, schema->comment);
  pm_cell_integer(sheet, schema->time_millis);
  return pm_table_builder_end_row(sheet);
}

paimon_status pm_list_schemas(pm_table_builder *sheet) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &sheet->arena, &sheet->store->branch, "schema", sheet->err));
  for (size_t i = 0; i < ids.count; i++) {
    pm_schema *schema;
    PM_TRY(pm_branch_schema(&schema, &sheet->store->branch, ids.items[i], sheet->err));
    const paimon_status status = put_schema(sheet, schema);
    pm_release(schema);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

static paimon_status latest_schema(const pm_schema **out, pm_table_builder *sheet) {
  pm_schema *schema;
  PM_TRY(pm_branch_latest_schema(&schema, &sheet->store->branch, sheet->err));
  *out = schema;
  return pm_hold(&sheet->held, schema, sheet->err);
}

paimon_status pm_list_options(pm_table_builder *sheet) {
  const pm_schema *schema;
  PM_TRY(latest_schema(&schema, sheet));
  for (size_t i = 0; i < schema->options.count; i++) {
    pm_cell_string(sheet, schema->options.items[i].key);
    pm_cell_string(sheet, schema->options.items[i].value);
    PM_TRY(pm_table_builder_end_row(sheet));
  }
  return PAIMON_OK;
}

/* Whether `key` is `fields.<column>.<more>`. Java cuts at dots, so a column with one never is. */
static bool is_option_of(const char *key, const char *column) {
  key = (const char *)pm_opt_name_in(PM_OPT_FIELD_ANY, key).data;
  if (key == NULL) {
    return false;
  }
  const size_t size = strcspn(key, ".");
  return pm_slice_is((pm_slice){(const uint8_t *)key, size}, column) && key[size] == '.' &&
         key[size + 1] != 0;
}

static void put_options_of(pm_table_builder *sheet, const pm_options *options, const char *column,
                           bool keys) {
  const char *separator = "";
  pm_buffer_byte(&sheet->text, '[');
  for (size_t i = 0; i < options->count; i++) {
    if (is_option_of(options->items[i].key, column)) {
      pm_buffer_text(&sheet->text, separator);
      pm_buffer_text(&sheet->text, keys ? options->items[i].key : options->items[i].value);
      separator = ", ";
    }
  }
  pm_buffer_byte(&sheet->text, ']');
  pm_cell_text(sheet);
}

paimon_status pm_list_aggregation_fields(pm_table_builder *sheet) {
  const pm_schema *schema;
  pm_options options;
  PM_TRY(latest_schema(&schema, sheet));
  PM_TRY(in_hash_order(&options, &sheet->arena, &schema->options, sheet->err));
  for (size_t i = 0; i < schema->row->field_count; i++) {
    const pm_field *field = &schema->row->fields[i];
    pm_cell_string(sheet, field->name);
    pm_type_print(&sheet->text, field->type);
    pm_cell_text(sheet);
    put_options_of(sheet, &options, field->name, false);
    put_options_of(sheet, &options, field->name, true);
    pm_cell_string(sheet, field->description);
    PM_TRY(pm_table_builder_end_row(sheet));
  }
  return PAIMON_OK;
}
