#include "engine/upkeep/compact/key_rewrite.h"

#include "engine/read/file/file_stream.h"

#define NOWHERE UINT32_MAX

/* What is known of a key before its new records are merged in. */
typedef struct key_history {
  bool has_new_records;
  pm_place place; /* The key's previous record. Its source is NOWHERE if there is none. */
} key_history;

typedef struct rewriter {
  const pm_rewriting *shared;
  pm_arena arena;
  pm_read older_read;
  pm_key_merge *keys;
  const paimon_vector **sources; /* One for each stream, then one for the merged rows. */
  pm_data_writer *data;          /* Each writer is NULL if it is not needed. */
  pm_data_writer *log;
  pm_encode_stage encoder;
  pm_buffer *replaced;
  pm_buffer histories; /* A key_history for each key of the chunk being merged. */
  pm_buffer log_places;
} rewriter;

static paimon_status choose_compared(pm_rewriting *r, pm_arena *arena, paimon_error *err) {
  const pm_store *store = r->job->store;
  const paimon_type *row = store->schema->row;
  bool deduplicates;
  PM_TRY(
      pm_opt_flag(&deduplicates, &store->options, PM_OPT_CHANGELOG_PRODUCER_ROW_DEDUPLICATE, err));
  if (!deduplicates) {
    return PAIMON_OK;
  }
  pm_names ignored;
  const char *list =
      pm_opt_given(&store->options, PM_OPT_CHANGELOG_PRODUCER_ROW_DEDUPLICATE_IGNORE_FIELDS);
  PM_TRY(pm_names_split(&ignored, arena, list, err));
  bool *compared = PM_NEW(arena, bool, row->field_count);
  PM_ALLOCATED(compared);
  for (size_t c = 0; c < row->field_count; c++) {
    compared[c] = !pm_names_contain(&ignored, row->fields[c].name);
  }
  r->compared = compared;
  return PAIMON_OK;
}

paimon_status pm_rewriting_init(pm_rewriting *rewriting, pm_arena *arena, paimon_error *err) {
  const pm_store *store = rewriting->job->store;
  pm_read *input = &rewriting->merging.input;
  PM_TRY(pm_read_records(&rewriting->read, arena, store, err));
  rewriting->read.exact_kinds = true;
  PM_TRY(pm_merging_init(&rewriting->merging, arena, &rewriting->read, err));
  rewriting->merging.lone_retractions = store->settings.needs_lookup && rewriting->level > 0;
  if (rewriting->new_below > 0) {
    rewriting->level_slot = pm_read_add(input, PM_SLOT_LEVEL);
    rewriting->locator_slot = pm_read_add(input, PAIMON_ROW_LOCATOR);
    input->output_count = input->slot_count;
  }
  PM_TRY(pm_opt_flag(&rewriting->omits_update_before, &store->options,
                     PM_OPT_CHANGELOG_PRODUCER_IGNORE_UPDATE_BEFORE, err));
  PM_TRY(pm_opt_flag(&rewriting->omits_delete, &store->options,
                     PM_OPT_CHANGELOG_PRODUCER_IGNORE_DELETE, err));
  return choose_compared(rewriting, arena, err);
}

/* ---- Separating new records from previous ones ---- */

static int64_t number_at(const pm_chunk *chunk, size_t position, pm_place place) {
  return PM_VALUES(chunk->batches[place.source]->children[position], int64_t)[place.row];
}

static key_history history_of(const pm_rewriting *shared, const pm_chunk *chunk, size_t start,
                              size_t end) {
  key_history result = {false, {NOWHERE, 0}};
  int64_t lowest = INT64_MAX;
  for (size_t i = start; i < end; i++) {
    const int64_t level = number_at(chunk, shared->level_slot, chunk->places[i]);
    if (level < shared->new_below) {
      result.has_new_records = true;
    } else if (level < lowest) {
      lowest = level;
      result.place = chunk->places[i];
    }
  }
  return result;
}

/* Reduces each key in the chunk to its new records and its previous one (see `new_below` in
 * key_rewrite.h), and fills `histories`. Drops keys found only above the output level, since those
 * files are searched but not rewritten. Appends to `w->replaced` the locators of their rows that
 * new records replace, for deletion vectors to hide. */
