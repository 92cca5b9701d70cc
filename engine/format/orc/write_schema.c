#include "engine/format/orc/write_schema.h"

#include "engine/format/encoding.h"
#include "engine/format/orc/proto.h"

enum { LONGEST_CHAR = 1 << 20 };

static paimon_status choose_kind(pm_orc_kind *out, const paimon_type *type, paimon_error *err) {
  static const pm_orc_kind kinds[] = {[PAIMON_BOOLEAN] = PM_ORC_BOOLEAN,
                                      [PAIMON_TINYINT] = PM_ORC_BYTE,
                                      [PAIMON_SMALLINT] = PM_ORC_SHORT,
                                      [PAIMON_INT] = PM_ORC_INT,
                                      [PAIMON_BIGINT] = PM_ORC_LONG,
                                      [PAIMON_FLOAT] = PM_ORC_FLOAT,
                                      [PAIMON_DOUBLE] = PM_ORC_DOUBLE,
                                      [PAIMON_DECIMAL] = PM_ORC_DECIMAL,
                                      [PAIMON_CHAR] = PM_ORC_CHAR,
                                      [PAIMON_VARCHAR] = PM_ORC_VARCHAR,
                                      [PAIMON_BINARY] = PM_ORC_BINARY,
                                      [PAIMON_VARBINARY] = PM_ORC_BINARY,
                                      [PAIMON_DATE] = PM_ORC_DATE,
                                      [PAIMON_TIME] = PM_ORC_INT,
                                      [PAIMON_TIMESTAMP] = PM_ORC_TIMESTAMP,
                                      [PAIMON_TIMESTAMP_LTZ] = PM_ORC_INSTANT,
                                      [PAIMON_BLOB] = PM_ORC_BINARY,
                                      [PAIMON_ARRAY] = PM_ORC_LIST,
                                      [PAIMON_MAP] = PM_ORC_MAP,
                                      [PAIMON_MULTISET] = PM_ORC_MAP,
                                      [PAIMON_ROW] = PM_ORC_STRUCT};
  if (type->kind == PAIMON_VARIANT || type->kind == PAIMON_VECTOR) {
    return pm_unsupported(err, "ORC files cannot hold a %s",
                          type->kind == PAIMON_VARIANT ? "VARIANT" : "VECTOR");
  }
  if (type->kind == PAIMON_TIME && type->layout != PAIMON_LAYOUT_INT32) {
    return pm_unsupported(err, "ORC files cannot hold a TIME in nanoseconds");
  }
  if (type->kind == PAIMON_CHAR && type->precision > LONGEST_CHAR) {
    return pm_unsupported(err, "ORC pads every value, so a CHAR may be at most %d long",
                          LONGEST_CHAR);
  }
  const bool unbounded = type->kind == PAIMON_VARCHAR && type->precision == PM_UNBOUNDED;
  *out = unbounded ? PM_ORC_STRING : kinds[type->kind];
  return PAIMON_OK;
}

static size_t count_columns(const paimon_type *type) {
  size_t count = 1;
  for (size_t i = 0; i < type->field_count; i++) {
    count += count_columns(type->fields[i].type);
  }
  return count;
}

/* Sets up `column` and those inside it. `named_id` and `depth` are as for pm_nested_field_id. */
static paimon_status add_column(pm_orc_column_writer *column, const pm_field *field,
                                int32_t named_id, uint32_t depth, paimon_error *err) {
  const paimon_type *type = field->type;
  column->type = type;
  column->name = field->name;
  column->field_id = field->id;
  column->span = 1;
  PM_TRY(choose_kind(&column->kind, type, err));
  for (size_t i = 0; i < type->field_count; i++) {
    pm_field child = type->fields[i];
    const bool named = column->kind == PM_ORC_STRUCT;
    if (!named) {
      child.id = pm_nested_field_id(named_id, depth + 1, column->kind == PM_ORC_MAP && i == 0);
    }
    pm_orc_column_writer *inner = column + column->span;
    PM_TRY(pm_within(
        add_column(inner, &child, named ? child.id : named_id, named ? 0 : depth + 1, err), err,
        "column '%s'", child.name));
    column->span += inner->span;
  }
  return PAIMON_OK;
}

paimon_status pm_orc_columns_new(pm_orc_column_writer **out, const paimon_type *row,
                                 pm_orc_compressor *compressor, paimon_error *err) {
  const size_t count = count_columns(row);
  PM_ALLOCATED(*out = calloc(count, sizeof **out));
  for (size_t id = 0; id < count; id++) {
    (*out)[id].compressor = compressor;
  }
  const paimon_status status = add_column(*out, &(pm_field){.name = "", .type = row}, 0, 0, err);
  if (status != PAIMON_OK) {
    free(*out);
    *out = NULL;
  }
  return status;
}

void pm_orc_put_type(pm_buffer *out, const pm_orc_column_writer *column, size_t id) {
  const paimon_type *type = column->type;
  const size_t begun = pm_proto_begin(out, PM_ORC_FOOTER_TYPES);
  pm_proto_put_integer(out, PM_ORC_TYPE_KIND, column->kind);
  if (type->field_count > 0) {
    const size_t children = pm_proto_begin(out, PM_ORC_TYPE_CHILDREN);
    for (size_t child = 1; child < column->span; child += column[child].span) {
      pm_buffer_varint(out, id + child);
    }
    pm_proto_end(out, children);
  }
  for (size_t i = 0; column->kind == PM_ORC_STRUCT && i < type->field_count; i++) {
    pm_proto_put_bytes(out, PM_ORC_TYPE_NAMES, pm_slice_of(type->fields[i].name));
  }
  if (column->kind == PM_ORC_CHAR || column->kind == PM_ORC_VARCHAR) {
    pm_proto_put_integer(out, PM_ORC_TYPE_LENGTH, (uint64_t)type->precision);
  } else if (column->kind == PM_ORC_DECIMAL) {
    pm_proto_put_integer(out, PM_ORC_TYPE_PRECISION, (uint64_t)type->precision);
    pm_proto_put_integer(out, PM_ORC_TYPE_SCALE, (uint64_t)type->scale);
  }
  if (id > 0) {
    const size_t attribute = pm_proto_begin(out, PM_ORC_TYPE_ATTRIBUTES);
    pm_proto_put_bytes(out, PM_ORC_PAIR_KEY, pm_slice_of("paimon.id"));
    const size_t value = pm_proto_begin(out, PM_ORC_PAIR_VALUE);
    pm_buffer_format(out, "%d", column->field_id);
    pm_proto_end(out, value);
    pm_proto_end(out, attribute);
  }
  pm_proto_end(out, begun);
}
