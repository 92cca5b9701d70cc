/* Serializes read builders: the table, the projection, the filters and the other settings. */
#include "engine/api/serial/table_serial.h"
#include "engine/data/type/type_text.h"
#include "engine/read/read_builder.h"

enum { BUILDER_VERSION = 1, MOST_FILTER_DEPTH = 1000 };

/* The tag with which each node of a serialized filter starts. */
enum { ANY_ROW, LEAF, AND, OR };

/* ---- Writing ---- */

static void put_value(pm_buffer *out, paimon_layout layout, const pm_value *value) {
  if (layout == PAIMON_LAYOUT_BYTES) {
    pm_serial_put_bytes(out, value->null ? (pm_slice){0} : value->bytes);
  } else if (pm_layout_is_real(layout)) {
    pm_buffer_append(out, &value->real, sizeof value->real);
  } else {
    uint8_t digits[16];
    pm_serial_put_bytes(out, (pm_slice){digits, pm_store_be_signed(digits, value->integer)});
  }
}

static void put_leaf(pm_buffer *out, const pm_leaf *leaf) {
  pm_serial_put_int(out, (int64_t)leaf->column);
  pm_serial_put_int(out, leaf->null);
  pm_serial_put_int(out, leaf->nan);
  pm_serial_put_int(out, (int64_t)leaf->interval_count);
  for (size_t i = 0; i < leaf->interval_count; i++) {
    const pm_interval *interval = &leaf->intervals[i];
    put_value(out, leaf->layout, &interval->low);
    put_value(out, leaf->layout, &interval->high);
    if (leaf->layout == PAIMON_LAYOUT_BYTES) {
      pm_serial_put_int(out, interval->high.null);
      pm_serial_put_int(out, interval->high_open);
    }
  }
}

