#include "engine/read/lookup/key_directory.h"

#include "engine/meta/binary_row.h"
#include "engine/read/filter.h"
#include "engine/read/lookup/probe.h"
#include "engine/scan/bucket_filter.h"
#include "engine/scan/chosen_partitions.h"
#include "engine/scan/incremental.h"
#include "engine/scan/repeats.h"
#include "engine/scan/statistics.h"

/* A directory is emptied when it grows beyond the cache's limit divided by this. */
enum { SHARE_OF_CACHE = 16 };

typedef struct partition {
  pm_gathered gathered;
  pm_sorted_file *files; /* The files of all its buckets, in the order of `gathered`. */
  size_t file_count;
  pm_counters planning; /* The counts of manifests and partitions, which each search reports. */
  bool needs_a_reader;  /* A file may be in the wrong bucket or partition, so searches fail. */
} partition;

typedef struct pm_key_directory {
  pm_object object;
  pm_arena arena;
  pm_live live;
  pm_map numbers;       /* From a partition's values to its index in `partitions`. */
  pm_buffer partitions; /* Of `partition *`. */
  pm_map weighed;       /* The addresses of the manifests that `size` includes. */
  size_t size;          /* The bytes that it keeps alive, apart from `arena`. */
  size_t failed_with;   /* A cache limit that even one partition exceeded, or 0. Not retried. */
  bool is_ready;        /* Whether the members below are set. */
  pm_read keys;         /* Reads the key's columns. */
  pm_read sequence;     /* Reads the sequence numbers. */
  bool newest_wins;
} directory;

static paimon_status decline(paimon_error *err) {
  return pm_unsupported(err, "the key directory does not handle this case");
}

/* ---- Remembering partitions ---- */

static void directory_clear(void *self) {
  directory *d = self;
  for (size_t i = 0; i < PM_ITEM_COUNT(d->partitions, partition *); i++) {
    const partition *part = PM_ITEMS(d->partitions, partition *)[i];
    for (size_t f = 0; f < part->file_count; f++) {
      pm_sorted_file_release(&part->files[f]);
    }
  }
  pm_buffer_release(&d->partitions);
  pm_map_release(&d->numbers);
  pm_map_release(&d->weighed);
  pm_live_release(&d->live);
  pm_arena_release(&d->arena);
}

static paimon_status prepare(directory *d, const pm_store *store, paimon_error *err) {
  PM_TRY(pm_read_keys(&d->keys, &d->arena, store, err));
  PM_TRY(pm_read_init(&d->sequence, &d->arena, store, NULL, err));
  d->sequence.output_count = pm_read_add(&d->sequence, PM_SLOT_SEQUENCE) + 1;
  pm_merging merging;
  PM_TRY(pm_merging_init(&merging, &d->arena, &d->keys, err));
  d->newest_wins = pm_newest_wins(&merging);
  d->is_ready = true;
  return PAIMON_OK;
}

/* Stores in `values` the one value that `filter` allows in each of `columns`, stopping at a column
 * in which it allows several. Returns how many it has stored. */
static size_t fixed_values(pm_value *values, const pm_predicate *filter,
                           const pm_columns *columns) {
  size_t count = 0;
  for (const pm_value *value;
       count < columns->count && (value = pm_fixed_value(filter, columns->items[count])) != NULL;) {
    values[count++] = *value;
  }
  return count;
}

/* Gives the filter's conditions on the partition columns alone. The list of files is kept for later
 * searches, so it must not depend on the key that this one looks for. */
static paimon_status partition_filter(const pm_predicate **out, pm_cached_probe *p,
                                      paimon_error *err) {
  const pm_columns *columns = &p->table->store->schema->partition;
  const pm_predicate **leaves = PM_NEW(&p->arena, const pm_predicate *, columns->count);
  PM_ALLOCATED(leaves);
  for (size_t i = 0; i < columns->count; i++) {
    PM_TRY(pm_predicate_leaf(&leaves[i], &p->arena,
                             pm_predicate_required(p->search.filter, columns->items[i]), err));
  }
  return pm_predicate_join(out, &p->arena, PM_AND, leaves, columns->count, err);
}

/* Adds the manifests from index `first` on to the directory's size. One that several partitions
 * share is counted once. */
