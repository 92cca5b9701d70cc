#include "engine/meta/history/generations.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/base/advice.h"
#include "engine/base/options/option_table.h"
#include "engine/data/text/cast.h"
#include "engine/meta/ddl/alter.h"
#include "engine/meta/history/travel.h"
#include "engine/meta/manifest/manifest.h"

bool pm_snapshot_begins_replace(const pm_snapshot *snapshot) {
  static const char prefix[] = "replace-table-";
  return strncmp(snapshot->commit_user, prefix, strlen(prefix)) == 0 &&
         strcmp(snapshot->commit_kind, "OVERWRITE") == 0;
}

bool pm_replace_is_under_way(const pm_snapshot *snapshot, int64_t millis) {
  enum { PATIENCE_MILLIS = 60 * 1000 };
  return pm_snapshot_begins_replace(snapshot) &&
         (__int128)millis - snapshot->time_millis < PATIENCE_MILLIS;
}

/* ---- Comparing two schemas ---- */

/* How two types differ, at any depth, when their fields are matched by id. */
typedef struct differences {
  size_t renamed;
  size_t retyped;
  size_t renumbered;  /* Names that both have, under different ids. */
  size_t name_reused; /* Renamed fields whose old name another field has now. */
  size_t rearranged;  /* Fields that were added, dropped or moved. */
} differences;

static void compare_types(differences *d, const paimon_type *a, const paimon_type *b) {
  if (a->kind != b->kind || a->field_count == 0) {
    d->retyped += !pm_type_equal(a, b);
    return;
  }
  d->rearranged += a->field_count != b->field_count;
  for (size_t i = 0; i < a->field_count; i++) {
    const pm_field *field = &a->fields[i];
    const size_t at = a->kind == PAIMON_ROW ? pm_type_find_id(b, field->id, i) : i;
    d->rearranged += at != i;
    if (at == PM_ABSENT) {
      d->renumbered += pm_type_find_name(b, field->name, i) != PM_ABSENT;
    } else {
      const bool renamed = strcmp(field->name, b->fields[at].name) != 0;
      d->renamed += renamed;
      d->name_reused += renamed && pm_type_find_name(b, field->name, i) != PM_ABSENT;
      compare_types(d, field->type, b->fields[at].type);
    }
  }
}

static bool same_ids(const pm_schema *a, const pm_columns *in_a, const pm_schema *b,
                     const pm_columns *in_b) {
  bool same = in_a->count == in_b->count;
  for (size_t i = 0; same && i < in_a->count; i++) {
    same = a->row->fields[in_a->items[i]].id == b->row->fields[in_b->items[i]].id;
  }
  return same;
}

static bool same_keys(const pm_schema *a, const pm_schema *b) {
  return same_ids(a, &a->primary_key, b, &b->primary_key) &&
         same_ids(a, &a->partition, b, &b->partition);
}

/* Returns the first option of `a` that affects how files are read and differs in `b`, or NULL. */
static const char *changed_layout_option(const pm_options *a, const pm_options *b) {
  for (const paimon_option *option = a->items; option < a->items + a->count; option++) {
    const char *other = pm_option(b, option->key);
    if (other != NULL && strcmp(other, option->value) == 0) {
      continue;
    }
    const pm_option_id id = pm_opt_find(option->key);
    if (pm_opt_has_trait(id, PM_DEFINES_LAYOUT) || pm_opt_has_trait(id, PM_STAYS_ON)) {
      const char *effective = other != NULL ? other : pm_option_specs[id].default_value;
      if (pm_option_specs[id].type == PM_OPTION_TEXT || effective == NULL ||
          !pm_same_word(pm_slice_of(option->value), effective)) {
        return option->key;
      }
    }
  }
  return NULL;
}

const char *pm_layout_difference(const pm_schema *a, const pm_schema *b) {
  const char *key = changed_layout_option(&a->options, &b->options);
  return key != NULL ? key : changed_layout_option(&b->options, &a->options);
}

bool pm_schemas_agree(const pm_schema *a, const pm_schema *b) {
  differences d = {0};
  compare_types(&d, a->row, b->row);
  return d.renamed + d.retyped + d.renumbered == 0 && same_keys(a, b) &&
         pm_layout_difference(a, b) == NULL;
}

