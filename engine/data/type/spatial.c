#include "engine/data/type/spatial.h"

#include "engine/base/options/options.h"
#include "engine/data/text/number.h"

bool pm_spatial_is_named(pm_slice word) {
  return pm_same_word(word, "GEOMETRY") || pm_same_word(word, "GEOGRAPHY");
}

/* How many bytes at the start of `text` can stand in a parameter that has no quotes. Such a
 * parameter cannot start with a digit. */
static size_t bare_size(pm_slice text) {
  if (text.size > 0 && pm_is_digit(text.data[0])) {
    return 0;
  }
  size_t size = 0;
  while (size < text.size && text.data[size] > ' ' && strchr("<>(),.'`", text.data[size]) == NULL) {
    size++;
  }
  return size;
}

static paimon_status take_parameter(const char **out, pm_parser *p, const char *what) {
  paimon_error *err = p->err;
  pm_parser before = *p;
  if (pm_peek(p) == '\'' || pm_peek(p) == '`') {
    PM_TRY(pm_take_quoted(out, p));
  } else {
    const size_t size = bare_size(p->rest);
    PM_ALLOCATED(*out = pm_arena_copy(p->arena, p->rest.data, size));
    pm_advance(p, size);
  }
  return **out == 0 ? pm_expected(&before, what) : PAIMON_OK;
}

/* Parses the algorithm of a GEOGRAPHY, which says how an edge runs between two points. */
static paimon_status take_algorithm(const char **out, pm_parser *p) {
  static const char *const known[] = {"spherical", "vincenty", "thomas", "andoyer", "karney"};
  const char *given;
  PM_TRY(take_parameter(&given, p, "an edge algorithm"));
  for (size_t i = 0; i < PM_COUNT(known); i++) {
    if (pm_same_word(pm_slice_of(given), known[i])) {
      *out = known[i];
      return PAIMON_OK;
    }
  }
  return pm_invalid(p->err, "unknown edge algorithm '%.100s'", given);
}

static void print_crs(pm_buffer *out, const char *crs) {
  if (bare_size(pm_slice_of(crs)) == strlen(crs)) {
    pm_buffer_text(out, crs);
    return;
  }
  pm_buffer_byte(out, '\'');
  for (; *crs != 0; crs++) {
    pm_buffer_append(out, *crs == '\'' ? "''" : crs, *crs == '\'' ? 2 : 1);
  }
  pm_buffer_byte(out, '\'');
}

paimon_status pm_spatial_parse(const paimon_type **out, pm_parser *p, pm_slice word) {
  paimon_error *err = p->err;
  const char *crs = "OGC:CRS84";
  const char *algorithm = pm_same_word(word, "GEOGRAPHY") ? "spherical" : NULL;
  if (pm_take(p, '(')) {
    PM_TRY(take_parameter(&crs, p, "a coordinate reference system"));
    if (algorithm != NULL && pm_take(p, ',')) {
      PM_TRY(take_algorithm(&algorithm, p));
    }
    PM_TRY(pm_require(p, ')'));
  }
  pm_buffer text = {0};
  pm_buffer_text(&text, algorithm != NULL ? "GEOGRAPHY(" : "GEOMETRY(");
  print_crs(&text, crs);
  if (algorithm != NULL) {
    pm_buffer_format(&text, ", %s", algorithm);
  }
  pm_buffer_byte(&text, ')');
  paimon_type type = pm_type_bytes;
  type.spatial = text.failed ? NULL : pm_arena_copy(p->arena, text.data, text.size);
  pm_buffer_release(&text);
  PM_ALLOCATED(type.spatial);
  PM_ALLOCATED(*out = pm_arena_copy(p->arena, &type, sizeof type));
  return PAIMON_OK;
}

static const paimon_type *find_spatial(const paimon_type *type) {
  const paimon_type *found = type->spatial != NULL ? type : NULL;
  for (size_t i = 0; found == NULL && i < type->field_count; i++) {
    found = find_spatial(type->fields[i].type);
  }
  return found;
}

paimon_status pm_spatial_refuse(const paimon_type *row, const char *action, paimon_error *err) {
  for (size_t i = 0; i < row->field_count; i++) {
    const paimon_type *found = find_spatial(row->fields[i].type);
    if (found != NULL) {
      return pm_unsupported(err, "%s %.*s values is not supported (column '%s')", action,
                            (int)strcspn(found->spatial, "("), found->spatial, row->fields[i].name);
    }
  }
  return PAIMON_OK;
}