static void select_records(rewriter *w, pm_chunk *chunk, key_history *histories) {
  const pm_rewriting *shared = w->shared;
  const pm_settings *settings = &shared->job->store->settings;
  uint32_t kept = 0;
  size_t groups = 0;
  for (size_t g = 0, start = 0, end; g < chunk->group_count; g++, start = end) {
    end = chunk->group_starts[g + 1];
    key_history before = history_of(shared, chunk, start, end);
    const bool known = before.place.source != NOWHERE;
    before.has_new_records &= !(known && settings->first_row);
    if (!before.has_new_records &&
        number_at(chunk, shared->level_slot, before.place) > shared->level) {
      continue;
    }
    histories[groups] = before;
    chunk->group_starts[groups++] = kept;
    for (size_t i = start; before.has_new_records && i < end; i++) {
      const int64_t level = number_at(chunk, shared->level_slot, chunk->places[i]);
      if (level < shared->new_below) {
        chunk->places[kept++] = chunk->places[i];
      } else if (level > shared->level && settings->deletion_vectors) {
        const int64_t locator = number_at(chunk, shared->locator_slot, chunk->places[i]);
        pm_buffer_append(w->replaced, &locator, sizeof locator);
      }
    }
    if (known) {
      chunk->places[kept++] = before.place;
    }
  }
  chunk->group_starts[groups] = kept;
  chunk->one_source &= kept == chunk->count;
  chunk->count = kept;
  chunk->group_count = groups;
}

/* ---- The changelog ---- */

static bool is_unchanged(const pm_rewriting *shared, const paimon_vector *before, size_t before_row,
                         const paimon_vector *after, size_t after_row) {
  bool same = shared->compared != NULL;
  for (size_t c = 0; same && c < shared->job->store->schema->row->field_count; c++) {
    same = !shared->compared[c] ||
           pm_vector_compare(before->children[c], before_row, after->children[c], after_row) == 0;
  }
  return same;
}

static void add_change(pm_place *places, paimon_vector *kinds, pm_place place, int8_t kind) {
  places[kinds->length] = place;
  PM_VALUES(kinds, int8_t)[kinds->length++] = kind;
}

/* Lists the changelog records for each row of `merged`, at most two, in `places` and `kinds`. A
 * place whose source is `stream_count` is a row of `merged`. */
static void list_changes(pm_place *places, paimon_vector *kinds, const rewriter *w,
                         const pm_chunk *chunk, const paimon_vector *merged) {
  const size_t kind = w->shared->merging.kind;
  for (uint32_t row = 0; row < merged->length; row++) {
    const key_history before = PM_ITEMS(w->histories, key_history)[row];
    if (!before.has_new_records) {
      continue;
    }
    const pm_place after = {(uint32_t)chunk->stream_count, row};
    const paimon_vector *old =
        before.place.source == NOWHERE ? NULL : chunk->batches[before.place.source];
    const bool existed =
        old != NULL && !pm_kind_retracts(PM_VALUES(old->children[kind], int8_t)[before.place.row]);
    const bool exists = !pm_kind_retracts(PM_VALUES(merged->children[kind], int8_t)[row]);
    if (exists && !existed) {
      add_change(places, kinds, after, PM_INSERT);
    } else if (existed && !exists && !w->shared->omits_delete) {
      add_change(places, kinds, before.place, PM_DELETE);
    } else if (exists && !is_unchanged(w->shared, old, before.place.row, merged, row)) {
      if (!w->shared->omits_update_before) {
        add_change(places, kinds, before.place, PM_UPDATE_BEFORE);
      }
      add_change(places, kinds, after, PM_UPDATE_AFTER);
    }
  }
}

static paimon_status write_log(rewriter *w, const pm_chunk *chunk, const paimon_vector *merged,
                               paimon_error *err) {
  if (!pm_buffer_reserve(&w->log_places, 2 * merged->length * sizeof(pm_place))) {
    return pm_no_memory(err);
  }
  pm_place *places = PM_ITEMS(w->log_places, pm_place);
  paimon_vector *kinds;
  paimon_vector *batch = NULL;
  paimon_status status = PAIMON_OK;
  PM_TRY(pm_vector_new(&kinds, PAIMON_LAYOUT_INT8, 0, 2 * merged->length, err));
  list_changes(places, kinds, w, chunk, merged);
  if (kinds->length == 0) {
    goto done;
  }
  PM_STEP(pm_batch_new(&batch, merged->child_count, kinds->length, err));
  batch->children[w->shared->merging.kind] = pm_retain(kinds);
  for (size_t c = 0; c < batch->child_count; c++) {
    for (size_t i = 0; i < chunk->stream_count; i++) {
      w->sources[i] = chunk->batches[i] == NULL ? NULL : chunk->batches[i]->children[c];
    }
    w->sources[chunk->stream_count] = merged->children[c];
    if (batch->children[c] == NULL) {
      PM_STEP(pm_vector_interleave(&batch->children[c], w->sources, chunk->stream_count + 1, places,
                                   batch->length, err));
    }
  }
  PM_STEP(pm_encode_stage_write(&w->encoder, w->log, batch, err));

done:
  pm_release(batch);
  pm_release(kinds);
  return status;
}

/* ---- The merge ---- */

