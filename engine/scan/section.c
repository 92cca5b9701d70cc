#include "engine/scan/section.h"

#include "engine/meta/binary_row.h"
#include "engine/scan/repeats.h"

/* A file with its first and last key. Both are NULL if it may hold any key. */
typedef struct span {
  const pm_live_file *file;
  const paimon_type *key;
  const pm_value *first;
  const pm_value *last;
  size_t run;
} span;

paimon_status pm_section_list_files(pm_section *section, pm_arena *arena, paimon_error *err) {
  size_t count = 0;
  for (size_t r = 0; r < section->run_count; r++) {
    count += section->runs[r].count;
  }
  pm_live_file *files = PM_NEW(arena, pm_live_file, count);
  PM_ALLOCATED(files);
  section->files = (pm_run){files, count};
  for (const pm_run *run = section->runs; run < section->runs + section->run_count; run++) {
    pm_copy(files, run->files, run->count * sizeof *files);
    files += run->count;
  }
  return PAIMON_OK;
}

static paimon_status add_single_run(pm_buffer *sections, pm_arena *arena, pm_run run,
                                    paimon_error *err) {
  const pm_section_mode mode = run.count == 1 ? PM_SECTION_FILE : PM_SECTION_COLUMNS;
  const pm_run *runs = pm_arena_copy(arena, &run, sizeof run);
  PM_ALLOCATED(runs);
  const pm_section section = {.mode = mode, .runs = runs, .run_count = 1, .files = run};
  return pm_buffer_push(sections, &section, sizeof section, err);
}

paimon_status pm_run_sort(pm_run *files, pm_arena *arena, int (*order)(const void *, const void *),
                          paimon_error *err) {
  pm_live_file *copy = pm_arena_copy(arena, files->files, files->count * sizeof *copy);
  PM_ALLOCATED(files->files = copy);
  qsort(copy, files->count, sizeof *copy, order);
  return PAIMON_OK;
}

int pm_live_file_by_sequence(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  const int order = PM_ORDER(a->entry->file.min_sequence, b->entry->file.min_sequence);
  return order != 0 ? order : pm_live_file_by_ordinal(a, b);
}

static int by_first_row_id(const void *left, const void *right) {
  const pm_live_file *a = left;
  const pm_live_file *b = right;
  const int order = PM_ORDER(a->entry->file.first_row_id, b->entry->file.first_row_id);
  return order != 0 ? order : pm_live_file_by_ordinal(a, b);
}

paimon_status pm_sections_of_files(pm_buffer *sections, pm_arena *arena, pm_run files,
                                   bool by_sequence, paimon_error *err) {
  if (by_sequence) {
    PM_TRY(pm_run_sort(&files, arena, pm_live_file_by_sequence, err));
  }
  for (size_t i = 0; i < files.count; i++) {
    PM_TRY(add_single_run(sections, arena, (pm_run){files.files + i, 1}, err));
  }
  return PAIMON_OK;
}

paimon_status pm_sections_by_row_id(pm_buffer *sections, pm_arena *arena, pm_run files,
                                    paimon_error *err) {
  PM_TRY(pm_run_sort(&files, arena, by_first_row_id, err));
  const pm_live_file *sorted = files.files;
  for (size_t start = 0, end; start < files.count; start = end) {
    const pm_data_file *first = &sorted[start].entry->file;
    int64_t reach = first->first_row_id < 0 ? -1 : first->first_row_id + first->rows;
    for (end = start + 1; end < files.count && sorted[end].entry->file.first_row_id < reach;
         end++) {
      reach = PM_MAX(reach, sorted[end].entry->file.first_row_id + sorted[end].entry->file.rows);
    }
    PM_TRY(add_single_run(sections, arena, (pm_run){sorted + start, end - start}, err));
  }
  return PAIMON_OK;
}

static int by_first_key(const void *left, const void *right) {
  const span *a = left;
  const span *b = right;
  const int order = a->first == NULL || b->first == NULL
                        ? PM_ORDER(a->first != NULL, b->first != NULL)
                        : pm_values_compare(a->key, a->first, b->first);
  return order != 0 ? order : pm_live_file_by_ordinal(a->file, b->file);
}

/* Whether one file's last key is known to come before another's first. */
static bool ends_before(const paimon_type *key, const pm_value *last, const pm_value *first) {
  return last != NULL && first != NULL && pm_values_compare(key, last, first) < 0;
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
    /* Bounds that are inverted or malformed, as older pypaimon wrote some, are treated as
     * unknown. */
    const bool known = pm_row_decode(values, file->min_key, key, err) == PAIMON_OK &&
                       pm_row_decode(last, file->max_key, key, err) == PAIMON_OK &&
                       !ends_before(key, last, values);
    spans[i] = (span){&files.files[i], key, known ? values : NULL, known ? last : NULL, 0};
  }
  qsort(spans, files.count, sizeof *spans, by_first_key);
  return PAIMON_OK;
}

/* Assigns sorted files to runs, each to the first run that ends before the file starts. `runs` has
 * room for a run for each file. The runs' files follow one another in one array. */
