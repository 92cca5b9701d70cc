#include "engine/write/commit/overwrite.h"

#include "engine/data/text/parse.h"
#include "engine/meta/binary_row.h"

bool pm_overwrite_matches(const pm_overwrite *overwrite, const paimon_type *row,
                          pm_slice partition) {
  for (size_t c = 0; c < row->field_count; c++) {
    pm_value value;
    if (overwrite->given[c] &&
        (!pm_row_get(&value, partition, c, row->fields[c].type) ||
         pm_value_compare(row->fields[c].type->layout, &value, &overwrite->values[c]) != 0)) {
      return false;
    }
  }
  return true;
}

static void overwrite_clear(void *self) {
  pm_arena_release(&((pm_overwrite *)self)->arena);
}

static paimon_status parse_partition(pm_overwrite *overwrite, const pm_store *store,
                                     const paimon_option *partition, size_t count,
                                     paimon_error *err) {
  const paimon_type *row = store->schema->partition_row;
  bool *given = PM_NEW(&overwrite->arena, bool, row->field_count);
  pm_value *values = PM_NEW(&overwrite->arena, pm_value, row->field_count);
  PM_ALLOCATED(given);
  paimon_option *kept = PM_NEW(&overwrite->arena, paimon_option, count);
  PM_ALLOCATED(values);
  PM_ALLOCATED(kept);
  overwrite->partition = (pm_options){kept, count};
  overwrite->dynamic = true;
  overwrite->given = given;
  overwrite->values = values;
  PM_TRY(
      pm_opt_flag(&overwrite->dynamic, &store->options, PM_OPT_DYNAMIC_PARTITION_OVERWRITE, err));
  for (size_t i = 0; i < count; i++) {
    const size_t c = pm_type_find_name(row, partition[i].key, 0);
    if (c == PM_ABSENT) {
      return pm_invalid(err, "'%s' has no partition column '%s'", store->path, partition[i].key);
    }
    PM_ALLOCATED(kept[i].key = pm_arena_text(&overwrite->arena, partition[i].key));
    given[c] = true;
    values[c] = PM_NULL_VALUE;
    if (partition[i].value != NULL) {
      const char *text = kept[i].value = pm_arena_text(&overwrite->arena, partition[i].value);
      PM_ALLOCATED(text);
      PM_TRY(pm_within(pm_value_parse(&values[c], row->fields[c].type, pm_slice_of(text), err), err,
                       "partition column '%s', value '%s'", partition[i].key, text));
    }
  }
  /* If the caller fixed every partition column, replace that partition even if it gets no rows. */
  bool has_open_column = false;
  for (size_t c = 0; c < row->field_count; c++) {
    has_open_column |= !given[c];
  }
  overwrite->dynamic &= has_open_column;
  return PAIMON_OK;
}

paimon_status pm_overwrite_new(pm_overwrite **out, const pm_store *store,
                               const paimon_option *partition, size_t count, paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, overwrite_clear));
  return pm_release_if_failed(out, parse_partition(*out, store, partition, count, err));
}

bool pm_overwrite_equal(const pm_overwrite *a, const pm_overwrite *b, const pm_store *store) {
  const paimon_type *row = store->schema->partition_row;
  bool equal = a->dynamic == b->dynamic;
  for (size_t c = 0; equal && c < row->field_count; c++) {
    equal = a->given[c] == b->given[c] &&
            (!a->given[c] ||
             pm_value_compare(row->fields[c].type->layout, &a->values[c], &b->values[c]) == 0);
  }
  return equal;
}

paimon_status pm_overwrite_check_partition(const pm_overwrite *overwrite, const pm_store *store,
                                           pm_slice partition, paimon_error *err) {
  return overwrite == NULL ||
                 pm_overwrite_matches(overwrite, store->schema->partition_row, partition)
             ? PAIMON_OK
             : pm_invalid(err, "a row lies outside the partition that is being overwritten");
}
