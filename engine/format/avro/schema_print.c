/* Prints the Avro schema that Java Paimon derives from a row type. Newer versions of Java compare a
 * manifest's schema with their own, so the names, order and defaults all follow Java's. */
#include "engine/base/json.h"
#include "engine/format/avro/schema.h"

typedef struct builder {
  /* The name for a record at the current position: "record", then "_field" for each level. */
  pm_buffer path;
  pm_map records;
  paimon_error *err;
} builder;

static paimon_status add_child(pm_json *to, const char *key, builder *b, const paimon_type *parent,
                               size_t child);

/* Java accepts any Unicode letter or digit. We do not check characters beyond ASCII. */
static bool is_avro_name(const char *name) {
  for (const char *at = name; *at != 0; at++) {
    const char c = *at;
    if (!((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0 ||
          (c >= '0' && c <= '9' && at > name))) {
      return false;
    }
  }
  return *name != 0;
}

static paimon_status fill_field(pm_json *object, builder *b, const paimon_type *parent,
                                size_t child) {
  const pm_field *field = &parent->fields[child];
  if (!is_avro_name(field->name)) {
    return pm_unsupported(b->err, "Avro names have only letters, digits and underscores");
  }
  const size_t path_size = b->path.size;
  pm_buffer_format(&b->path, "_%s", field->name);
  pm_json_add_string(object, "name", field->name);
  PM_TRY(add_child(object, "type", b, parent, child));
  if (field->type->nullable && (parent->kind == PAIMON_ROW || child == 1)) {
    pm_json_add_null(object, "default");
  }
  b->path.size = path_size;
  return PAIMON_OK;
}

/* Describes a ROW, or the entry of a map, as a record. */
static paimon_status fill_record(pm_json *object, builder *b, const paimon_type *type) {
  paimon_error *err = b->err;
  const char *name = pm_buffer_string(&b->path);
  PM_ALLOCATED(name);
  if (pm_map_get(&b->records, pm_slice_of(name)) != PM_ABSENT) {
    return pm_unsupported(err, "two Avro records would be named '%s'", name);
  }
  pm_json_add_string(object, "type", "record");
  pm_json_add_string(object, "name", name);
  if (b->records.count == 0) {
    pm_json_add_string(object, "namespace", "org.apache.paimon.avro.generated");
  }
  PM_TRY(pm_map_put(&b->records, pm_slice_of(name), 0, err));
  pm_json *fields = pm_json_add_array(object, "fields");
  for (size_t i = 0; i < type->field_count; i++) {
    PM_TRY(pm_within(fill_field(pm_json_add_object(fields, NULL), b, type, i), err, "field '%s'",
                     type->fields[i].name));
  }
  return PAIMON_OK;
}

static paimon_status fill_list(pm_json *object, builder *b, const paimon_type *type) {
  if (!pm_avro_stores_entries(type)) {
    const bool is_map = type->field_count == 2;
    pm_json_add_string(object, "type", is_map ? "map" : "array");
    return add_child(object, is_map ? "values" : "items", b, type, type->field_count - 1);
  }
  if (type->kind == PAIMON_MULTISET) {
    return pm_unsupported(b->err, "Avro files can hold a MULTISET of strings only");
  }
  pm_json_add_string(object, "type", "array");
  PM_TRY(fill_record(pm_json_add_object(object, "items"), b, type));
  pm_json_add_string(object, "logicalType", "map");
  return PAIMON_OK;
}

static paimon_status fill_temporal(pm_json *object, builder *b, const paimon_type *type) {
  if (type->precision > (type->kind == PAIMON_TIME ? 3 : 6)) {
    return pm_unsupported(b->err, "Avro files cannot hold %s(%d)",
                          type->kind == PAIMON_TIME ? "TIME" : "TIMESTAMP", type->precision);
  }
  const char *logical = type->kind == PAIMON_DATE ? "date" : "time-millis";
  /* Java Paimon maps TIMESTAMP_LTZ to "local-timestamp", although Avro means no zone by that. */
  if (type->kind == PAIMON_TIMESTAMP_LTZ) {
    logical = type->precision <= 3 ? "local-timestamp-millis" : "local-timestamp-micros";
  } else if (type->kind == PAIMON_TIMESTAMP) {
    logical = type->precision <= 3 ? "timestamp-millis" : "timestamp-micros";
  }
  pm_json_add_string(object, "type", pm_type_is_timestamp(type) ? "long" : "int");
  pm_json_add_string(object, "logicalType", logical);
  return PAIMON_OK;
}

static void fill_decimal(pm_json *object, const paimon_type *type) {
  pm_json_add_string(object, "type", "bytes");
  pm_json_add_string(object, "logicalType", "decimal");
  pm_json_add_integer(object, "precision", type->precision);
  pm_json_add_integer(object, "scale", type->scale);
}

/* Adds the schema of the values of `type` that are not NULL. */
static paimon_status add_value(pm_json *to, const char *key, builder *b, const paimon_type *type) {
  static const char *const primitives[] = {
      [PAIMON_BOOLEAN] = "boolean", [PAIMON_TINYINT] = "int",     [PAIMON_SMALLINT] = "int",
      [PAIMON_INT] = "int",         [PAIMON_BIGINT] = "long",     [PAIMON_FLOAT] = "float",
      [PAIMON_DOUBLE] = "double",   [PAIMON_CHAR] = "string",     [PAIMON_VARCHAR] = "string",
      [PAIMON_BINARY] = "bytes",    [PAIMON_VARBINARY] = "bytes", [PAIMON_BLOB] = "bytes"};
  switch (type->kind) {
    case PAIMON_DECIMAL:
      fill_decimal(pm_json_add_object(to, key), type);
      return PAIMON_OK;
    case PAIMON_DATE:
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return fill_temporal(pm_json_add_object(to, key), b, type);
    case PAIMON_ARRAY:
    case PAIMON_VECTOR:
    case PAIMON_MAP:
    case PAIMON_MULTISET:
      return fill_list(pm_json_add_object(to, key), b, type);
    case PAIMON_ROW:
      return fill_record(pm_json_add_object(to, key), b, type);
    case PAIMON_VARIANT:
      return pm_unsupported(b->err, "Avro files cannot hold VARIANT");
    default:
      pm_json_add_string(to, key, primitives[type->kind]);
      return PAIMON_OK;
  }
}

static paimon_status add_child(pm_json *to, const char *key, builder *b, const paimon_type *parent,
                               size_t child) {
  if (!pm_avro_stores_union(parent, child)) {
    return add_value(to, key, b, parent->fields[child].type);
  }
  pm_json *branches = pm_json_add_array(to, key);
  pm_json_add_string(branches, NULL, "null");
  return add_value(branches, NULL, b, parent->fields[child].type);
}

paimon_status pm_avro_schema_print(pm_buffer *out, const paimon_type *row, paimon_error *err) {
  pm_arena arena = {0};
  builder b = {.err = err};
  pm_buffer_text(&b.path, "record");
  pm_json *schema = pm_json_new_object(&arena);
  paimon_status status;
  PM_STEP(fill_record(schema, &b, row));
  pm_json_print(out, schema);
  status = pm_buffer_check(out, err);

done:
  pm_buffer_release(&b.path);
  pm_map_release(&b.records);
  pm_arena_release(&arena);
  return status;
}
