/* The system tables $schemas, $options and $aggregation_fields. They show the stored options, not
 * those that the table was opened with. */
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

/* Sorts options as Java's HashMap iterates them, so that a cell that lists several matches
 * Java's. */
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

static void put_names(pm_table_builder *builder, const paimon_type *row,
                      const pm_columns *columns) {
  pm_json *names = pm_json_new_array(&builder->arena);
  for (size_t i = 0; i < columns->count; i++) {
    pm_json_add_string(names, NULL, row->fields[columns->items[i]].name);
  }
  pm_cell_json(builder, names);
}

static paimon_status put_schema(pm_table_builder *builder, const pm_schema *schema) {
  pm_options options;
  PM_TRY(in_hash_order(&options, &builder->arena, &schema->options, builder->err));
  pm_cell_integer(builder, schema->id);
  pm_fields_to_json(&builder->text, schema->row);
  pm_cell_text(builder);
  put_names(builder, schema->row, &schema->partition);
  put_names(builder, schema->row, &schema->primary_key);
  pm_json *object = pm_json_new_object(&builder->arena);
  for (size_t i = 0; i < options.count; i++) {
    pm_json_add_string(object, options.items[i].key, options.items[i].value);
  }
  pm_cell_json(builder, object);
  pm_cell_string(builder, schema->comment);
  pm_cell_integer(builder, schema->time_millis);
  return pm_table_builder_end_row(builder);
}

static paimon_status fill_schemas(pm_table_builder *builder) {
  pm_ids ids;
  PM_TRY(pm_branch_ids(&ids, &builder->arena, &builder->store->branch, "schema", builder->err));
  for (size_t i = 0; i < ids.count; i++) {
    pm_schema *schema;
    PM_TRY(pm_branch_schema(&schema, &builder->store->branch, ids.items[i], builder->err));
    const paimon_status status = put_schema(builder, schema);
    pm_release(schema);
    PM_TRY(status);
  }
  return PAIMON_OK;
}

const pm_system_table pm_schemas_table = {
    "schemas",
    "ROW<schema_id BIGINT NOT NULL, fields STRING NOT NULL, partition_keys STRING NOT NULL, "
    "primary_keys STRING NOT NULL, options STRING NOT NULL, comment STRING, "
    "update_time TIMESTAMP(3) NOT NULL>",
    fill_schemas, .needs_no_snapshot = true};

static paimon_status latest_schema(const pm_schema **out, pm_table_builder *builder) {
  pm_schema *schema;
  PM_TRY(pm_branch_latest_schema(&schema, &builder->store->branch, builder->err));
  *out = schema;
  return pm_hold(&builder->held, schema, builder->err);
}

static paimon_status fill_options(pm_table_builder *builder) {
  const pm_schema *schema;
  PM_TRY(latest_schema(&schema, builder));
  for (size_t i = 0; i < schema->options.count; i++) {
    pm_cell_string(builder, schema->options.items[i].key);
    pm_cell_string(builder, schema->options.items[i].value);
    PM_TRY(pm_table_builder_end_row(builder));
  }
  return PAIMON_OK;
}

const pm_system_table pm_options_table = {"options",
                                          "ROW<key STRING NOT NULL, value STRING NOT NULL>",
                                          fill_options, .needs_no_snapshot = true};

/* Whether `key` is `fields.<column>.<more>`. As in Java, a column with a dot never matches. */
static bool is_option_of(const char *key, const char *column) {
  key = (const char *)pm_opt_name_in(PM_OPT_FIELD_ANY, key).data;
  if (key == NULL) {
    return false;
  }
  const size_t size = strcspn(key, ".");
  return pm_slice_is((pm_slice){(const uint8_t *)key, size}, column) && key[size] == '.' &&
         key[size + 1] != 0;
}

static void put_options_of(pm_table_builder *builder, const pm_options *options, const char *column,
                           bool keys) {
  const char *separator = "";
  pm_buffer_byte(&builder->text, '[');
  for (size_t i = 0; i < options->count; i++) {
    if (is_option_of(options->items[i].key, column)) {
      pm_buffer_text(&builder->text, separator);
      pm_buffer_text(&builder->text, keys ? options->items[i].key : options->items[i].value);
      separator = ", ";
    }
  }
  pm_buffer_byte(&builder->text, ']');
  pm_cell_text(builder);
}

static paimon_status fill_aggregation_fields(pm_table_builder *builder) {
  const pm_schema *schema;
  pm_options options;
  PM_TRY(latest_schema(&schema, builder));
  PM_TRY(in_hash_order(&options, &builder->arena, &schema->options, builder->err));
  for (size_t i = 0; i < schema->row->field_count; i++) {
    const pm_field *field = &schema->row->fields[i];
    pm_cell_string(builder, field->name);
    pm_type_print(&builder->text, field->type);
    pm_cell_text(builder);
    put_options_of(builder, &options, field->name, false);
    put_options_of(builder, &options, field->name, true);
    pm_cell_string(builder, field->description);
    PM_TRY(pm_table_builder_end_row(builder));
  }
  return PAIMON_OK;
}

const pm_system_table pm_aggregation_fields_table = {
    "aggregation_fields",
    "ROW<field_name STRING NOT NULL, field_type STRING NOT NULL, function STRING, "
    "function_options STRING, comment STRING>",
    fill_aggregation_fields, .needs_no_snapshot = false};