static paimon_status weigh_manifests(directory *d, size_t first, paimon_error *err) {
  const pm_buffer held = d->live.manifests.objects;
  for (size_t i = first; i < PM_ITEM_COUNT(held, void *); i++) {
    const pm_manifest *manifest = PM_ITEMS(held, const pm_manifest *)[i];
    const pm_slice address = {(const uint8_t *)&manifest, sizeof(void *)};
    d->size += sizeof(void *);
    if (manifest != NULL && pm_map_get(&d->weighed, address) == PM_ABSENT) {
      d->size += manifest->arena.size + manifest->lines.capacity;
      PM_TRY(pm_map_put(&d->weighed, address, 0, err));
    }
  }
  return PAIMON_OK;
}

static paimon_status add_partition(pm_cached_probe *p, pm_slice name, paimon_error *err) {
  directory *d = p->directory;
  partition *part = PM_NEW(&d->arena, partition, 1);
  PM_ALLOCATED(part);
  pm_scan_request request = {.store = p->table->store,
                             .counters = &part->planning,
                             .interrupt = p->search.interrupt,
                             .examines_placement = true};
  const size_t weighed = PM_ITEM_COUNT(d->live.manifests.objects, void *);
  d->live.next_ordinal = 0;
  PM_TRY(partition_filter(&request.filter, p, err));
  PM_TRY(pm_gather(&part->gathered, &d->arena, &d->live, &request, err));
  const pm_bucket_files *buckets = part->gathered.buckets;
  size_t count = 0;
  part->needs_a_reader = part->gathered.misplaced;
  for (size_t b = 0; b < part->gathered.count; b++) {
    count += buckets[b].files.count;
    /* Filters cannot test a partition in old pypaimon's encoding (engine/meta/binary_row.h), so it
     * is listed whatever its values, and may not be the one that was asked for. */
    part->needs_a_reader |= pm_row_has_short_form(buckets[b].files.files->entry->partition,
                                                  p->table->store->schema->partition_row);
  }
  PM_ALLOCATED(part->files = PM_NEW(&d->arena, pm_sorted_file, count));
  for (size_t b = 0; b < part->gathered.count; b++) {
    for (size_t f = 0; f < buckets[b].files.count; f++) {
      part->files[part->file_count++].live = &buckets[b].files.files[f];
    }
  }
  PM_TRY(weigh_manifests(d, weighed, err));
  PM_TRY(pm_buffer_push(&d->partitions, &part, sizeof part, err));
  return pm_map_put(&d->numbers, name, PM_ITEM_COUNT(d->partitions, partition *) - 1, err);
}

/* Appends a partition's key in the map `numbers`. It does not encode the values as a manifest does,
 * since that may round them, and so make them equal to those of another partition. */
static void name_partition(pm_buffer *name, const paimon_type *row, const pm_value *values) {
  for (size_t i = 0; i < row->field_count; i++) {
    const paimon_layout layout = row->fields[i].type->layout;
    if (layout == PAIMON_LAYOUT_BYTES) {
      pm_buffer_append(name, &values[i].bytes.size, sizeof values[i].bytes.size);
      pm_buffer_append(name, values[i].bytes.data, values[i].bytes.size);
    } else if (pm_layout_is_real(layout)) {
      pm_buffer_append(name, &values[i].real, sizeof values[i].real);
    } else {
      pm_buffer_append(name, &values[i].integer, sizeof values[i].integer);
    }
  }
}

static paimon_status find_partition(partition **out, pm_cached_probe *p, const pm_value *values,
                                    paimon_error *err) {
  directory *d = p->directory;
  pm_buffer name = {0};
  pm_buffer_append(&name, "", 1); /* The key must not be empty, even without partitions. */
  name_partition(&name, p->table->store->schema->partition_row, values);
  paimon_status status = pm_buffer_check(&name, err);
  if (status == PAIMON_OK && pm_map_get(&d->numbers, pm_buffer_slice(&name)) == PM_ABSENT) {
    status = add_partition(p, pm_buffer_slice(&name), err);
    p->is_half_built = status != PAIMON_OK;
  }
  if (status == PAIMON_OK) {
    *out = PM_ITEMS(d->partitions, partition *)[pm_map_get(&d->numbers, pm_buffer_slice(&name))];
  }
  pm_buffer_release(&name);
  return status;
}

/* ---- From a key to its records ---- */

static int compare_keys(const pm_hit *a, const pm_hit *b) {
  return pm_vector_compare(a->keys, a->row, b->keys, b->row);
}

