#include "engine/format/orc/schema.h"

#include "engine/data/text/decimal.h"

/* Hive 0.11 stored decimals without a precision. Other readers show them with this scale. */
enum { UNDECLARED_SCALE = 6 };

static paimon_status refuse_kind(pm_orc_kind kind, paimon_error *err) {
  return kind == PM_ORC_UNION ? pm_unsupported(err, "ORC's uniontype is not supported")
                              : pm_unsupported(err, "the ORC type is of an unknown kind");
}

static paimon_status describe_type(const paimon_type **out, pm_arena *arena,
                                   const pm_orc_footer *footer, size_t column, paimon_error *err);

static paimon_status describe_field(pm_field *out, pm_arena *arena, const pm_orc_footer *footer,
                                    size_t column, pm_map *names, paimon_error *err) {
  const char *name = footer->types[column].name;
  if (pm_map_get(names, pm_slice_of(name)) != PM_ABSENT) {
    return pm_unsupported(err, "two columns are named '%s'", name);
  }
  out->id = (int32_t)names->count;
  PM_TRY(pm_map_put(names, pm_slice_of(name), column, err));
  PM_ALLOCATED(out->name = pm_arena_text(arena, name));
  return pm_within(describe_type(&out->type, arena, footer, column, err), err, "column '%s'", name);
}

static paimon_status describe_struct(const paimon_type **out, pm_arena *arena,
                                     const pm_orc_footer *footer, const pm_orc_type *type,
                                     paimon_error *err) {
  pm_field *fields = PM_NEW(arena, pm_field, type->child_count);
  PM_ALLOCATED(fields);
  pm_map names = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < type->child_count; i++) {
    status = describe_field(&fields[i], arena, footer, type->children[i], &names, err);
  }
  pm_map_release(&names);
  PM_TRY(status);
  PM_ALLOCATED(*out = pm_type_row(arena, fields, type->child_count));
  return PAIMON_OK;
}

static paimon_status describe_type(const paimon_type **out, pm_arena *arena,
                                   const pm_orc_footer *footer, size_t column, paimon_error *err) {
  static const paimon_type *const plain[PM_ORC_UNKNOWN_KIND + 1] = {
      [PM_ORC_BOOLEAN] = &pm_type_boolean, [PM_ORC_BYTE] = &pm_type_tinyint,
      [PM_ORC_SHORT] = &pm_type_smallint,  [PM_ORC_INT] = &pm_type_int,
      [PM_ORC_LONG] = &pm_type_bigint,     [PM_ORC_FLOAT] = &pm_type_float,
      [PM_ORC_DOUBLE] = &pm_type_double,   [PM_ORC_STRING] = &pm_type_string,
      [PM_ORC_VARCHAR] = &pm_type_string,  [PM_ORC_CHAR] = &pm_type_string,
      [PM_ORC_BINARY] = &pm_type_bytes,    [PM_ORC_DATE] = &pm_type_date};
  const pm_orc_type *type = &footer->types[column];
  const paimon_type *inner[2] = {NULL, NULL};
  switch (type->kind) {
    case PM_ORC_STRUCT:
      return describe_struct(out, arena, footer, type, err);
    case PM_ORC_LIST:
    case PM_ORC_MAP:
      for (size_t i = 0; i < type->child_count; i++) {
        PM_TRY(describe_type(&inner[i], arena, footer, type->children[i], err));
      }
      *out = type->kind == PM_ORC_LIST ? pm_type_array(arena, inner[0])
                                       : pm_type_map(arena, inner[0], inner[1]);
      break;
    case PM_ORC_DECIMAL:
      if (type->precision == 0) {
        *out = pm_type_scalar(arena, PAIMON_DECIMAL, PM_MAX_DIGITS, UNDECLARED_SCALE);
      } else if (type->precision <= PM_MAX_DIGITS && type->scale <= type->precision) {
        *out =
            pm_type_scalar(arena, PAIMON_DECIMAL, (int32_t)type->precision, (int32_t)type->scale);
      } else {
        return pm_corrupt(err, "a decimal's precision or scale is out of range");
      }
      break;
    case PM_ORC_TIMESTAMP:
      *out = pm_type_scalar(arena, PAIMON_TIMESTAMP, 9, 0);
      break;
    case PM_ORC_INSTANT:
      *out = pm_type_scalar(arena, PAIMON_TIMESTAMP_LTZ, 9, 0);
      break;
    default:
      *out = plain[type->kind];
      return *out != NULL ? PAIMON_OK : refuse_kind(type->kind, err);
  }
  PM_ALLOCATED(*out);
  return PAIMON_OK;
}

