/* A file index starts with a header that lists the kind, offset and size of each index of each
 * column. The indexes themselves are read in engine/scan/index/. */
#include "engine/scan/file_index.h"

#include "engine/base/limits.h"
#include "engine/scan/index/index.h"

enum { PREFIX_BYTES = 16 };

/* The kinds of index, in the order in which they are tried: the cheapest first. */
static const struct index_kind {
  const char *name;
  unsigned types;
  paimon_status (*search)(pm_index *index, const pm_leaf *keys, paimon_error *err);
} kinds[] = {
    {"bloom-filter", PM_BLOOM_INDEX_TYPES, pm_bloom_index_search},
    {"bitmap", PM_BITMAP_INDEX_TYPES, pm_bitmap_index_search},
    {"range-bitmap", PM_RANGE_INDEX_TYPES, pm_range_index_search},
    {"bsi", PM_BSI_INDEX_TYPES, pm_bsi_index_search},
};

typedef struct place {
  uint32_t start;
  uint32_t size; /* 0 if there is no such index. */
} place;

typedef struct container {
  pm_file *file;
  const paimon_type *columns;
  pm_buffer header; /* The header without its first PREFIX_BYTES. */
  int64_t row_end;  /* The end of the rows that the caller asks about. */
} container;

/* Finds where the index of each of `kinds` is for a column. */
static paimon_status find_places(place *places, const container *c, const char *column,
                                 paimon_error *err) {
  pm_buffer name = {0};
  pm_index_spell_name(&name, column);
  pm_input in = pm_input_of(pm_buffer_slice(&c->header));
  for (uint32_t columns = pm_input_be32(&in); columns > 0 && !in.failed; columns--) {
    const bool wanted =
        pm_slice_equal(pm_input_bytes(&in, pm_input_be16(&in)), pm_buffer_slice(&name));
    for (uint32_t indexes = pm_input_be32(&in); indexes > 0 && !in.failed; indexes--) {
      const pm_slice kind = pm_input_bytes(&in, pm_input_be16(&in));
      const uint32_t start = pm_input_be32(&in);
      const uint32_t size = pm_input_be32(&in);
      for (size_t i = 0; wanted && start != UINT32_MAX && i < PM_COUNT(kinds); i++) {
        places[i] = pm_slice_is(kind, kinds[i].name) ? (place){start, size} : places[i];
      }
    }
  }
  const paimon_status status = pm_buffer_check(&name, err);
  pm_buffer_release(&name);
  PM_TRY(status);
  return in.failed ? pm_corrupt(err, "the header of the file index is cut short") : PAIMON_OK;
}

/* Turns a condition on a column into one on the keys of its index; NULL if every key passes. An
 * index key has at most 64 bits: timestamps are cut to microseconds, and a decimal that needs more
 * bits cannot be indexed. */
static paimon_status keys_of(const pm_leaf **out, pm_arena *arena, const pm_leaf *leaf,
                             const paimon_type *type, paimon_error *err) {
  const bool timestamp = pm_type_is_timestamp(type);
  const bool wide = leaf->layout == PAIMON_LAYOUT_INT128;
  if (leaf->test != NULL) {
    /* An index's keys may differ from the column's values, so only the intervals are used. */
    pm_leaf *untested = pm_arena_copy(arena, leaf, sizeof *leaf);
    PM_ALLOCATED(untested);
    untested->test = NULL;
    leaf = untested;
  }
  *out = leaf;
  if (timestamp || wide) {
    pm_interval *intervals = PM_NEW(arena, pm_interval, leaf->interval_count + 1);
    PM_ALLOCATED(intervals);
    pm_leaf keys = *leaf;
    keys.layout = PAIMON_LAYOUT_INT64;
    keys.intervals = intervals;
    const int64_t divisor = timestamp && wide ? 1000 : 1;
    for (size_t i = 0; i < leaf->interval_count; i++) {
      intervals[i].low.integer = pm_floor_divide(leaf->intervals[i].low.integer, divisor);
      intervals[i].high.integer = pm_floor_divide(leaf->intervals[i].high.integer, divisor);
    }
    /* A time in the last second of 1969 reads back from ORC one second later, but the index has the
     * original. So a search of the first second of 1970 covers the second before it too. */
    const int64_t second = timestamp ? 1000000000 / pm_type_unit_nanos(type) : 0;
    if (timestamp &&
        pm_index_may_hold(leaf, (pm_value){.integer = 1}, (pm_value){.integer = second - 1})) {
      intervals[keys.interval_count++] =
          (pm_interval){.low = {.integer = 1 - second / divisor}, .high = {.integer = -1}};
    }
    const pm_predicate *made;
    PM_TRY(pm_predicate_leaf(&made, arena, &keys, err));
    *out = &made->leaf;
  }
  *out = (*out)->null && pm_leaf_has_all_values(*out) ? NULL : *out;
  return PAIMON_OK;
}

