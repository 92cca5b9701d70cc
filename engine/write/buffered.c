#include "engine/write/buffered.h"

#include "engine/merge/key_sort.h"
#include "engine/write/files/data_writer.h"

enum { CHUNK_RECORDS = 4096 };

typedef struct emitter {
  const pm_write_rules *rules;
  const paimon_vector *rows;
  int64_t first_sequence;
  uint32_t *order;        /* The row numbers in key order. */
  bool *starts_key;       /* For each of those, whether it is the first of its key. */
  uint32_t *group_starts; /* Where each key's records start in the current chunk. */
  uint32_t *picks;
} emitter;

static bool are_consecutive(const uint32_t *picks, size_t count) {
  uint32_t differences = 0;
  for (size_t i = 0; i < count; i++) {
    differences |= picks[i] ^ (picks[0] + (uint32_t)i);
  }
  return differences == 0;
}

static paimon_status number_records(paimon_vector *records, const emitter *e, const uint32_t *picks,
                                    paimon_error *err) {
  paimon_vector **numbers = &records->children[e->rules->width + PM_EXTRA_SEQUENCE];
  PM_TRY(pm_vector_new(numbers, PAIMON_LAYOUT_INT64, 0, records->length, err));
  int64_t *values = (*numbers)->values;
  for (size_t i = 0; i < records->length; i++) {
    values[i] = e->first_sequence + picks[i];
  }
  (*numbers)->length = records->length;
  return PAIMON_OK;
}

/* Copies the rows listed in `picks`, adding sequence numbers. Release `*out` even on failure. */
static paimon_status take_records(paimon_vector **out, const emitter *e, const uint32_t *picks,
                                  size_t count, paimon_error *err) {
  const size_t width = e->rules->width;
  const bool consecutive = are_consecutive(picks, count);
  PM_TRY(pm_batch_new(out, width + PM_EXTRA_COUNT, count, err));
  for (size_t c = 0; c <= width; c++) {
    paimon_vector **column = &(*out)->children[c < width ? c : width + PM_EXTRA_KIND];
    PM_TRY(consecutive ? pm_vector_slice(column, e->rows->children[c], picks[0], count, err)
                       : pm_vector_take(column, e->rows->children[c], picks, count, err));
  }
  return number_records(*out, e, picks, err);
}

static paimon_status emit_records(const emitter *e, const uint32_t *picks, size_t count,
                                  pm_receiver to, paimon_error *err) {
  paimon_vector *records = NULL;
  paimon_status status = take_records(&records, e, picks, count, err);
  if (status == PAIMON_OK) {
    status = to.visit(records, to.context, err);
  }
  pm_release(records);
  return status;
}

static paimon_status emit_merged(const emitter *e, const uint32_t *order, size_t groups,
                                 pm_receiver to, paimon_error *err) {
  const size_t kind = e->rules->width + PM_EXTRA_KIND;
  paimon_vector *records = NULL;
  paimon_vector *merged = NULL;
  paimon_vector *left = NULL;
  paimon_status status;
  PM_STEP(take_records(&records, e, order, e->group_starts[groups], err));
  PM_STEP(pm_batch_new(&merged, records->child_count, groups, err));
  PM_STEP(pm_vector_new(&merged->children[kind], PAIMON_LAYOUT_INT8, 0, groups, err));
  int8_t *kinds = merged->children[kind]->values;
  merged->children[kind]->length = groups;
  const pm_records input = {records->children, records->children[kind]->values, e->group_starts,
                            groups, false};
  PM_STEP(pm_engine_merge(merged->children, kinds, e->picks, e->rules->engine, &input, err));
  for (size_t g = 0; g < groups; g++) {
    e->picks[g] = order[e->picks[g]];
  }
  PM_STEP(number_records(merged, e, e->picks, err));
  size_t count = 0;
  for (size_t g = 0; g < groups; g++) {
    e->picks[count] = (uint32_t)g;
    count += kinds[g] != PM_NO_RECORD;
  }
  if (count > 0 && count < groups) {
    PM_STEP(pm_vector_take(&left, merged, e->picks, count, err));
  }
  if (count > 0) {
    status = to.visit(left != NULL ? left : merged, to.context, err);
  }

done:
  pm_release(left);
  pm_release(merged);
  pm_release(records);
  return status;
}

