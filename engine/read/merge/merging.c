/* Works out what a merge must read from its runs. merge_stream.c does the merging. */
#include "engine/read/lookup/probe.h"
#include "engine/read/merge/merge_stream.h"
#include "engine/scan/repeats.h"

static paimon_status add_engine_inputs(pm_merging *m, pm_arena *arena, paimon_error *err) {
  const size_t count = m->read->store->schema->row->field_count;
  bool *needed = PM_NEW(arena, bool, count);
  PM_ALLOCATED(needed);
  for (size_t c = 0; c < count; c++) {
    needed[c] = pm_read_position(m->read, c) != PM_ABSENT;
  }
  pm_engine_add_inputs(m->engine, needed);
  for (size_t c = 0; c < count; c++) {
    if (needed[c]) {
      pm_read_add(&m->input, c);
    }
  }
  return PAIMON_OK;
}

/* Lets the runs skip the unwanted fields of a nested column, unless merging looks at its values. */
static paimon_status pass_on_parts(pm_merging *m, pm_arena *arena,
                                   const pm_columns *sequence_fields, paimon_error *err) {
  const size_t count = m->read->store->schema->row->field_count;
  if (m->read->parts == NULL) {
    return PAIMON_OK;
  }
  const pm_selection **parts = PM_NEW(arena, const pm_selection *, count);
  PM_ALLOCATED(m->input.parts = parts);
  for (size_t c = 0; c < count; c++) {
    if (pm_engine_only_picks(m->engine, c) &&
        pm_columns_position(sequence_fields, c) == PM_ABSENT) {
      parts[c] = m->read->parts[c];
    }
  }
  return PAIMON_OK;
}

paimon_status pm_merging_init(pm_merging *out, pm_arena *arena, const pm_read *read,
                              paimon_error *err) {
  const pm_store *store = read->store;
  const pm_schema *schema = store->schema;
  *out = (pm_merging){.read = read};
  PM_TRY(pm_engine_of_store(&out->engine, arena, store, err));
  PM_TRY(pm_read_extend(&out->input, arena, read, err));
  PM_TRY(add_engine_inputs(out, arena, err));
  for (size_t i = 0; i < schema->key.count; i++) {
    pm_read_add(&out->input, schema->key.items[i]);
  }
  PM_TRY(pm_sequence_rule_init(&out->rule, arena, store, err));
  PM_TRY(pass_on_parts(out, arena, &out->rule.fields, err));
  size_t *positions = PM_NEW(arena, size_t, out->rule.fields.count);
  PM_ALLOCATED(positions);
  for (size_t i = 0; i < out->rule.fields.count; i++) {
    positions[i] = pm_read_add(&out->input, out->rule.fields.items[i]);
  }
  out->rule.fields.items = positions;
  out->sequence = pm_read_add(&out->input, PM_SLOT_SEQUENCE);
  out->kind = pm_read_add(&out->input, PM_SLOT_KIND);
  const bool merged_by_lookup = store->settings.needs_lookup && store->settings.combines_records;
  out->level = merged_by_lookup ? pm_read_add(&out->input, PM_SLOT_LEVEL) : PM_ABSENT;
  out->input.output_count = out->input.slot_count;
  PM_TRY(pm_read_key_filter(&out->input.filter, arena, read, err));
  out->counting_input = out->input;
  out->counting_input.counts_sequence = true;
  return PAIMON_OK;
}

/* A range of sequence numbers that is too short for the file's records is not to be trusted. */
static bool has_sound_range(const pm_data_file *file) {
  return (pm_int128)file->max_sequence - file->min_sequence + 1 >= PM_MAX(file->rows, 1);
}

/* Whether the manifests show that each file of `a` is older than all of `b`. */
static bool run_is_older(pm_run a, pm_run b) {
  int64_t newest = INT64_MIN;
  bool is_older = true;
  for (size_t i = 0; i < a.count; i++) {
    is_older &= has_sound_range(&a.files[i].entry->file);
    newest = PM_MAX(newest, a.files[i].entry->file.max_sequence);
  }
  for (size_t i = 0; is_older && i < b.count; i++) {
    const pm_data_file *file = &b.files[i].entry->file;
    is_older =
        has_sound_range(file) && !pm_could_precede_range(file) && newest < file->min_sequence;
  }
  return is_older;
}

/* Sequence numbers take long to decompress. A run does not need them if it has no key twice, and if
 * the manifests show it to be wholly older or wholly newer than each of the other runs. */
const pm_read *pm_merging_input(const pm_merging *m, const pm_run *runs, size_t count, size_t run) {
  enum { MOST_RUNS = 64 }; /* We compare each run with all others. */
  const pm_store *store = m->read->store;
  bool counts = count <= MOST_RUNS && pm_read_position(m->read, PM_SLOT_SEQUENCE) == PM_ABSENT &&
                !store->settings.snapshot_ordering && store->overlay == NULL;
  for (size_t i = 0; counts && i < runs[run].count; i++) {
    const pm_live_file *live = &runs[run].files[i];
    counts = has_sound_range(&live->entry->file) && !pm_could_repeat_keys(live) &&
             pm_file_keeps_keys(store, &live->entry->file);
  }
  for (size_t i = 0; counts && i < count; i++) {
    counts = i == run || run_is_older(runs[i], runs[run]) || run_is_older(runs[run], runs[i]);
  }
  return counts ? &m->counting_input : &m->input;
}
