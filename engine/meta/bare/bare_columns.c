#include "engine/meta/bare/bare_columns.h"

#include "engine/data/text/cast.h"
#include "engine/data/type/unite.h"

enum {
  /* Footers are read this many at a time, and then the files are grouped by their columns. */
  BATCH_FILES = 256,
  /* With more local files than this, footers are not cached: they would flush the cache. */
  MOST_LOCAL_FOOTERS = 16,
};

/* The columns of one file. They are cached apart from the footer, which is far larger.
 * Reference-counted (engine/base/object.h). */
typedef struct description {
  pm_object object;
  pm_arena arena;
  const paimon_type *row;
  bool has_rows;
  pm_slice signature; /* Two descriptions are equal exactly if their signatures are. */
} description;

static void description_clear(void *self) {
  pm_arena_release(&((description *)self)->arena);
}

static void append_signature(pm_buffer *out, const paimon_type *type) {
  const int32_t numbers[] = {(int32_t)type->kind,       (int32_t)type->layout, type->nullable,
                             type == &pm_type_null,     type->precision,       type->scale,
                             (int32_t)type->field_count};
  pm_buffer_append(out, numbers, sizeof numbers);
  for (size_t i = 0; i < type->field_count; i++) {
    pm_buffer_append(out, type->fields[i].name, strlen(type->fields[i].name) + 1);
    append_signature(out, type->fields[i].type);
  }
}

static paimon_status fill_description(description *d, const pm_footer *footer, paimon_error *err) {
  PM_TRY(footer->format->describe(&d->row, &d->arena, footer, err));
  d->has_rows = pm_footer_rows(footer) > 0;
  pm_buffer signature = {0};
  pm_buffer_byte(&signature, d->has_rows);
  append_signature(&signature, d->row);
  d->signature = pm_arena_take(&d->arena, &signature);
  PM_ALLOCATED(d->signature.data);
  return PAIMON_OK;
}

/* ---- Describing many files ---- */

typedef struct grouping {
  const pm_store *store;
  pm_cache *footer_cache; /* May be NULL. */
  const pm_bare_file *batch;
  /* One for each file of `batch`; NULL if the file is damaged. */
  description *described[BATCH_FILES];
  pm_map by_signature; /* Maps a signature to a position in `groups`. */
  pm_buffer groups;    /* Of pm_file_type: one for each distinct description. */
  pm_held descriptions;
} grouping;

static pm_cache_key key_of(const pm_file *file) {
  return pm_cache_key_of(file, PM_CACHED_SCHEMA, 0, sizeof(description));
}

static paimon_status open_file(pm_file **out, const grouping *s, const pm_bare_file *file,
                               paimon_error *err) {
  const pm_fs *fs = s->store->branch.fs;
  return file->version != NULL && fs->open_known != NULL
             ? fs->open_known(out, fs, file->path, (uint64_t)file->size, file->version, err)
             : fs->open(out, fs, file->path, err);
}

/* Loads the footer. A remote file's tail is prefetched, so that this usually takes one request. */
static paimon_status load_footer(pm_footer **out, pm_file **file, pm_cache *cache,
                                 paimon_error *err) {
  enum { MOST_BYTES = 8 << 20 };
  if ((*file)->remote) {
    pm_prefetcher *prefetcher;
    PM_TRY(pm_prefetcher_new(&prefetcher,
                             (pm_fetch_limits){.memory = MOST_BYTES, .range = MOST_BYTES}, err));
    const paimon_status status = pm_prefetch_wrap(file, prefetcher, cache, err);
    pm_release(prefetcher);
    PM_TRY(status);
  }
  pm_prefetch prefetch = {0};
  pm_footer_prefetch(&prefetch, *file, NULL, cache);
  const paimon_status status = pm_footer_load(out, *file, NULL, cache, err);
  pm_prefetch_release(&prefetch);
  return status;
}

static paimon_status describe(description **out, const grouping *s, const pm_bare_file *bare,
                              paimon_error *err) {
  pm_cache *cache = s->store->context->cache;
  pm_file *file;
  pm_footer *footer = NULL;
  description *made = NULL;
  paimon_status status = PAIMON_OK;
  *out = NULL;
  PM_TRY(open_file(&file, s, bare, err));
  *out = pm_cache_get(cache, key_of(file));
  if (*out == NULL) {
    PM_STEP(load_footer(&footer, &file, s->footer_cache, err));
    made = pm_object_new(sizeof *made, description_clear);
    if (made == NULL) {
      PM_STEP(pm_no_memory(err));
    }
    PM_STEP(fill_description(made, footer, err));
    pm_cache_put(cache, key_of(file), made, sizeof *made + made->arena.size);
    *out = pm_retain(made);
  }

done:
  pm_release(made);
  pm_release(footer);
  pm_release(file);
  return pm_within(status, err, "file '%s'", bare->path);
}

static paimon_status describe_one(void *context, size_t index, size_t slot, paimon_error *err) {
  (void)slot;
  grouping *s = context;
  const paimon_status status = describe(&s->described[index], s, &s->batch[index], err);
  return status == PAIMON_CORRUPT ? PAIMON_OK : status;
}

