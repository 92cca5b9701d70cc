#include "engine/meta/manifest/unknown_fields.h"

/* The type of the field in `known` that has the name of field `index` of `stored`, or NULL. */
static const paimon_type *known_field(const paimon_type *stored, const paimon_type *known,
                                      size_t index) {
  const size_t at = pm_type_find_name(known, stored->fields[index].name, index);
  return at == PM_ABSENT ? NULL : known->fields[at].type;
}

bool pm_has_unknown_fields(const paimon_type *stored, const paimon_type *known) {
  for (size_t i = 0; stored->kind == known->kind && i < stored->field_count; i++) {
    const paimon_type *field = known_field(stored, known, i);
    if (field == NULL || pm_has_unknown_fields(stored->fields[i].type, field)) {
      return true;
    }
  }
  return false;
}

/* The name of an unknown field that has a value within one row of `vector`, or NULL. */
static const char *find_value(const paimon_vector *vector, size_t row, const paimon_type *stored,
                              const paimon_type *known) {
  if (stored->kind != known->kind || pm_vector_is_null(vector, row)) {
    return NULL;
  }
  const bool is_list = stored->layout == PAIMON_LAYOUT_LIST;
  const size_t start = is_list ? pm_vector_offset(vector, row) : row;
  const size_t end = is_list ? pm_vector_offset(vector, row + 1) : row + 1;
  const char *name = NULL;
  for (size_t i = 0; name == NULL && i < stored->field_count; i++) {
    const paimon_type *field = known_field(stored, known, i);
    for (size_t item = start; name == NULL && item < end; item++) {
      if (field != NULL) {
        name = find_value(vector->children[i], item, stored->fields[i].type, field);
      } else if (!pm_vector_is_null(vector->children[i], item)) {
        name = stored->fields[i].name;
      }
    }
  }
  return name;
}

typedef struct comparison {
  const paimon_type *stored;
  const paimon_type *known;
} comparison;

static paimon_status check_batch(const paimon_vector *batch, void *context, paimon_error *err) {
  const comparison *types = context;
  for (size_t row = 0; row < batch->length; row++) {
    const char *name = find_value(batch, row, types->stored, types->known);
    if (name != NULL) {
      return pm_unsupported(err, "the field '%.200s' is not supported; Paimon 2.1 does not have it",
                            name);
    }
  }
  return PAIMON_OK;
}

paimon_status pm_refuse_unknown_fields(const pm_source *known, const paimon_type *stored,
                                       paimon_error *err) {
  comparison types = {stored, known->columns};
  pm_source all = *known;
  all.columns = stored;
  return pm_source_visit(&all, check_batch, &types, err);
}