static paimon_status emit_sorted(const emitter *e, pm_receiver data, pm_receiver changelog,
                                 paimon_error *err) {
  const size_t total = e->rows->length;
  PM_TRY(pm_key_sort(e->order, e->starts_key, e->rows, e->rules->schema->key, &e->rules->sequence,
                     err));
  for (size_t start = 0, count; start < total; start += count) {
    size_t groups = 0;
    for (count = 0;
         start + count < total && (count < CHUNK_RECORDS || !e->starts_key[start + count]);
         count++) {
      e->group_starts[groups] = (uint32_t)count;
      groups += e->starts_key[start + count];
    }
    e->group_starts[groups] = (uint32_t)count;
    if (changelog.visit != NULL) {
      PM_TRY(emit_records(e, e->order + start, count, changelog, err));
    }
    if (groups < count && !pm_engine_keeps_last(e->rules->engine)) {
      PM_TRY(emit_merged(e, e->order + start, groups, data, err));
      continue;
    }
    for (size_t g = 0; g < groups; g++) {
      e->picks[g] = e->order[start + e->group_starts[g + 1] - 1];
    }
    PM_TRY(emit_records(e, e->picks, groups, data, err));
  }
  return PAIMON_OK;
}

static paimon_status emit_keyed(const pm_write_rules *rules, const paimon_vector *rows,
                                int64_t first_sequence, pm_receiver data, pm_receiver changelog,
                                paimon_error *err) {
  const size_t chunk = PM_MIN(rows->length, (size_t)CHUNK_RECORDS) + 1;
  uint32_t *memory = malloc((rows->length + 2 * chunk) * sizeof *memory + rows->length);
  PM_ALLOCATED(memory);
  const emitter e = {.rules = rules,
                     .rows = rows,
                     .first_sequence = first_sequence,
                     .group_starts = memory,
                     .picks = memory + chunk,
                     .order = memory + 2 * chunk,
                     .starts_key = (bool *)(memory + 2 * chunk + rows->length)};
  const paimon_status status = emit_sorted(&e, data, changelog, err);
  free(memory);
  return status;
}

/* Emits updated rows of a table with row tracking, which keep their row ids. Their sequence numbers
 * are NULL, which stands for the id of the snapshot that commits them. */
static paimon_status emit_with_ids(const pm_write_rules *rules, const paimon_vector *rows,
                                   pm_receiver data, paimon_error *err) {
  const size_t width = rules->width;
  paimon_vector *batch;
  PM_TRY(pm_batch_new(&batch, width + PM_EXTRA_COUNT, rows->length, err));
  for (size_t c = 0; c <= width; c++) {
    batch->children[c < width ? c : width + PM_EXTRA_ROW_ID] = pm_retain(rows->children[c]);
  }
  paimon_status status = pm_vector_repeat(&batch->children[width + PM_EXTRA_SEQUENCE],
                                          &pm_type_bigint, PM_NULL_VALUE, rows->length, err);
  if (status == PAIMON_OK) {
    status = data.visit(batch, data.context, err);
  }
  pm_release(batch);
  return status;
}

paimon_status pm_buffered_emit(const pm_write_rules *rules, pm_buffered rows, pm_receiver data,
                               pm_receiver changelog, paimon_error *err) {
  paimon_vector *part;
  PM_TRY(pm_vector_slice(&part, rows.buffer, rows.start, rows.count, err));
  paimon_status status;
  if (rules->engine != NULL) {
    status = emit_keyed(rules, part, rows.first_sequence, data, changelog, err);
  } else if (part->child_count > rules->width) {
    status = emit_with_ids(rules, part, data, err);
  } else {
    status = data.visit(part, data.context, err);
  }
  pm_release(part);
  return status;
}