static paimon_status age_of(pm_record_age *out, pm_cached_probe *p, const pm_hit *hit,
                            paimon_error *err) {
  const paimon_vector *batch;
  PM_TRY(pm_hit_columns(&batch, hit, &p->directory->sequence, &p->search, err));
  *out = (pm_record_age){.sequence_number = PM_VALUES(batch->children[0], int64_t)[hit->row],
                         .file = hit->file->live};
  return PAIMON_OK;
}

/* Of two records of one key, leaves the newer in `kept`. */
static paimon_status keep_newer(pm_hit *kept, const pm_hit *other, pm_cached_probe *p,
                                paimon_error *err) {
  if (!p->directory->newest_wins) {
    return decline(err);
  }
  const pm_sequence_rule no_fields = {0};
  pm_record_age ages[2];
  PM_TRY(age_of(&ages[0], p, kept, err));
  PM_TRY(age_of(&ages[1], p, other, err));
  *kept = pm_compare_age(&no_fields, ages[0], ages[1]) > 0 ? *kept : *other;
  return PAIMON_OK;
}

/* Sorts the records found in one bucket, which start at index `first`, and keeps the newest of each
 * key. */
static paimon_status merge_hits(pm_cached_probe *p, size_t first, paimon_error *err) {
  pm_hit *hits = p->search.hits + first;
  const size_t count = p->search.hit_count - first;
  if (count == 0 || hits[0].file == hits[count - 1].file) {
    return PAIMON_OK;
  }
  /* Give up: an ordinary read of these tables may go file by file, and not in key order. */
  if (p->table->store->settings.deletion_vectors || p->table->store->settings.first_row) {
    return decline(err);
  }
  size_t kept = 1;
  for (size_t i = 1; i < count; i++) {
    const pm_hit hit = hits[i];
    size_t at = kept;
    int order = -1;
    while (at > 0 && (order = compare_keys(&hits[at - 1], &hit)) > 0) {
      at--;
    }
    if (order == 0) {
      PM_TRY(keep_newer(&hits[at - 1], &hit, p, err));
    } else {
      memmove(hits + at + 1, hits + at, (kept++ - at) * sizeof *hits);
      hits[at] = hit;
    }
  }
  p->search.hit_count = first + kept;
  return PAIMON_OK;
}

/* Adds the file's matching records. Fails if it has a key twice (engine/scan/repeats.h). */
static paimon_status search_file(pm_cached_probe *p, pm_sorted_file *file, paimon_error *err) {
  pm_search *search = &p->search;
  const size_t first = search->hit_count;
  PM_TRY(pm_sorted_file_search(file, search, err));
  for (size_t i = first + 1; i < search->hit_count && pm_is_flushed(file->live); i++) {
    if (compare_keys(&search->hits[i - 1], &search->hits[i]) == 0) {
      return decline(err);
    }
  }
  return PAIMON_OK;
}

static paimon_status search_bucket(pm_cached_probe *p, pm_sorted_file *files, size_t count,
                                   const pm_bucket_filter *buckets, const pm_predicate *key_filter,
                                   paimon_error *err) {
  const size_t first = p->search.hit_count;
  size_t inside = 0; /* How many of `files` are in the bucket that the key hashes to. */
  for (pm_sorted_file *file = files; file < files + count; file++) {
    const pm_entry *entry = file->live->entry;
    bool wanted;
    PM_TRY(pm_bucket_filter_test(&wanted, buckets, p->table->store, entry, err));
    if (!wanted) {
      continue;
    }
    inside++;
    PM_TRY(pm_file_may_match(&wanted, p->table->store, entry, key_filter, err));
    if (wanted) {
      PM_TRY(search_file(p, file, err));
    } else {
      pm_count_skipped_file(p->search.counters, &entry->file);
    }
  }
  pm_count(p->search.counters, PAIMON_BUCKETS_READ, inside > 0);
  pm_count(p->search.counters, PAIMON_BUCKETS_SKIPPED, inside < count);
  return merge_hits(p, first, err);
}