/* Groups the file with others of the same description. Sets its `schema_id` to the group's position
 * in `groups` plus 1, so that 0 remains for a damaged file. */
static paimon_status add_to_group(grouping *s, pm_bare_file *file, const description *d,
                                  paimon_error *err) {
  size_t position = pm_map_get(&s->by_signature, d->signature);
  if (position == PM_ABSENT) {
    position = s->by_signature.count;
    PM_TRY(pm_buffer_push(&s->groups, &(pm_file_type){file->path, d->row, d->has_rows},
                          sizeof(pm_file_type), err));
    PM_TRY(pm_hold(&s->descriptions, pm_retain(d), err));
    PM_TRY(pm_map_put(&s->by_signature, d->signature, position, err));
  }
  file->schema_id = (int64_t)position + 1;
  return PAIMON_OK;
}

static paimon_status describe_batch(grouping *s, pm_bare_file *files, size_t count,
                                    paimon_error *err) {
  const pm_store *store = s->store;
  const size_t threads = store->branch.fs->remote ? pm_context_requests(store->context) : 0;
  s->batch = files;
  const pm_loop loop = {describe_one, s, count, threads + 1, PM_TASK_BLOCKING};
  paimon_status status = pm_parallel_for(NULL, loop, err);
  for (size_t i = 0; i < count; i++) {
    if (status == PAIMON_OK && s->described[i] != NULL) {
      status = add_to_group(s, &files[i], s->described[i], err);
    }
    pm_release(s->described[i]);
    s->described[i] = NULL;
  }
  return status;
}

/* Called when every file is damaged. Reads the first one again to report its error, and uses it if
 * it has just been repaired. */
static paimon_status describe_first(grouping *s, pm_bare_file *file, paimon_error *err) {
  description *d;
  PM_TRY(describe(&d, s, file, err));
  const paimon_status status = add_to_group(s, file, d, err);
  pm_release(d);
  return status;
}

/* ---- Schemas ---- */

/* Adds a schema to the listing, which keeps them in the order of their ids, starting at 1. */
static paimon_status add_schema(int64_t *id, pm_manifest *listing, const paimon_type *row,
                                paimon_error *err) {
  pm_schema *schema;
  PM_TRY(pm_schema_new(&schema, err));
  schema->row = row;
  *id = schema->id = (int64_t)PM_ITEM_COUNT(listing->batches.objects, pm_schema *) + 1;
  return pm_hold(&listing->batches, schema, err);
}

paimon_status pm_bare_columns_schema(const pm_schema **out, const pm_store *store, int64_t id,
                                     paimon_error *err) {
  const pm_buffer *schemas = &store->listing->batches.objects;
  if (id < 1 || (uint64_t)id > PM_ITEM_COUNT(*schemas, pm_schema *)) {
    return pm_fail(err, PAIMON_NOT_FOUND, "the files of '%s' have no schema %lld", store->path,
                   (long long)id);
  }
  *out = PM_ITEMS(*schemas, const pm_schema *)[id - 1];
  return PAIMON_OK;
}

static paimon_status make_schemas(const paimon_type **out, const char ***clashes,
                                  pm_manifest *listing, const grouping *s, pm_bare_file *files,
                                  size_t count, paimon_error *err) {
  pm_file_type *groups = PM_ITEMS(s->groups, pm_file_type);
  const size_t group_count = PM_ITEM_COUNT(s->groups, pm_file_type);
  int64_t *ids = PM_NEW(&listing->arena, int64_t, group_count + 1);
  PM_ALLOCATED(ids);
  if (group_count == 1) {
    PM_ALLOCATED(*out = pm_type_copy(&listing->arena, groups[0].type));
  } else {
    PM_TRY(pm_types_unite(out, clashes, &listing->arena, groups, group_count, err));
  }
  for (size_t i = 0; group_count > 1 && i < group_count; i++) {
    if (!pm_type_equal(groups[i].type, *out)) {
      PM_TRY(add_schema(&ids[i + 1], listing, groups[i].type, err));
    }
  }
  for (size_t i = 0; i < count; i++) {
    files[i].schema_id = ids[files[i].schema_id];
  }
  return PAIMON_OK;
}

paimon_status pm_bare_columns_find(const paimon_type **out, const char ***clashes,
                                   pm_manifest *listing, const pm_store *store, pm_bare_file *files,
                                   size_t count, paimon_error *err) {
  const bool keeps_footers = store->branch.fs->remote || count <= MOST_LOCAL_FOOTERS;
  grouping s = {.store = store, .footer_cache = keeps_footers ? store->context->cache : NULL};
  paimon_status status;
  *clashes = NULL;
  for (size_t start = 0; start < count; start += BATCH_FILES) {
    PM_STEP(describe_batch(&s, files + start, PM_MIN(count - start, (size_t)BATCH_FILES), err));
  }
  if (s.groups.size == 0) {
    PM_STEP(describe_first(&s, files, err));
  }
  status = make_schemas(out, clashes, listing, &s, files, count, err);

done:
  pm_map_release(&s.by_signature);
  pm_buffer_release(&s.groups);
  pm_held_release(&s.descriptions);
  return status;
}