/* ---- Judging the step from one schema to the next ---- */

/* An ALTER never changes the keys, and never reuses a field id. */
static bool cannot_be_altered_into(const pm_schema *before, const pm_schema *after) {
  bool reuses_id = after->highest_field_id < before->highest_field_id;
  for (size_t i = 0; !reuses_id && i < after->row->field_count; i++) {
    const int32_t id = after->row->fields[i].id;
    reuses_id = id <= before->highest_field_id && pm_type_find_id(before->row, id, i) == PM_ABSENT;
  }
  return reuses_id || !same_keys(before, after);
}

static int64_t count_ids(const paimon_type *type) {
  int64_t count = type->kind == PAIMON_ROW ? (int64_t)type->field_count : 0;
  for (size_t i = 0; i < type->field_count; i++) {
    count += count_ids(type->fields[i].type);
  }
  return count;
}

/* Adds to `*count` the net number of data files with schema ids up to `id` in the manifest list
 * `name`: those added minus those deleted. */
static paimon_status count_files(int64_t *count, const pm_store *store, pm_manifest_name name,
                                 int64_t id, paimon_error *err) {
  pm_manifest *list;
  PM_TRY(pm_manifest_load(&list, store, PM_MANIFEST_LIST, name, err));
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; i < list->count; i++) {
    pm_manifest *manifest;
    PM_STEP(pm_manifest_load(&manifest, store, PM_MANIFEST_ENTRIES,
                             PM_ITEMS(list->lines, pm_manifest_meta)[i].file, err));
    for (size_t line = 0; line < manifest->count; line++) {
      const pm_entry *entry = PM_ITEMS(manifest->lines, pm_entry) + line;
      *count += entry->file.schema_id > id ? 0 : entry->deletes ? -1 : 1;
    }
    pm_release(manifest);
  }

done:
  pm_release(list);
  return status;
}

/* Finds out whether the earliest snapshot has a later schema than `id`, and yet holds a file whose
 * schema id is at most `id`. A REPLACE TABLE would have removed all such files. */
