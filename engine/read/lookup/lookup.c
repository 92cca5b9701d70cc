/* Rows by key, from what a table remembers of its files. Whatever is unusual fails here, and is
 * then left to a reader: it knows every case, and how to word an error. */
#include "engine/meta/binary_row.h"
#include "engine/read/lookup/lookup_rules.h"
#include "engine/read/lookup/sorted_file.h"
#include "engine/read/read_builder.h"
#include "engine/scan/bucket_filter.h"
#include "engine/scan/chosen_partitions.h"
#include "engine/scan/incremental.h"
#include "engine/scan/repeats.h"
#include "engine/scan/statistics.h"
#include "paimonlite/sys/planner.h"

/* A table forgets all once it remembers more than this share of the cache's limit. */
enum { SHARE_OF_CACHE = 16 };

typedef struct partition {
  pm_gathered gathered;
  pm_sorted_file *files; /* Those of all its buckets, in order. */
  size_t file_count;
  pm_counters planning; /* What finding them counted. */
  bool needs_a_reader;  /* Some file may be in the wrong bucket, or in another partition. */
} partition;

/* What a table remembers. Whoever uses it has taken it out of the table. */
typedef struct pm_key_directory {
  pm_object object;
  pm_arena arena;
  pm_live live;
  pm_map numbers;       /* Of partitions, by their values. */
  pm_buffer partitions; /* Of `partition *`. */
  pm_map weighed;       /* The addresses of the manifests that `size` counts. */
  size_t size;          /* In bytes, but for the arena. */
  size_t failed_with;   /* A limit of the cache that one partition has proved too large for. */
  bool is_ready;
  pm_read keys;
  pm_read sequence;
  bool newest_wins;
} directory;

typedef struct lookup {
  const paimon_read_builder *builder;
  const pm_store *store;
  directory *directory;
  bool spoilt; /* Whether the directory is half built. */
  pm_arena arena;
  pm_search search;
  pm_counters counters;
  bool tests_more; /* Whether the filter says more than the partition and the given key. */
} lookup;

static paimon_status decline(paimon_error *err) {
  return pm_unsupported(err, "it takes a reader");
}

/* ---- The directory ---- */