paimon_status pm_orc_describe(const paimon_type **out, pm_arena *arena, const pm_footer *footer,
                              paimon_error *err) {
  return describe_type(out, arena, (const pm_orc_footer *)footer, 0, err);
}

size_t pm_orc_find_field(const pm_orc_footer *footer, const pm_orc_type *parent, const char *name,
                         size_t hint) {
  for (size_t i = 0; i < parent->child_count; i++) {
    const size_t child = parent->children[(hint + i) % parent->child_count];
    if (strcmp(footer->types[child].name, name) == 0) {
      return child;
    }
  }
  return PM_ABSENT;
}

/* Old versions of Hive numbered the columns and kept their names elsewhere. */
static bool has_numbered_columns(const pm_orc_footer *footer) {
  const pm_orc_type *root = footer->types;
  for (size_t i = 0; i < root->child_count; i++) {
    const char *name = footer->types[root->children[i]].name;
    int64_t number;
    if (strncmp(name, "_col", 4) != 0 || !pm_parse_int64(&number, pm_slice_of(name + 4))) {
      return false;
    }
  }
  return root->child_count > 0;
}

paimon_status pm_orc_find_column(size_t *out, const pm_source *source, size_t column,
                                 paimon_error *err) {
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  const char *name = source->columns->fields[column].name;
  *out = pm_orc_find_field(footer, footer->types, name, column);
  if (*out == PM_ABSENT && name[0] != '_' && has_numbered_columns(footer)) {
    return pm_unsupported(err, "Hive's unnamed ORC columns (_col0, ...) cannot be matched by name");
  }
  return PAIMON_OK;
}

bool pm_orc_is_readable(const pm_orc_type *stored, const paimon_type *wanted) {
  switch (stored->kind) {
    case PM_ORC_BOOLEAN:
      return wanted->kind == PAIMON_BOOLEAN;
    case PM_ORC_BYTE:
    case PM_ORC_SHORT:
    case PM_ORC_INT:
    case PM_ORC_LONG:
      return pm_type_is_integer(wanted) || wanted->kind == PAIMON_DATE ||
             (wanted->kind == PAIMON_TIME && wanted->layout == PAIMON_LAYOUT_INT32);
    case PM_ORC_DATE:
      return wanted->kind == PAIMON_DATE;
    case PM_ORC_FLOAT:
    case PM_ORC_DOUBLE:
      return pm_layout_is_real(wanted->layout);
    case PM_ORC_STRING:
    case PM_ORC_VARCHAR:
    case PM_ORC_CHAR:
    case PM_ORC_BINARY:
      return wanted->layout == PAIMON_LAYOUT_BYTES;
    case PM_ORC_DECIMAL:
      return wanted->kind == PAIMON_DECIMAL;
    case PM_ORC_TIMESTAMP:
    case PM_ORC_INSTANT:
      return pm_type_is_timestamp(wanted);
    case PM_ORC_LIST:
    case PM_ORC_MAP:
      return wanted->layout == PAIMON_LAYOUT_LIST && wanted->field_count == stored->child_count;
    case PM_ORC_STRUCT:
      return wanted->layout == PAIMON_LAYOUT_ROW;
    default:
      return false;
  }
}

paimon_status pm_orc_check_readable(const pm_orc_type *stored, const paimon_type *wanted,
                                    paimon_error *err) {
  static const char *const names[PM_ORC_UNKNOWN_KIND] = {"boolean",
                                                         "tinyint",
                                                         "smallint",
                                                         "int",
                                                         "bigint",
                                                         "float",
                                                         "double",
                                                         "string",
                                                         "binary",
                                                         "timestamp",
                                                         "array",
                                                         "map",
                                                         "struct",
                                                         "uniontype",
                                                         "decimal",
                                                         "date",
                                                         "varchar",
                                                         "char",
                                                         "timestamp with local time zone"};
  if (stored->kind == PM_ORC_UNION || stored->kind == PM_ORC_UNKNOWN_KIND) {
    return refuse_kind(stored->kind, err);
  }
  return pm_orc_is_readable(stored, wanted)
             ? PAIMON_OK
             : pm_unsupported(err, "it is stored as ORC's %s, which does not match its type",
                              names[stored->kind]);
}