static paimon_status search_partition(pm_cached_probe *p, const partition *part,
                                      paimon_error *err) {
  pm_bucket_filter buckets;
  const pm_predicate *key_filter = p->search.filter;
  if (p->tests_more) {
    PM_TRY(pm_key_part_of_filter(&key_filter, &p->arena, p->table->store->schema, key_filter, err));
  }
  PM_TRY(pm_bucket_filter_init(&buckets, &p->arena, p->table->store, key_filter, err));
  for (size_t i = PAIMON_MANIFESTS_READ; i <= PAIMON_PARTITIONS_SKIPPED; i++) {
    p->search.counters->values[i] = part->planning.values[i];
  }
  pm_sorted_file *files = part->files;
  for (size_t b = 0; b < part->gathered.count; b++) {
    const size_t count = part->gathered.buckets[b].files.count;
    PM_TRY(search_bucket(p, files, count, &buckets, key_filter, err));
    files += count;
  }
  return PAIMON_OK;
}

/* ---- Taking the directory and giving it back ---- */

/* Whether the table has options that only the planner applies. */
static bool options_need_a_plan(const pm_store *store) {
  return pm_is_incremental(store) || pm_chooses_partitions(store) ||
         pm_opt_given(&store->options, PM_OPT_SCAN_BUCKET) != NULL ||
         !pm_opt_is_default(&store->options, PM_OPT_SCAN_PLAN_SORT_PARTITION);
}

/* Takes the directory out of the table, and makes it ready for a search. */
static paimon_status take_directory(pm_cached_probe *p, paimon_error *err) {
  const pm_store *store = p->table->store;
  p->directory = atomic_exchange(&((paimon_table *)p->table)->directory, NULL);
  /* A table's first lookup may be its only one, and an ordinary read decodes less than filling the
   * directory does. So the first lookup only creates an empty directory for the next. */
  if (p->directory == NULL) {
    PM_ALLOCATED(p->directory = pm_object_new(sizeof *p->directory, directory_clear));
    return decline(err);
  }
  if (p->directory->is_ready) {
    return PAIMON_OK;
  }
  if (pm_cache_limit(store->context->cache) <= p->directory->failed_with) {
    return decline(err);
  }
  const paimon_status status =
      options_need_a_plan(store) ? decline(err) : prepare(p->directory, store, err);
  p->is_half_built = status != PAIMON_OK;
  return status;
}

paimon_status pm_cached_probe_run(pm_cached_probe *probe, paimon_error *err) {
  const pm_schema *schema = probe->table->store->schema;
  pm_search *search = &probe->search;
  pm_value *values = PM_NEW(&probe->arena, pm_value, schema->partition.count + schema->key.count);
  PM_ALLOCATED(values);
  pm_value *key = values + schema->partition.count;
  PM_TRY(pm_filter_check(search->filter, schema->row, err));
  search->key = key;
  search->given = fixed_values(key, search->filter, &schema->key);
  if (search->given == 0 ||
      fixed_values(values, search->filter, &schema->partition) < schema->partition.count) {
    return decline(err);
  }
  probe->tests_more = search->filter->child_count > schema->partition.count + search->given;
  PM_TRY(take_directory(probe, err));
  search->keys = &probe->directory->keys;
  partition *part;
  PM_TRY(pm_interrupt_check(&search->interrupt, err));
  PM_TRY(find_partition(&part, probe, values, err));
  return part->needs_a_reader ? decline(err) : search_partition(probe, part, err);
}

/* Gives the directory back to the table, after emptying it if it has grown too large. If another
 * thread has put one there meanwhile, that one moves to `p`, to be released. */
static void put_back(pm_cached_probe *p) {
  directory *d = p->directory;
  const size_t limit = pm_cache_limit(p->table->store->context->cache);
  d->size += p->search.remembered;
  if (d->size + d->arena.size > limit / SHARE_OF_CACHE) {
    const size_t failed_with = d->numbers.count == 1 ? limit : 0;
    directory_clear(d);
    memset(&d->arena, 0, sizeof *d - offsetof(directory, arena));
    d->failed_with = failed_with;
  }
  p->directory = atomic_exchange(&((paimon_table *)p->table)->directory, d);
}

void pm_cached_probe_end(pm_cached_probe *probe, paimon_status status) {
  /* Running out of memory may have left one of the directory's buffers incomplete. */
  if (probe->directory != NULL && !probe->is_half_built && status != PAIMON_NO_MEMORY) {
    put_back(probe);
  }
  pm_release(probe->directory);
  pm_held_release(&probe->search.held);
  pm_arena_release(&probe->arena);
}