static void directory_clear(void *self) {
  directory *d = self;
  for (size_t p = 0; p < PM_ITEM_COUNT(d->partitions, partition *); p++) {
    const partition *part = PM_ITEMS(d->partitions, partition *)[p];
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
  PM_TRY(pm_read_init(&d->keys, &d->arena, store, NULL, err));
  PM_TRY(pm_read_init(&d->sequence, &d->arena, store, NULL, err));
  for (size_t i = 0; i < store->schema->key.count; i++) {
    pm_read_add(&d->keys, store->schema->key.items[i]);
  }
  pm_read_add(&d->sequence, PM_SLOT_SEQUENCE);
  d->keys.output_count = d->keys.slot_count;
  d->sequence.output_count = 1;
  pm_merging merging;
  PM_TRY(pm_merging_init(&merging, &d->arena, &d->keys, err));
  d->newest_wins = pm_newest_wins(&merging);
  d->is_ready = true;
  return PAIMON_OK;
}

/* Sets `values` for as many of the first `columns` as the filter fixes, and gives that number. */
static size_t fixed_values(pm_value *values, const pm_predicate *filter,
                           const pm_columns *columns) {
  size_t count = 0;
  for (const pm_value *value;
       count < columns->count && (value = pm_fixed_value(filter, columns->items[count])) != NULL;) {
    values[count++] = *value;
  }
  return count;
}

/* The leaves that fix the partition and no more, since other filters will share its files. */
static paimon_status partition_filter(const pm_predicate **out, lookup *l, paimon_error *err) {
  const pm_columns *columns = &l->store->schema->partition;
  const pm_predicate **leaves = PM_NEW(&l->arena, const pm_predicate *, columns->count);
  PM_ALLOCATED(leaves);
  for (size_t i = 0; i < columns->count; i++) {
    PM_TRY(pm_predicate_leaf(&leaves[i], &l->arena,
                             pm_predicate_required(l->search.filter, columns->items[i]), err));
  }
  return pm_predicate_join(out, &l->arena, PM_AND, leaves, columns->count, err);
}

/* The part of the filter that is about the partition and the key. */
static paimon_status key_part(const pm_predicate **out, lookup *l, paimon_error *err) {
  const pm_schema *schema = l->store->schema;
  size_t *kept = PM_NEW(&l->arena, size_t, schema->row->field_count);
  PM_ALLOCATED(kept);
  for (size_t c = 0; c < schema->row->field_count; c++) {
    kept[c] = pm_is_key_column(schema, c) ? c : PM_ABSENT;
  }
  return pm_predicate_remap(out, &l->arena, l->search.filter, kept, err);
}

/* Counts the manifests from number `first` on. Partitions may share them. */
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

static paimon_status add_partition(lookup *l, pm_slice name, paimon_error *err) {
  directory *d = l->directory;
  partition *part = PM_NEW(&d->arena, partition, 1);
  PM_ALLOCATED(part);
  pm_scan_request request = {.store = l->store,
                             .counters = &part->planning,
                             .interrupt = l->builder->interrupt,
                             .examines_placement = true};
  const size_t weighed = PM_ITEM_COUNT(d->live.manifests.objects, void *);
  d->live.next_ordinal = 0;
  PM_TRY(partition_filter(&request.filter, l, err));
  PM_TRY(pm_gather(&part->gathered, &d->arena, &d->live, &request, err));
  const pm_bucket_files *buckets = part->gathered.buckets;
  size_t count = 0;
  part->needs_a_reader = part->gathered.misplaced;
  for (size_t b = 0; b < part->gathered.count; b++) {
    count += buckets[b].files.count;
    /* Planning keeps such a partition under any filter. */
    part->needs_a_reader |= pm_row_has_short_form(buckets[b].files.files->entry->partition,
                                                  l->store->schema->partition_row);
  }
  PM_ALLOCATED(part->files = PM_NEW(&d->arena, pm_sorted_file, count));
  for (size_t b = 0; b < part->gathered.count; b++) {
    for (size_t f = 0; f < buckets[b].files.count; f++) {
      part->files[part->file_count++].live = &buckets[b].files.files[f];
    }
  }
  PM_TRY(weigh_manifests(d, weighed, err));
  pm_buffer_append(&d->partitions, &part, sizeof part);
  PM_TRY(pm_buffer_check(&d->partitions, err));
  return pm_map_put(&d->numbers, name, PM_ITEM_COUNT(d->partitions, partition *) - 1, err);
}

/* Not as it is stored, which would round a value that no partition has to one that some has. */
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

static paimon_status find_partition(partition **out, lookup *l, const pm_value *values,
                                    paimon_error *err) {
  directory *d = l->directory;
  pm_buffer name = {0};
  pm_buffer_append(&name, "", 1); /* Never empty. */
  name_partition(&name, l->store->schema->partition_row, values);
  paimon_status status = pm_buffer_check(&name, err);
  if (status == PAIMON_OK && pm_map_get(&d->numbers, pm_buffer_slice(&name)) == PM_ABSENT) {
    status = add_partition(l, pm_buffer_slice(&name), err);
    l->spoilt = status != PAIMON_OK;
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

static paimon_status sequence_of(int64_t *out, lookup *l, const pm_hit *hit, paimon_error *err) {
  const paimon_vector *batch;
  PM_TRY(pm_hit_columns(&batch, hit, &l->directory->sequence, &l->search, err));
  *out = PM_VALUES(batch->children[0], int64_t)[hit->row];
  return PAIMON_OK;
}

/* Of two records of one key, leaves the newer in `kept`. */
static paimon_status keep_newer(pm_hit *kept, const pm_hit *other, lookup *l, paimon_error *err) {
  int64_t numbers[2];
  PM_TRY(l->directory->newest_wins ? PAIMON_OK : decline(err));
  PM_TRY(sequence_of(&numbers[0], l, kept, err));
  PM_TRY(sequence_of(&numbers[1], l, other, err));
  const pm_record_age a = {.sequence_number = numbers[0], .file = kept->file->live};
  const pm_record_age b = {.sequence_number = numbers[1], .file = other->file->live};
  *kept = pm_compare_age(&(pm_sequence_rule){0}, a, b) > 0 ? *kept : *other;
  return PAIMON_OK;
}

/* Merges the hits from `first` on, which are those of one bucket. */
static paimon_status merge(lookup *l, size_t first, paimon_error *err) {
  pm_hit *hits = l->search.hits + first;
  const size_t count = l->search.hit_count - first;
  if (count == 0 || hits[0].file == hits[count - 1].file) {
    return PAIMON_OK;
  }
  /* A reader may take such files one by one, and so in another order. */
  if (l->store->settings.deletion_vectors || l->store->settings.first_row) {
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
      PM_TRY(keep_newer(&hits[at - 1], &hit, l, err));
    } else {
      memmove(hits + at + 1, hits + at, (kept++ - at) * sizeof *hits);
      hits[at] = hit;
    }
  }
  l->search.hit_count = first + kept;
  return PAIMON_OK;
}

/* Declines if the file has a key twice. */
static paimon_status search_file(lookup *l, pm_sorted_file *file, paimon_error *err) {
  pm_search *search = &l->search;
  const size_t first = search->hit_count;
  PM_TRY(pm_sorted_file_search(file, search, err));
  for (size_t i = first + 1; i < search->hit_count && pm_is_flushed(file->live); i++) {
    PM_TRY(compare_keys(&search->hits[i - 1], &search->hits[i]) == 0 ? decline(err) : PAIMON_OK);
  }
  return PAIMON_OK;
}

static paimon_status search_bucket(lookup *l, pm_sorted_file *files, size_t count,
                                   const pm_bucket_filter *buckets, const pm_predicate *key_filter,
                                   paimon_error *err) {
  const size_t first = l->search.hit_count;
  size_t inside = 0;
  for (pm_sorted_file *file = files; file < files + count; file++) {
    const pm_entry *entry = file->live->entry;
    bool wanted;
    PM_TRY(pm_bucket_filter_test(&wanted, buckets, l->store, entry, err));
    if (!wanted) {
      continue;
    }
    inside++;
    PM_TRY(pm_file_may_match(&wanted, l->store, entry, key_filter, err));
    if (wanted) {
      PM_TRY(search_file(l, file, err));
    } else {
      pm_count_skipped_file(&l->counters, &entry->file);
    }
  }
  pm_count(&l->counters, PAIMON_BUCKETS_READ, inside > 0);
  pm_count(&l->counters, PAIMON_BUCKETS_SKIPPED, inside < count);
  return merge(l, first, err);
}

static paimon_status search_partition(lookup *l, const partition *part, paimon_error *err) {
  pm_bucket_filter buckets;
  const pm_predicate *key_filter = l->search.filter;
  PM_TRY(l->tests_more ? key_part(&key_filter, l, err) : PAIMON_OK);
  PM_TRY(pm_bucket_filter_init(&buckets, &l->arena, l->store, key_filter, err));
  for (size_t i = PAIMON_MANIFESTS_READ; i <= PAIMON_PARTITIONS_SKIPPED; i++) {
    l->counters.values[i] = part->planning.values[i];
  }
  pm_sorted_file *files = part->files;
  for (size_t b = 0; b < part->gathered.count; b++) {
    const size_t count = part->gathered.buckets[b].files.count;
    PM_TRY(search_bucket(l, files, count, &buckets, key_filter, err));
    files += count;
  }
  return PAIMON_OK;
}

/* ---- From records to rows ---- */

/* Asks for the projected and tested columns, and last for the kind. */
static paimon_status choose_columns(pm_read *read, lookup *l, const pm_projection *projection,
                                    paimon_error *err) {
  PM_TRY(pm_read_init(read, &l->arena, l->store, NULL, err));
  for (size_t i = 0; i < projection->type->field_count; i++) {
    if (projection->columns[i] != PAIMON_ROW_LOCATOR) {
      pm_read_add(read, projection->columns[i]);
    }
  }
  if (l->tests_more) {
    const size_t width = l->store->schema->row->field_count;
    bool *tested = PM_NEW(&l->arena, bool, width);
    PM_ALLOCATED(tested);
    pm_predicate_columns(l->search.filter, tested);
    for (size_t c = 0; c < width; c++) {
      if (tested[c]) {
        pm_read_add(read, c);
      }
    }
  }
  read->output_count = pm_read_add(read, PM_SLOT_KIND) + 1;
  return PAIMON_OK;
}

/* Drops the hits that retract, and gives the columns of the others' blocks. */
static paimon_status find_columns(const paimon_vector **blocks, lookup *l, const pm_read *read,
                                  paimon_error *err) {
  pm_hit *hits = l->search.hits;
  const size_t count = l->search.hit_count;
  size_t kept = 0;
  for (size_t i = 0, end = 0; i < count;) {
    while (end < count && hits[end].keys == hits[i].keys) {
      end++;
    }
    const paimon_vector *block;
    PM_TRY(pm_hits_fetch(&block, hits + i, end - i, read, &l->search, err));
    const int8_t *kinds = block->children[read->slot_count - 1]->values;
    for (; i < end; i++) {
      blocks[kept] = block;
      hits[kept] = hits[i];
      kept += !pm_kind_retracts(kinds[hits[i].row]);
    }
  }
  l->search.hit_count = kept;
  return PAIMON_OK;
}

/* The caller releases `*out` in any case, here and below. */
static paimon_status take_column(paimon_vector **out, const pm_search *search,
                                 const paimon_vector *const *blocks, size_t position,
                                 paimon_error *err) {
  const pm_hit *hits = search->hits;
  const size_t count = search->hit_count;
  bool adjacent = true;
  for (size_t i = 1; adjacent && i < count; i++) {
    adjacent = blocks[i] == blocks[0] && hits[i].row == hits[0].row + i;
  }
  if (adjacent) {
    PM_TRY(pm_vector_slice(out, blocks[0]->children[position], hits[0].row, count, err));
    __builtin_prefetch((*out)->values); /* So that the columns' cache misses overlap. */
    return PAIMON_OK;
  }
  PM_TRY(pm_vector_like(out, blocks[0]->children[position], count, err));
  for (size_t i = 0; i < count; i++) {
    PM_TRY(pm_vector_append_range(*out, blocks[i]->children[position], hits[i].row, 1, err));
  }
  return PAIMON_OK;
}

static paimon_status take_locators(paimon_vector **out, const pm_search *search,
                                   paimon_error *err) {
  PM_TRY(pm_vector_new(out, PAIMON_LAYOUT_INT64, 0, search->hit_count, err));
  for (const pm_hit *hit = search->hits; hit < search->hits + search->hit_count; hit++) {
    PM_VALUES(*out, int64_t)
    [(*out)->length++] =
        (hit->file->live->ordinal << PM_POSITION_BITS) + hit->block.start + (int64_t)hit->row;
  }
  return PAIMON_OK;
}

/* Drops the hits that fail the filter. */
static paimon_status test_hits(const paimon_vector **blocks, lookup *l, const pm_read *read,
                               paimon_error *err) {
  const size_t width = l->store->schema->row->field_count;
  pm_search *search = &l->search;
  bool *tested = PM_NEW(&l->arena, bool, width);
  PM_ALLOCATED(tested);
  pm_predicate_columns(search->filter, tested);
  uint32_t rows[PM_MOST_HITS + 8];
  paimon_vector *batch;
  paimon_status status;
  PM_TRY(pm_batch_new(&batch, width, search->hit_count, err));
  for (size_t c = 0; c < width; c++) {
    if (tested[c]) {
      PM_STEP(take_column(&batch->children[c], search, blocks, pm_read_position(read, c), err));
    }
  }
  PM_STEP(pm_predicate_select(rows, &search->hit_count, search->filter, batch->children,
                              batch->length, err));
  for (size_t i = 0; i < search->hit_count; i++) {
    search->hits[i] = search->hits[rows[i]];
    blocks[i] = blocks[rows[i]];
  }

done:
  pm_release(batch);
  return status;
}

static paimon_status make_rows(paimon_vector **out, lookup *l, paimon_error *err) {
  const pm_projection *projection = l->builder->projections[pm_builder_way(l->builder)];
  const pm_search *search = &l->search;
  const paimon_vector *blocks[PM_MOST_HITS];
  pm_read read;
  PM_TRY(choose_columns(&read, l, projection, err));
  PM_TRY(find_columns(blocks, l, &read, err));
  PM_TRY(l->tests_more && search->hit_count > 0 ? test_hits(blocks, l, &read, err) : PAIMON_OK);
  if (search->hit_count == 0) {
    return PAIMON_OK;
  }
  pm_count(&l->counters, PAIMON_ROWS_RETURNED, (int64_t)search->hit_count);
  PM_TRY(pm_batch_new(out, projection->type->field_count, search->hit_count, err));
  for (size_t i = 0; i < (*out)->child_count; i++) {
    const size_t column = projection->columns[i];
    paimon_vector **child = &(*out)->children[i];
    PM_TRY(column == PAIMON_ROW_LOCATOR
               ? take_locators(child, search, err)
               : take_column(child, search, blocks, pm_read_position(&read, column), err));
  }
  return PAIMON_OK;
}

/* ---- Whether to try ---- */

static bool is_plain_read(const paimon_read_builder *builder) {
  const paimon_table *table = builder->table;
  const pm_store *store = table->store;
  return table->view == PM_VIEW_ROWS && builder->filter != NULL && pm_has_plain_key(store) &&
         !store->branch.fs->remote && store->overlay == NULL && table->fallback == NULL &&
         builder->partitions == NULL && builder->order == NULL && builder->limit < 0 &&
         builder->buckets.size == 0 && builder->shard_count == 0 &&
         builder->projections[PM_BY_SCHEMA] == NULL;
}

/* Only a planned scan applies these options. */
static bool options_need_a_plan(const pm_store *store) {
  return pm_is_incremental(store) || pm_chooses_partitions(store) ||
         pm_opt_given(&store->options, PM_OPT_SCAN_BUCKET) != NULL ||
         !pm_opt_is_default(&store->options, PM_OPT_SCAN_PLAN_SORT_PARTITION);
}

static paimon_status look_up(paimon_vector **out, lookup *l, paimon_error *err) {
  const pm_schema *schema = l->store->schema;
  const pm_predicate *filter = l->search.filter;
  pm_value *values = PM_NEW(&l->arena, pm_value, schema->partition.count + schema->key.count);
  PM_ALLOCATED(values);
  pm_value *key = values + schema->partition.count;
  PM_TRY(pm_filter_check(filter, schema->row, err));
  l->search.key = key;
  l->search.given = fixed_values(key, filter, &schema->key);
  if (l->search.given == 0 ||
      fixed_values(values, filter, &schema->partition) < schema->partition.count) {
    return decline(err);
  }
  l->tests_more = filter->child_count > schema->partition.count + l->search.given;
  /* A table's first lookup may be its only one, and a reader decodes less for that. */
  l->directory = atomic_exchange(&((paimon_table *)l->builder->table)->directory, NULL);
  if (l->directory == NULL) {
    PM_ALLOCATED(l->directory = pm_object_new(sizeof *l->directory, directory_clear));
    return decline(err);
  }
  if (!l->directory->is_ready) {
    PM_TRY(pm_cache_limit(l->store->context->cache) > l->directory->failed_with ? PAIMON_OK
                                                                                : decline(err));
    l->spoilt = true;
    PM_TRY(options_need_a_plan(l->store) ? decline(err) : prepare(l->directory, l->store, err));
    l->spoilt = false;
  }
  l->search.keys = &l->directory->keys;
  partition *part;
  PM_TRY(pm_interrupt_check(&l->builder->interrupt, err));
  PM_TRY(find_partition(&part, l, values, err));
  PM_TRY(part->needs_a_reader ? decline(err) : search_partition(l, part, err));
  return l->search.hit_count > 0 ? make_rows(out, l, err) : PAIMON_OK;
}

/* Returns the directory to the table, or an empty one if it has grown too large. */
static void put_back(lookup *l) {
  directory *d = l->directory;
  const size_t limit = pm_cache_limit(l->store->context->cache);
  d->size += l->search.remembered;
  if (d->size + d->arena.size > limit / SHARE_OF_CACHE) {
    const size_t failed_with = d->numbers.count == 1 ? limit : 0;
    directory_clear(d);
    memset(&d->arena, 0, sizeof *d - offsetof(directory, arena));
    d->failed_with = failed_with;
  }
  l->directory = atomic_exchange(&((paimon_table *)l->builder->table)->directory, d);
}

paimon_status paimon_look_up(paimon_vector **out, bool *answered,
                             const paimon_read_builder *builder, paimon_error *err) {
  *out = NULL;
  *answered = false;
  if (!is_plain_read(builder)) {
    return PAIMON_OK;
  }
  pm_hit hits[PM_MOST_HITS];
  lookup l = {.builder = builder, .store = builder->table->store};
  l.search = (pm_search){.filter = builder->filter->root,
                         .interrupt = builder->interrupt,
                         .counters = &l.counters,
                         .hits = hits};
  const paimon_status status = look_up(out, &l, err);
  *answered = status == PAIMON_OK;
  for (size_t i = 0; i < PAIMON_COUNTER_COUNT; i++) {
    if (l.counters.values[i] != 0 && (*answered || i == PAIMON_BYTES_READ)) {
      pm_count(&builder->tally->counters, (paimon_counter)i, l.counters.values[i]);
    }
  }
  if (!*answered) {
    pm_release(*out);
    *out = NULL;
  }
  /* Running out of memory may have left one of its buffers failed. */
  if (l.directory != NULL && !l.spoilt && status != PAIMON_NO_MEMORY) {
    put_back(&l);
  }
  pm_release(l.directory);
  pm_held_release(&l.search.held);
  pm_arena_release(&l.arena);
  return status == PAIMON_INTERRUPTED || status == PAIMON_NO_MEMORY ? status : PAIMON_OK;
}
