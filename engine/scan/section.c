#include "engine/scan/section.h"

#include "engine/meta/binary_row.h"

/* A file with its first and last key. */
typedef struct span {
  const pm_live_file *file;
  const paimon_type *key;
  const pm_value *first;
  const pm_value *last;
  size_t run;
} span;

static paimon_status add_section(pm_buffer *sections, pm_section section, paimon_error *err) {
  PM_ALLOCATED(section.runs);
  pm_buffer_append(sections, &section, sizeof section);
  return pm_buffer_check(sections, err);
}

static paimon_status add_single_run(pm_buffer *sections, pm_arena *arena, pm_section_mode mode,
                                    pm_run run, paimon_error *err) {
  return add_section(sections, (pm_section){mode, pm_arena_copy(arena, &run, sizeof run), 1, 0},
                     err);
}

static int by_ordinal(const pm_live_file *a, const pm_live_file *b) {
  return PM_ORDER(a->ordinal, b->ordinal);
}

static int by_min_sequence(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  const int order = PM_ORDER(a->entry->file.min_sequence, b->entry->file.min_sequence);
  return order != 0 ? order : by_ordinal(a, b);
}

static int by_first_row_id(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  const int order = PM_ORDER(a->entry->file.first_row_id, b->entry->file.first_row_id);
  return order != 0 ? order : by_ordinal(a, b);
}

paimon_status pm_sections_of_files(pm_buffer *sections, pm_arena *arena, pm_run files,
                                   bool by_sequence, paimon_error *err) {
  pm_live_file *copy = pm_arena_copy(arena, files.files, files.count * sizeof *copy);
  PM_ALLOCATED(copy);
  if (by_sequence) {
    qsort(copy, files.count, sizeof *copy, by_min_sequence);
  }
  for (size_t i = 0; i < files.count; i++) {
    PM_TRY(add_single_run(sections, arena, PM_SECTION_FILE, (pm_run){copy + i, 1}, err));
  }
  return PAIMON_OK;
}

paimon_status pm_sections_by_row_id(pm_buffer *sections, pm_arena *arena, pm_run files,
                                    paimon_error *err) {
  pm_live_file *copy = pm_arena_copy(arena, files.files, files.count * sizeof *copy);
  PM_ALLOCATED(copy);
  qsort(copy, files.count, sizeof *copy, by_first_row_id);
  for (size_t start = 0, end; start < files.count; start = end) {
    const pm_data_file *first = &copy[start].entry->file;
    int64_t reach = first->first_row_id < 0 ? -1 : first->first_row_id + first->rows;
    for (end = start + 1; end < files.count && copy[end].entry->file.first_row_id < reach; end++) {
      reach = PM_MAX(reach, copy[end].entry->file.first_row_id + copy[end].entry->file.rows);
    }
    PM_TRY(add_single_run(sections, arena, end - start == 1 ? PM_SECTION_FILE : PM_SECTION_COLUMNS,
                          (pm_run){copy + start, end - start}, err));
  }
  return PAIMON_OK;
}

static int by_first_key(const void *left, const void *right) {
  const span *a = left;
  const span *b = right;
  const int order = pm_values_compare(a->key, a->first, b->first);
  return order != 0 ? order : by_ordinal(a->file, b->file);
}

static paimon_status sorted_spans(span **out, pm_arena *arena, const paimon_type *key, pm_run files,
                                  paimon_error *err) {
  span *spans = *out = PM_NEW(arena, span, files.count);
  pm_value *values = PM_NEW(arena, pm_value, 2 * key->field_count * files.count);
  PM_ALLOCATED(spans);
  PM_ALLOCATED(values);
  for (size_t i = 0; i < files.count; i++, values += 2 * key->field_count) {
    const pm_data_file *file = &files.files[i].entry->file;
    pm_value *last = values + key->field_count;
    PM_TRY(pm_within(pm_row_decode(values, file->min_key, key, err), err, "'%s'", file->name));
    PM_TRY(pm_within(pm_row_decode(last, file->max_key, key, err), err, "'%s'", file->name));
    spans[i] = (span){&files.files[i], key, values, last, 0};
  }
  qsort(spans, files.count, sizeof *spans, by_first_key);
  return PAIMON_OK;
}

/* Deals sorted files into runs, each to the first run that ends before it. `runs` has room for a
 * run for each file. */
static paimon_status deal_runs(pm_run *runs, size_t *run_count, pm_arena *arena, span *spans,
                               size_t count, paimon_error *err) {
  const pm_value **ends = PM_NEW(arena, const pm_value *, count);
  pm_live_file *files = PM_NEW(arena, pm_live_file, count);
  PM_ALLOCATED(ends);
  PM_ALLOCATED(files);
  size_t used = 0;
  for (span *s = spans; s < spans + count; s++) {
    while (s->run < used && pm_values_compare(s->key, ends[s->run], s->first) >= 0) {
      s->run++;
    }
    used = PM_MAX(used, s->run + 1);
    ends[s->run] = s->last;
    runs[s->run].count++;
  }
  for (size_t r = 0, start = 0; r < used; r++) {
    runs[r].files = files + start;
    start += runs[r].count;
    runs[r].count = 0;
  }
  for (const span *s = spans; s < spans + count; s++) {
    files[runs[s->run].files - files + runs[s->run].count++] = *s->file;
  }
  *run_count = used;
  return PAIMON_OK;
}

paimon_status pm_sections_by_key(pm_buffer *sections, pm_arena *arena, const pm_schema *schema,
                                 pm_run files, paimon_error *err) {
  const paimon_type *key = schema->key_row;
  span *spans;
  PM_TRY(sorted_spans(&spans, arena, key, files, err));
  for (size_t start = 0, end; start < files.count; start = end) {
    const pm_value *reach = spans[start].last;
    for (end = start + 1; end < files.count && pm_values_compare(key, spans[end].first, reach) <= 0;
         end++) {
      reach = pm_values_compare(key, spans[end].last, reach) > 0 ? spans[end].last : reach;
    }
    pm_run *runs = PM_NEW(arena, pm_run, end - start);
    PM_ALLOCATED(runs);
    pm_section section = {end - start == 1 ? PM_SECTION_FILE : PM_SECTION_MERGE, runs, 0, 0};
    PM_TRY(deal_runs(runs, &section.run_count, arena, spans + start, end - start, err));
    PM_TRY(add_section(sections, section, err));
  }
  return PAIMON_OK;
}

paimon_status pm_sections_of_diff(pm_buffer *sections, pm_arena *arena, const pm_schema *schema,
                                  pm_run before, pm_run after, paimon_error *err) {
  pm_run *runs = PM_NEW(arena, pm_run, before.count + after.count);
  PM_ALLOCATED(runs);
  pm_section section = {PM_SECTION_DIFF, runs, 0, 0};
  span *spans;
  PM_TRY(sorted_spans(&spans, arena, schema->key_row, before, err));
  PM_TRY(deal_runs(runs, &section.before_runs, arena, spans, before.count, err));
  PM_TRY(sorted_spans(&spans, arena, schema->key_row, after, err));
  PM_TRY(deal_runs(runs + section.before_runs, &section.run_count, arena, spans, after.count, err));
  section.run_count += section.before_runs;
  return add_section(sections, section, err);
}