typedef struct collector {
  pm_ranges *out;
  pm_range run;
  int64_t end;
} collector;

static bool collect_row(uint32_t row, void *context) {
  collector *rows = context;
  if (row >= rows->end) {
    return false;
  }
  if (row != rows->run.end) {
    pm_ranges_add(rows->out, rows->run.start, rows->run.end);
    rows->run.start = row;
  }
  rows->run.end = (int64_t)row + 1;
  return true;
}

/* Searches one index. If it was usable, sets `*answered` and adds the possible rows to `out`. */
static paimon_status search_index(pm_ranges *out, bool *answered, const container *c,
                                  const struct index_kind *kind, place where, const pm_leaf *keys,
                                  paimon_error *err) {
  if ((uint64_t)where.start + where.size > c->file->size) {
    return pm_corrupt(err, "it lies beyond the end");
  }
  pm_index index = {.file = c->file, .start = where.start, .size = where.size};
  PM_ALLOCATED(index.rows = roaring_bitmap_create());
  const paimon_status status =
      where.size > PM_MAX_METADATA_BYTES ? PAIMON_OK : kind->search(&index, keys, err);
  *answered = status == PAIMON_OK && index.known_rows > 0;
  if (*answered) {
    collector rows = {.out = out, .end = PM_MIN(index.known_rows, c->row_end)};
    roaring_iterate(index.rows, collect_row, &rows);
    pm_ranges_add(out, rows.run.start, rows.run.end);
    pm_ranges_add(out, index.known_rows, c->row_end);
  }
  pm_bitmap_free(index.rows);
  pm_arena_release(&index.arena);
  return status;
}

static paimon_status leaf_rows(pm_ranges *out, const pm_leaf *leaf, void *context,
                               paimon_error *err) {
  const container *c = context;
  const pm_field *column = &c->columns->fields[leaf->column];
  place places[PM_COUNT(kinds)] = {0};
  pm_arena arena = {0};
  const pm_leaf *keys = NULL;
  bool answered = false;
  paimon_status status;
  PM_STEP(find_places(places, c, column->name, err));
  if (leaf->layout == column->type->layout) {
    PM_STEP(keys_of(&keys, &arena, leaf, column->type, err));
  }
  for (size_t i = 0; keys != NULL && !answered && i < PM_COUNT(kinds); i++) {
    /* ORC drops the trailing spaces of a CHAR, so the indexed value may not be the one that is
     * read. */
    if (places[i].size > 0 && column->type->kind != PAIMON_CHAR &&
        (kinds[i].types >> column->type->kind & 1)) {
      PM_STEP(pm_within(search_index(out, &answered, c, &kinds[i], places[i], keys, err), err,
                        "%s index of column '%s'", kinds[i].name, column->name));
    }
  }
  if (!answered) {
    pm_ranges_add(out, 0, c->row_end);
  }
done:
  pm_arena_release(&arena);
  return status;
}

paimon_status pm_file_index_narrow(pm_ranges *rows, pm_file *index, const paimon_type *columns,
                                   const pm_predicate *predicate, paimon_error *err) {
  const size_t range_count = pm_ranges_count(rows);
  if (predicate == NULL || range_count == 0) {
    return PAIMON_OK;
  }
  uint8_t prefix[PREFIX_BYTES];
  PM_TRY(pm_file_read(index, prefix, 0, sizeof prefix, err));
  if (pm_load_be64(prefix) != PM_FILE_INDEX_MAGIC) {
    return pm_corrupt(err, "not a file index");
  }
  if (pm_load_be32(prefix + 8) != PM_FILE_INDEX_VERSION) {
    return PAIMON_OK;
  }
  const size_t header_size = pm_load_be32(prefix + 12);
  if (header_size < sizeof prefix || header_size > PM_MAX_METADATA_BYTES) {
    return pm_corrupt(err, "the file index cannot have a header of %zu bytes", header_size);
  }
  container c = {index, columns, .row_end = pm_ranges_at(rows, range_count - 1).end};
  paimon_status status =
      pm_file_read_buffer(&c.header, index, sizeof prefix, header_size - sizeof prefix, err);
  if (status == PAIMON_OK) {
    status = pm_predicate_narrow(rows, predicate, leaf_rows, &c, err);
  }
  pm_buffer_release(&c.header);
  return status;
}