static paimon_status put_node(pm_buffer *out, const pm_predicate *node, int depth,
                              paimon_error *err) {
  if (depth > MOST_FILTER_DEPTH) {
    return pm_unsupported(err, "serializing a filter nested more than %d deep is not supported",
                          MOST_FILTER_DEPTH);
  }
  if (node != NULL && node->node == PM_LEAF && node->leaf.test != NULL) {
    return pm_unsupported(err, "serializing a filter with a pattern is not supported");
  }
  if (node == NULL) {
    pm_serial_put_int(out, ANY_ROW);
  } else if (node->node == PM_LEAF) {
    pm_serial_put_int(out, LEAF);
    put_leaf(out, &node->leaf);
  } else {
    pm_serial_put_int(out, node->node == PM_AND ? AND : OR);
    pm_serial_put_int(out, (int64_t)node->child_count);
    for (size_t i = 0; i < node->child_count; i++) {
      PM_TRY(put_node(out, node->children[i], depth + 1, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status put_filter(pm_buffer *out, const paimon_predicate *filter,
                                const paimon_table *table, paimon_error *err) {
  pm_serial_put_int(out, filter != NULL);
  if (filter == NULL) {
    return PAIMON_OK;
  }
  PM_TRY(pm_filter_check(filter->root, table->type, err));
  return put_node(out, filter->root, 0, err);
}

static void put_projection(pm_buffer *out, const paimon_read_builder *builder) {
  const pm_projection_way way = pm_builder_way(builder);
  const pm_projection *projection = builder->projections[way];
  pm_serial_put_int(out, builder->has_projection);
  if (!builder->has_projection) {
    return;
  }
  pm_serial_put_int(out, way);
  if (way == PM_BY_SCHEMA) {
    pm_buffer json = {0};
    pm_fields_to_json(&json, projection->request);
    pm_serial_put_bytes(out, pm_buffer_slice(&json));
    out->failed |= json.failed;
    pm_buffer_release(&json);
    return;
  }
  pm_serial_put_int(out, (int64_t)projection->type->field_count);
  for (size_t i = 0; i < projection->type->field_count; i++) {
    pm_serial_put_int(out, (int64_t)projection->columns[i]);
  }
}

static paimon_status put_builder(pm_buffer *out, const paimon_read_builder *builder,
                                 paimon_error *err) {
  PM_TRY(pm_serial_put_table(out, builder->table, err));
  put_projection(out, builder);
  PM_TRY(put_filter(out, builder->filter, builder->table, err));
  PM_TRY(put_filter(out, builder->partitions, builder->table, err));
  pm_serial_put_int(out, (int64_t)PM_ITEM_COUNT(builder->buckets, int32_t));
  for (size_t i = 0; i < PM_ITEM_COUNT(builder->buckets, int32_t); i++) {
    pm_serial_put_int(out, PM_ITEMS(builder->buckets, int32_t)[i]);
  }
  pm_serial_put_int(out, builder->shard);
  pm_serial_put_int(out, builder->shard_count);
  pm_serial_put_int(out, builder->limit);
  pm_serial_put_int(out, PM_SWITCH_COUNT);
  for (size_t i = 0; i < PM_SWITCH_COUNT; i++) {
    pm_serial_put_int(out, builder->switches[i]);
  }
  return PAIMON_OK;
}

paimon_status paimon_read_builder_serialize(paimon_bytes *out, const paimon_read_builder *builder,
                                            paimon_error *err) {
  pm_buffer buffer = {0};
  pm_serial_begin(&buffer, PM_SERIAL_READ_BUILDER, BUILDER_VERSION);
  const paimon_status status =
      builder->order != NULL
          ? pm_unsupported(err, "serializing an order or a range of locators is not supported")
          : put_builder(&buffer, builder, err);
  return pm_serial_finish(out, &buffer, status, err);
}

/* ---- Reading ---- */

static pm_value get_value(pm_serial *s, paimon_layout layout) {
  pm_value value = {0};
  if (layout == PAIMON_LAYOUT_BYTES) {
    value.bytes = pm_serial_bytes(s);
  } else if (pm_layout_is_real(layout)) {
    const uint64_t bits = pm_input_le64(&s->in);
    memcpy(&value.real, &bits, sizeof bits);
    pm_serial_require(s, !isnan(value.real));
  } else {
    pm_serial_require(s, pm_load_be_signed(&value.integer, pm_serial_bytes(s)));
  }
  return value;
}

static paimon_status get_leaf(const pm_predicate **out, pm_arena *arena, pm_serial *s,
                              const paimon_type *row, paimon_error *err) {
  pm_leaf leaf = {.column = (size_t)pm_serial_within(s, 0, (int64_t)row->field_count - 1)};
  PM_TRY(pm_serial_check(s, err));
  leaf.layout = row->fields[leaf.column].type->layout;
  pm_serial_require(s, !pm_type_is_nested(row->fields[leaf.column].type));
  leaf.null = pm_serial_flag(s);
  leaf.nan = pm_serial_flag(s);
  pm_interval *intervals = pm_serial_array(s, &leaf.interval_count, sizeof *intervals);
  leaf.intervals = intervals;
  for (size_t i = 0; i < leaf.interval_count; i++) {
    intervals[i].low = get_value(s, leaf.layout);
    intervals[i].high = get_value(s, leaf.layout);
    if (leaf.layout == PAIMON_LAYOUT_BYTES) {
      intervals[i].high.null = pm_serial_flag(s);
      intervals[i].high_open = pm_serial_flag(s);
    }
  }
  PM_TRY(pm_serial_check(s, err));
  return pm_predicate_leaf(out, arena, &leaf, err);
}

static paimon_status get_node(const pm_predicate **out, pm_arena *arena, pm_serial *s,
                              const paimon_type *row, int depth, paimon_error *err) {
  const int64_t tag = pm_serial_within(s, ANY_ROW, OR);
  pm_serial_require(s, depth <= MOST_FILTER_DEPTH);
  PM_TRY(pm_serial_check(s, err));
  *out = NULL;
  if (tag <= LEAF) {
    return tag == LEAF ? get_leaf(out, arena, s, row, err) : PAIMON_OK;
  }
  size_t count;
  const pm_predicate **children = pm_serial_array(s, &count, sizeof *children);
  for (size_t i = 0; i < count; i++) {
    PM_TRY(get_node(&children[i], arena, s, row, depth + 1, err));
  }
  return pm_predicate_join(out, arena, tag == AND ? PM_AND : PM_OR, children, count, err);
}

/* The caller releases `*out`, after a failure too. */
static paimon_status get_filter(const paimon_predicate **out, pm_serial *s,
                                const paimon_table *table, paimon_error *err) {
  if (!pm_serial_flag(s)) {
    return PAIMON_OK;
  }
  paimon_predicate *filter;
  PM_TRY(pm_filter_new(&filter, err));
  *out = filter;
  return get_node(&filter->root, &filter->arena, s, table->type, 0, err);
}

static paimon_status get_request(pm_projection **out, pm_serial *s, const paimon_table *table,
                                 paimon_error *err) {
  const pm_slice text = pm_serial_bytes(s);
  const pm_json *json;
  const paimon_type *request;
  PM_TRY(pm_serial_check(s, err));
  PM_TRY(pm_json_parse(&json, s->arena, text, err));
  PM_TRY(pm_fields_from_json(&request, s->arena, json, err));
  return pm_projection_of_request(out, table, request, err);
}

static paimon_status get_columns(pm_projection **out, pm_serial *s, const paimon_table *table,
                                 paimon_error *err) {
  size_t count;
  size_t *columns = pm_serial_array(s, &count, sizeof *columns);
  for (size_t i = 0; i < count; i++) {
    columns[i] = (size_t)pm_serial_int(s);
  }
  PM_TRY(pm_serial_check(s, err));
  return pm_projection_new(out, table, columns, count, err);
}

static paimon_status get_projection(paimon_read_builder *builder, pm_serial *s, paimon_error *err) {
  if (!pm_serial_flag(s)) {
    return PAIMON_OK;
  }
  const pm_projection_way way = (pm_projection_way)pm_serial_within(s, 0, PM_BY_SCHEMA);
  pm_projection *projection;
  PM_TRY((way == PM_BY_SCHEMA ? get_request : get_columns)(&projection, s, builder->table, err));
  pm_builder_project(builder, way, projection);
  return PAIMON_OK;
}

static paimon_status get_settings(paimon_read_builder *builder, pm_serial *s, paimon_error *err) {
  PM_TRY(get_projection(builder, s, err));
  PM_TRY(get_filter(&builder->filter, s, builder->table, err));
  PM_TRY(get_filter(&builder->partitions, s, builder->table, err));
  size_t count;
  int32_t *buckets = pm_serial_array(s, &count, sizeof *buckets);
  for (size_t i = 0; i < count; i++) {
    buckets[i] = pm_serial_int32(s);
  }
  const int32_t shard = pm_serial_int32(s);
  const int32_t shard_count = pm_serial_int32(s);
  paimon_read_builder_set_limit(builder, pm_serial_int(s));
  PM_TRY(pm_serial_check(s, err));
  PM_TRY(paimon_read_builder_set_buckets(builder, buckets, count, err));
  if (shard_count != 0) {
    PM_TRY(paimon_read_builder_set_shard(builder, shard, shard_count, err));
  }
  const int64_t switches = pm_serial_within(s, 0, PM_SWITCH_COUNT);
  for (int64_t i = 0; i < switches; i++) {
    PM_TRY(paimon_read_builder_set_switch(builder, (paimon_read_switch)i, pm_serial_int(s), err));
  }
  return pm_serial_end(s, err);
}

paimon_status paimon_read_builder_deserialize(paimon_read_builder **out, paimon_context *context,
                                              const void *bytes, size_t size, paimon_error *err) {
  pm_arena arena = {0};
  pm_serial s;
  paimon_table *table = NULL;
  paimon_status status;
  *out = NULL;
  PM_STEP(pm_serial_open(&s, &arena, PM_SERIAL_READ_BUILDER, BUILDER_VERSION, bytes, size, err));
  PM_STEP(pm_serial_table(&table, &s, context, err));
  PM_STEP(paimon_read_builder_new(out, table, err));
  status = get_settings(*out, &s, err);
  if (status != PAIMON_OK) {
    /* A value that a setter refuses came from the bytes, so report it as damage. */
    status = err->status = status == PAIMON_INVALID ? PAIMON_CORRUPT : status;
    paimon_read_builder_free(*out);
    *out = NULL;
  }

done:
  pm_release(table);
  pm_arena_release(&arena);
  return status;
}