static paimon_status assign_runs(pm_run *runs, size_t *run_count, pm_arena *arena, span *spans,
                                 size_t count, paimon_error *err) {
  const pm_value **ends = PM_NEW(arena, const pm_value *, count);
  pm_live_file *files = PM_NEW(arena, pm_live_file, count);
  PM_ALLOCATED(ends);
  PM_ALLOCATED(files);
  size_t used = 0;
  for (span *s = spans; s < spans + count; s++) {
    while (s->run < used && !ends_before(s->key, ends[s->run], s->first)) {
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

/* The end of the group of sorted files that overlap the one at `start`, directly or through
 * others. */
static size_t end_of_overlap(const span *spans, size_t start, size_t count) {
  const paimon_type *key = spans[start].key;
  const pm_value *reach = spans[start].last;
  size_t end = start + 1;
  for (; end < count && !ends_before(key, reach, spans[end].first); end++) {
    reach = ends_before(key, reach, spans[end].last) ? spans[end].last : reach;
  }
  return end;
}

/* All files of a bucket, including those that a filter has ruled out. They are sorted only when
 * first needed. */
typedef struct whole_bucket {
  pm_run files;
  span *spans;
  size_t start; /* The group of overlapping files that was looked at last. */
  size_t end;
} whole_bucket;

/* Whether `file` overlaps another of the bucket. Files must be asked about in key order. */
static paimon_status overlaps_in_bucket(bool *out, whole_bucket *bucket, pm_arena *arena,
                                        const span *file, paimon_error *err) {
  const size_t count = bucket->files.count;
  if (bucket->spans == NULL) {
    PM_TRY(sorted_spans(&bucket->spans, arena, file->key, bucket->files, err));
  }
  while (bucket->end < count && by_first_key(&bucket->spans[bucket->end], file) <= 0) {
    bucket->start = bucket->end;
    bucket->end = end_of_overlap(bucket->spans, bucket->start, count);
  }
  *out = bucket->end - bucket->start > 1;
  return PAIMON_OK;
}

/* Whether a file needs a merge although it overlaps no other file that is to be read. */
static paimon_status merges_alone(bool *out, whole_bucket *bucket, bool filtered, pm_arena *arena,
                                  const pm_store *store, const span *file, paimon_error *err) {
  *out = file->first == NULL || pm_is_likely_to_repeat_keys(store, file->file, bucket->files);
  /* An uncompacted file may have a key twice. If it overlaps another file, an unfiltered read
   * merges the two. To give the same row, we merge even if the filter dropped that other file. */
  return !*out && filtered && file->file->entry->file.level == 0 && pm_is_flushed(file->file)
             ? overlaps_in_bucket(out, bucket, arena, file, err)
             : PAIMON_OK;
}

paimon_status pm_sections_by_key(pm_buffer *sections, pm_arena *arena, const pm_store *store,
                                 pm_run files, pm_run unfiltered, paimon_error *err) {
  whole_bucket bucket = {.files = unfiltered};
  span *spans;
  PM_TRY(sorted_spans(&spans, arena, store->schema->key_row, files, err));
  for (size_t start = 0, end; start < files.count; start = end) {
    end = end_of_overlap(spans, start, files.count);
    bool merges = end - start > 1;
    if (!merges) {
      PM_TRY(merges_alone(&merges, &bucket, files.count < unfiltered.count, arena, store,
                          &spans[start], err));
    }
    pm_run *runs = PM_NEW(arena, pm_run, end - start);
    PM_ALLOCATED(runs);
    pm_section section = {.mode = merges ? PM_SECTION_MERGE : PM_SECTION_FILE, .runs = runs};
    PM_TRY(assign_runs(runs, &section.run_count, arena, spans + start, end - start, err));
    section.files = (pm_run){runs->files, end - start};
    PM_TRY(pm_buffer_push(sections, &section, sizeof section, err));
  }
  return PAIMON_OK;
}

paimon_status pm_runs_by_key(pm_run *runs, size_t *count, pm_arena *arena, const pm_schema *schema,
                             pm_run files, paimon_error *err) {
  span *spans;
  size_t added;
  PM_TRY(sorted_spans(&spans, arena, schema->key_row, files, err));
  PM_TRY(assign_runs(runs + *count, &added, arena, spans, files.count, err));
  *count += added;
  return PAIMON_OK;
}

paimon_status pm_sections_of_diff(pm_buffer *sections, pm_arena *arena, const pm_schema *schema,
                                  pm_run before, pm_run after, paimon_error *err) {
  pm_run *runs = PM_NEW(arena, pm_run, before.count + after.count);
  PM_ALLOCATED(runs);
  pm_section section = {.mode = PM_SECTION_DIFF, .runs = runs};
  PM_TRY(pm_runs_by_key(runs, &section.run_count, arena, schema, before, err));
  section.before_runs = section.run_count;
  PM_TRY(pm_runs_by_key(runs, &section.run_count, arena, schema, after, err));
  PM_TRY(pm_section_list_files(&section, arena, err));
  return pm_buffer_push(sections, &section, sizeof section, err);
}