static paimon_status has_kept_files(bool *out, const pm_store *store, int64_t id,
                                    paimon_error *err) {
  pm_arena arena = {0};
  pm_ids ids = {0};
  pm_snapshot *snapshot = NULL;
  int64_t count = 0;
  paimon_status status;
  PM_STEP(pm_branch_ids(&ids, &arena, &store->branch, "snapshot", err));
  if (ids.count > 0) {
    PM_STEP(pm_branch_snapshot(&snapshot, &store->branch, ids.items[0], err));
  }
  if (snapshot != NULL && snapshot->schema_id > id) {
    PM_STEP(count_files(&count, store, snapshot->base, id, err));
    PM_STEP(count_files(&count, store, snapshot->delta, id, err));
  }

done:
  *out = status == PAIMON_OK && count > 0;
  pm_release(snapshot);
  pm_arena_release(&arena);
  /* The earliest snapshot may expire while we read it. */
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

/* Guesses whether `after` came from a REPLACE TABLE, when the snapshots that would show it have
 * expired. A replacement numbers its fields afresh, so gaps in the ids mean an ALTER. A rename
 * along with another change, which no SQL ALTER makes, suggests a replacement. A replacement that
 * only renames one column is mistaken for an ALTER. */
static paimon_status guess(bool *replaced, const pm_store *store, const pm_schema *before,
                           const pm_schema *after, paimon_error *err) {
  *replaced = false;
  if (count_ids(after->row) != (int64_t)after->highest_field_id + 1) {
    return PAIMON_OK;
  }
  differences d = {0};
  compare_types(&d, before->row, after->row);
  if (d.renamed == 0) {
    paimon_error ignored;
    *replaced = pm_cast_check(before->row, after->row, &ignored) != PAIMON_OK ||
                pm_options_check_change(&before->options, &after->options, &ignored) != PAIMON_OK;
    return PAIMON_OK;
  }
  /* The catalog APIs of Java and Python can make several changes in one ALTER, so files that
   * survive from the old schema suggest an ALTER. But a job started before a REPLACE TABLE can
   * commit such files too, so we trust them only if no name has moved to another field id. */
  bool kept = false;
  const bool is_several = d.renamed + d.retyped + d.renumbered + d.rearranged > 1;
  if (is_several && d.name_reused + d.renumbered == 0) {
    PM_TRY(has_kept_files(&kept, store, before->id, err));
  }
  *replaced = is_several && !kept;
  return PAIMON_OK;
}

typedef enum evidence { ALTERED, REPLACED, UNKNOWN } evidence;

/* Looks for the empty snapshot of a REPLACE TABLE among the last few before the schema `after`. It
 * need not be the very last, since another writer may commit before the new schema appears. */
static paimon_status check_snapshots(evidence *out, const pm_branch *branch, const pm_schema *after,
                                     paimon_error *err) {
  enum { MOST_ASKED = 4 };
  const int64_t id = after->id - 1;
  pm_snapshot *snapshot;
  bool expired;
  *out = UNKNOWN;
  paimon_status status = pm_travel_to_schema(&snapshot, &expired, branch, id, err);
  /* We know a replacement's snapshot by its commit user (the writer's name), but a catalog service
   * may use another name. So an overwrite that empties the table never proves an ALTER. */
  const bool emptied = snapshot != NULL && snapshot->total_records == 0 &&
                       strcmp(snapshot->commit_kind, "OVERWRITE") == 0;
  if (status == PAIMON_OK && !expired && !emptied) {
    *out = ALTERED;
  }
  for (int asked = 1; status == PAIMON_OK && snapshot != NULL && snapshot->schema_id == id;
       asked++) {
    if (pm_snapshot_begins_replace(snapshot) &&
        (asked == 1 || pm_replace_is_under_way(snapshot, after->time_millis))) {
      *out = REPLACED;
    }
    const int64_t previous = snapshot->id - 1;
    pm_release(snapshot);
    snapshot = NULL;
    if (*out != REPLACED && asked < MOST_ASKED && previous > 0) {
      status = pm_branch_snapshot(&snapshot, branch, previous, err);
    }
  }
  pm_release(snapshot);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

/* Decides whether `after` came from a REPLACE TABLE. Unless `may_guess`, that needs proof. */
static paimon_status judge_step(bool *replaced, const pm_store *store, const pm_schema *before,
                                const pm_schema *after, bool may_guess, paimon_error *err) {
  evidence found = REPLACED;
  if (!cannot_be_altered_into(before, after)) {
    PM_TRY(check_snapshots(&found, &store->branch, after, err));
  }
  *replaced = found == REPLACED;
  return found == UNKNOWN && may_guess ? guess(replaced, store, before, after, err) : PAIMON_OK;
}

/* ---- Searching ---- */

static paimon_status search(int64_t *out, const pm_store *store, const pm_schema *older,
                            const pm_schema *newer, bool may_guess, paimon_error *err) {
  pm_arena arena = {0};
  pm_ids ids = {0};
  paimon_status status = newer->id - older->id > 1
                             ? pm_branch_ids(&ids, &arena, &store->branch, "schema", err)
                             : PAIMON_OK;
  bool replaced = false;
  const pm_schema *before = older;
  for (size_t i = 0; status == PAIMON_OK && !replaced && before != newer; i++) {
    const pm_schema *after = newer;
    if (i < ids.count && ids.items[i] <= older->id) {
      continue;
    }
    if (i < ids.count && ids.items[i] < newer->id) {
      PM_STEP(pm_store_schema(&after, store, ids.items[i], err));
    }
    PM_STEP(judge_step(&replaced, store, before, after, may_guess, err));
    before = replaced ? before : after;
  }
  *out = replaced ? before->id : -1;

done:
  pm_arena_release(&arena);
  return status;
}

/* A cached result of `search`. Reference-counted (engine/base/object.h). */
typedef struct known_end {
  pm_object object;
  int64_t id;
} known_end;

static paimon_status find_end(int64_t *out, const pm_store *store, const pm_schema *a,
                              const pm_schema *b, bool may_guess, paimon_error *err) {
  const pm_schema *older = a->id < b->id ? a : b;
  const pm_schema *newer = a->id < b->id ? b : a;
  *out = -1;
  if (a->id == b->id) {
    return PAIMON_OK;
  }
  /* The key has the schemas' creation times, in case the table is dropped and created again. */
  const pm_branch *branch = &store->branch;
  const pm_cache_key key = {
      {(uint64_t)older->time_millis, (uint64_t)newer->time_millis},
      PM_CACHED_GENERATION,
      XXH3_64bits_withSeed(branch->path, strlen(branch->path), (uint64_t)older->id),
      (uint64_t)newer->id << 1 | may_guess};
  known_end *known = pm_cache_get(branch->cache, key);
  if (known == NULL) {
    PM_TRY(search(out, store, older, newer, may_guess, err));
    PM_ALLOCATED(known = pm_object_new(sizeof *known, NULL));
    known->id = *out;
    pm_cache_put(branch->cache, key, known, sizeof *known);
  }
  *out = known->id;
  pm_release(known);
  return PAIMON_OK;
}

paimon_status pm_generation_end(int64_t *out, const pm_store *store, const pm_schema *a,
                                const pm_schema *b, paimon_error *err) {
  return find_end(out, store, a, b, true, err);
}

/* Gives NULL if the schema's file is missing. The code that needs the schema reports that later. */
static paimon_status find_schema(const pm_schema **out, const pm_store *store, int64_t id,
                                 paimon_error *err) {
  const paimon_status status = pm_store_schema(out, store, id, err);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

paimon_status pm_store_generation_end(int64_t *out, const pm_store *store, int64_t id,
                                      paimon_error *err) {
  const pm_schema *other;
  *out = -1;
  PM_TRY(find_schema(&other, store, id, err));
  return other == NULL || other == store->schema || pm_schemas_agree(other, store->schema)
             ? PAIMON_OK
             : pm_generation_end(out, store, other, store->schema, err);
}

paimon_status pm_store_check_generation(const pm_store *store, const pm_snapshot *snapshot,
                                        paimon_error *err) {
  int64_t end;
  PM_TRY(pm_store_generation_end(&end, store, snapshot->schema_id, err));
  if (end < 0) {
    return PAIMON_OK;
  }
  const bool is_older = snapshot->schema_id < store->schema->id;
  return pm_invalid(
      err,
      "snapshot %" PRId64
      " of '%s' is from %s a REPLACE TABLE, and has other columns, keys or "
      "options; %s%s",
      snapshot->id, store->path, is_older ? "before" : "after",
      is_older ? "to read it, open the table with " : "open the table again to read it",
      is_older ? pm_advice()->time_travel_option : "");
}

paimon_status pm_store_check_file_generation(const pm_store *store, const char *name, int64_t id,
                                             paimon_error *err) {
  const pm_schema *then;
  const pm_schema *now = store->schema;
  PM_TRY(find_schema(&then, store, id, err));
  if (then == NULL || then->id >= now->id) {
    return PAIMON_OK;
  }
  /* find_end costs requests, so call it only if the keys differ or a rename is suspicious. */
  differences d = {0};
  compare_types(&d, then->row, now->row);
  int64_t end = -1;
  if (!same_keys(then, now) ||
      (d.renamed > 0 && (d.name_reused > 0 || cannot_be_altered_into(then, now)))) {
    PM_TRY(find_end(&end, store, then, now, false, err));
  }
  return end < 0 ? PAIMON_OK
                 : pm_invalid(err,
                              "file '%s' of '%s' was written for the columns that the table had "
                              "before a REPLACE TABLE; stop its writer, and overwrite its "
                              "partition or roll back",
                              name, store->path);
}

paimon_status pm_store_same_partition_types(bool *out, const pm_store *store, int64_t id,
                                            paimon_error *err) {
  const paimon_type *own = store->schema->partition_row;
  const pm_schema *other = NULL;
  if (own->field_count != 0) {
    PM_TRY(find_schema(&other, store, id, err));
  }
  *out = other == NULL || other->partition_row->field_count == own->field_count;
  for (size_t i = 0; *out && other != NULL && i < own->field_count; i++) {
    *out = pm_type_equal(other->partition_row->fields[i].type, own->fields[i].type);
  }
  return PAIMON_OK;
}