static paimon_status rewrite_chunk(rewriter *w, pm_chunk chunk, paimon_error *err) {
  if (w->shared->new_below > 0) {
    if (!pm_buffer_reserve(&w->histories, chunk.group_count * sizeof(key_history))) {
      return pm_no_memory(err);
    }
    select_records(w, &chunk, PM_ITEMS(w->histories, key_history));
    PM_TRY(pm_buffer_check(w->replaced, err));
  }
  if (chunk.count == 0 || (w->data == NULL && w->log == NULL)) {
    return PAIMON_OK;
  }
  paimon_vector *merged = NULL;
  paimon_vector *kinds = NULL;
  paimon_vector *kept = NULL;
  paimon_status status;
  PM_STEP(pm_merge_chunk(&merged, &kinds, &w->shared->merging, w->keys, chunk, err));
  if (w->log != NULL) {
    PM_STEP(write_log(w, &chunk, merged, err));
  }
  if (w->data != NULL) {
    PM_STEP(pm_finish_by_kind(&kept, &w->shared->read, merged, kinds, !w->shared->drops_retractions,
                              err));
    PM_STEP(pm_encode_stage_write(&w->encoder, w->data, kept, err));
  }

done:
  pm_release(kept);
  pm_release(kinds);
  pm_release(merged);
  return status;
}

static paimon_status open_streams(rewriter *w, const pm_rewrite *rewrite, paimon_error *err) {
  const pm_read *input = &w->shared->merging.input;
  const pm_schema *schema = input->store->schema;
  pm_run *runs = PM_NEW(&w->arena, pm_run, rewrite->older.files.count + rewrite->files.count);
  PM_ALLOCATED(runs);
  size_t count = 0;
  PM_TRY(pm_runs_by_key(runs, &count, &w->arena, schema, rewrite->older.files, err));
  const size_t older_count = count;
  PM_TRY(pm_runs_by_key(runs, &count, &w->arena, schema, rewrite->files, err));
  PM_ALLOCATED(w->sources = PM_NEW(&w->arena, const paimon_vector *, count + 1));
  PM_TRY(pm_key_merge_new(&w->keys, input, count, err));
  w->older_read = *input;
  w->older_read.filter = rewrite->older.filter; /* `input` numbers columns as the filter does. */
  for (size_t i = 0; i < count; i++) {
    const pm_read *read = i < older_count ? &w->older_read : input;
    pm_pool *helpers = pm_compaction_helpers(w->shared->job, runs[i]);
    if (helpers == NULL || i < older_count) {
      PM_TRY(pm_run_stream_new(pm_key_merge_input(w->keys, i), read, runs[i], err));
    } else {
      pm_stream *stage;
      PM_TRY(pm_decode_stage_new(&stage, helpers, read, runs[i], err));
      pm_key_merge_divert(w->keys, i, stage, pm_decode_stage_origin);
    }
  }
  return PAIMON_OK;
}

static paimon_status run(rewriter *w, const pm_rewrite *rewrite, paimon_error *err) {
  pm_compaction *job = w->shared->job;
  pm_data_target target = pm_compaction_target(job, rewrite->files.files->entry, w->shared->level);
  target.single_file = w->shared->level == 0;
  target.pool = pm_compaction_helpers(job, rewrite->files);
  w->encoder = (pm_encode_stage){.pool = target.pool, .is_remote = job->store->branch.fs->remote};
  if (rewrite->writes_data) {
    PM_TRY(pm_data_writer_new(&w->data, &job->changes, &target, err));
  }
  target.changelog = true;
  if (w->shared->logs) {
    PM_TRY(pm_data_writer_new(&w->log, &job->changes, &target, err));
  }
  PM_TRY(open_streams(w, rewrite, err));
  for (pm_chunk chunk = {0}; !chunk.at_end;) {
    PM_TRY(pm_key_merge_next(&chunk, w->keys, err));
    PM_TRY(pm_compaction_step(job, chunk.count, err));
    if (chunk.count > 0) {
      PM_TRY(rewrite_chunk(w, chunk, err));
    }
  }
  PM_TRY(pm_encode_stage_finish(&w->encoder, err));
  if (w->data != NULL) {
    PM_TRY(pm_data_writer_finish(w->data, err));
  }
  return w->log == NULL ? PAIMON_OK : pm_data_writer_finish(w->log, err);
}

paimon_status pm_rewrite_keys(pm_buffer *replaced, const pm_rewriting *rewriting,
                              const pm_rewrite *rewrite, paimon_error *err) {
  rewriter w = {.shared = rewriting, .replaced = replaced};
  const paimon_status status = run(&w, rewrite, err);
  pm_encode_stage_release(&w.encoder);
  pm_data_writer_free(w.data);
  pm_data_writer_free(w.log);
  pm_key_merge_free(w.keys);
  pm_buffer_release(&w.histories);
  pm_buffer_release(&w.log_places);
  pm_arena_release(&w.arena);
  return status;
}
