/* The schema that Java Paimon derives from a row type. Newer versions compare the schema of a
 * manifest with their own, so names, order and defaults all follow Java's. */
#include "engine/format/avro/schema.h"

typedef struct printer {
  pm_buffer *out;
  /* The name that a record would have here: "record", then "_" and each enclosing field. */
  pm_buffer path;
  pm_map records;
  paimon_error *err;
} printer;

static paimon_status print_child(printer *p, const paimon_type *parent, size_t child);

/* Java takes any Unicode letter or digit, so what is beyond ASCII is left for it to judge. */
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

static paimon_status print_field(printer *p, const paimon_type *parent, size_t child) {
  const pm_field *field = &parent->fields[child];
  const bool has_default = field->type->nullable && (parent->kind == PAIMON_ROW || child == 1);
  if (!is_avro_name(field->name)) {
    return pm_unsupported(p->err, "Avro names have only letters, digits and underscores");
  }
  const size_t path_size = p->path.size;
  pm_buffer_format(&p->path, "_%s", field->name);
  pm_buffer_format(p->out, "{\"name\":\"%s\",\"type\":", field->name);
  PM_TRY(print_child(p, parent, child));
  pm_buffer_text(p->out, has_default ? ",\"default\":null}" : "}");
  p->path.size = path_size;
  return PAIMON_OK;
}

/* A ROW, or the entry of a map. */
static paimon_status print_record(printer *p, const paimon_type *type) {
  paimon_error *err = p->err;
  const char *name = pm_buffer_string(&p->path);
  PM_ALLOCATED(name);
  if (pm_map_get(&p->records, pm_slice_of(name)) != PM_ABSENT) {
    return pm_unsupported(err, "two Avro records would be named '%s'", name);
  }
  pm_buffer_format(
      p->out, "{\"type\":\"record\",\"name\":\"%s\",%s\"fields\":[", name,
      p->records.count == 0 ? "\"namespace\":\"org.apache.paimon.avro.generated\"," : "");
  PM_TRY(pm_map_put(&p->records, pm_slice_of(name), 0, err));
  for (size_t i = 0; i < type->field_count; i++) {
    pm_buffer_text(p->out, i > 0 ? "," : "");
    PM_TRY(pm_within(print_field(p, type, i), err, "field '%s'", type->fields[i].name));
  }
  pm_buffer_text(p->out, "]}");
  return PAIMON_OK;
}

static paimon_status print_list(printer *p, const paimon_type *type) {
  if (pm_avro_stores_entries(type)) {
    if (type->kind == PAIMON_MULTISET) {
      return pm_unsupported(p->err, "Avro files can hold a MULTISET of strings only");
    }
    pm_buffer_text(p->out, "{\"type\":\"array\",\"items\":");
    PM_TRY(print_record(p, type));
    pm_buffer_text(p->out, ",\"logicalType\":\"map\"}");
    return PAIMON_OK;
  }
  pm_buffer_text(p->out, type->field_count == 1 ? "{\"type\":\"array\",\"items\":"
                                                : "{\"type\":\"map\",\"values\":");
  PM_TRY(print_child(p, type, type->field_count - 1));
  pm_buffer_text(p->out, "}");
  return PAIMON_OK;
}

static paimon_status print_temporal(printer *p, const paimon_type *type) {
  if (type->precision > (type->kind == PAIMON_TIME ? 3 : 6)) {
    return pm_unsupported(p->err, "Avro files cannot hold %s(%d)",
                          type->kind == PAIMON_TIME ? "TIME" : "TIMESTAMP", type->precision);
  }
  if (type->kind == PAIMON_DATE || type->kind == PAIMON_TIME) {
    pm_buffer_format(p->out, "{\"type\":\"int\",\"logicalType\":\"%s\"}",
                     type->kind == PAIMON_DATE ? "date" : "time-millis");
  } else {
    /* Paimon uses "local" in the opposite of Avro's sense. */
    pm_buffer_format(p->out, "{\"type\":\"long\",\"logicalType\":\"%stimestamp-%s\"}",
                     type->kind == PAIMON_TIMESTAMP_LTZ ? "local-" : "",
                     type->precision <= 3 ? "millis" : "micros");
  }
  return PAIMON_OK;
}

static paimon_status print_value(printer *p, const paimon_type *type) {
  static const char *const primitives[] = {
      [PAIMON_BOOLEAN] = "boolean", [PAIMON_TINYINT] = "int",     [PAIMON_SMALLINT] = "int",
      [PAIMON_INT] = "int",         [PAIMON_BIGINT] = "long",     [PAIMON_FLOAT] = "float",
      [PAIMON_DOUBLE] = "double",   [PAIMON_CHAR] = "string",     [PAIMON_VARCHAR] = "string",
      [PAIMON_BINARY] = "bytes",    [PAIMON_VARBINARY] = "bytes", [PAIMON_BLOB] = "bytes"};
  switch (type->kind) {
    case PAIMON_DECIMAL:
      pm_buffer_format(
          p->out, "{\"type\":\"bytes\",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d}",
          type->precision, type->scale);
      return PAIMON_OK;
    case PAIMON_DATE:
    case PAIMON_TIME:
    case PAIMON_TIMESTAMP:
    case PAIMON_TIMESTAMP_LTZ:
      return print_temporal(p, type);
    case PAIMON_ARRAY:
    case PAIMON_VECTOR:
    case PAIMON_MAP:
    case PAIMON_MULTISET:
      return print_list(p, type);
    case PAIMON_ROW:
      return print_record(p, type);
    case PAIMON_VARIANT:
      return pm_unsupported(p->err, "Avro files cannot hold VARIANT");
    default:
      pm_buffer_format(p->out, "\"%s\"", primitives[type->kind]);
      return PAIMON_OK;
  }
}

static paimon_status print_child(printer *p, const paimon_type *parent, size_t child) {
  const bool in_union = pm_avro_stores_union(parent, child);
  pm_buffer_text(p->out, in_union ? "[\"null\"," : "");
  PM_TRY(print_value(p, parent->fields[child].type));
  pm_buffer_text(p->out, in_union ? "]" : "");
  return PAIMON_OK;
}

paimon_status pm_avro_schema_print(pm_buffer *out, const paimon_type *row, paimon_error *err) {
  printer p = {.out = out, .err = err};
  pm_buffer_text(&p.path, "record");
  const paimon_status status = print_record(&p, row);
  pm_buffer_release(&p.path);
  pm_map_release(&p.records);
  return status == PAIMON_OK ? pm_buffer_check(out, err) : status;
}
