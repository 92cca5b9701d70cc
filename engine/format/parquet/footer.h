/* Reads a Parquet file's footer: the schema, and where each column of each row group lies. */
#pragma once

#include "engine/format/format.h"
#include "engine/format/parquet/schema.h"

/* A range of the file, absent unless `offset` is positive. It may lie beyond the file's end. */
typedef struct pq_extent {
  int64_t offset;
  int64_t size;
} pq_extent;

/* One column of one row group. */
typedef struct pq_chunk {
  int64_t start; /* The offset of its first page. */
  /* The next three are only hints for prefetching, and are not checked. */
  int64_t size;
  int64_t dictionary_size;
  int64_t dictionary_pages; /* How many data pages use the dictionary; negative if unknown. */
  int64_t value_count;      /* It includes NULLs. */
  pq_extent offset_index;
  pq_extent column_index;
  int64_t bloom_filter;
  int64_t null_count; /* Negative if unknown. */
  pm_slice min;       /* PLAIN-encoded, like `max`. `data` is NULL if unknown. */
  pm_slice max;
  int32_t physical;
  int32_t compression;
  bool signed_bounds;   /* The bounds come from the deprecated fields, which use signed order. */
  bool only_dictionary; /* Every data page is known to use the dictionary. */
  bool encrypted;
  bool external;
} pq_chunk;

typedef struct pq_footer {
  pm_footer base;
  pm_arena arena;
  pm_buffer bytes;
  pq_schema schema;
  pm_buffer chunks; /* A pq_chunk for each leaf of each group, group by group. */
  pm_buffer starts; /* The int64_t array behind `base.group_starts`. */
  pm_slice created_by;
} pq_footer;

static inline bool pq_was_created_by(const pq_footer *footer, const char *prefix) {
  const pm_slice name = footer->created_by;
  return pm_slice_is((pm_slice){name.data, PM_MIN(name.size, strlen(prefix))}, prefix);
}

paimon_status pm_pq_read_footer(pm_footer **out, pm_file *file, pm_cache *cache, paimon_error *err);

static inline const pq_footer *pq_footer_of(const pm_source *source) {
  return (const pq_footer *)source->footer;
}
