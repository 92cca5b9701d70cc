/* Reads the footer of an ORC file, which lists its types and its stripes. */
#pragma once

#include "engine/format/orc/spec.h"
#include "engine/format/orc/stream.h"

/* The type of one column. Columns are numbered depth first, and the root is 0. */
typedef struct pm_orc_type {
  pm_orc_kind kind;
  const char *name; /* Its field name if its parent is a struct, and otherwise empty. */
  int64_t id;       /* Paimon's field id, or -1. */
  uint64_t precision;
  uint64_t scale;
  const size_t *children;
  size_t child_count;
} pm_orc_type;

typedef struct pm_orc_stripe {
  pm_orc_extent streams;
  uint64_t index_size; /* The size of the indexes, which come first in `streams`. */
  pm_orc_extent footer;
} pm_orc_stripe;

/* A checked footer: every extent lies in the file, and the types form a tree under a struct. */
typedef struct pm_orc_footer {
  pm_footer base;
  pm_arena arena;
  pm_codec codec;
  size_t chunk_size;
  uint64_t writer;
  uint64_t writer_version;
  int64_t stride; /* The rows that one row index entry covers, or 0 without indexes. */
  pm_orc_type *types;
  size_t type_count;
  pm_orc_stripe *stripes;
  pm_orc_extent stripe_statistics;
} pm_orc_footer;

static inline const pm_orc_footer *pm_orc_footer_of(const pm_source *source) {
  return (const pm_orc_footer *)source->footer;
}

static inline pm_orc_input pm_orc_input_of(const pm_source *source) {
  const pm_orc_footer *footer = pm_orc_footer_of(source);
  return (pm_orc_input){.file = source->file,
                        .codec = footer->codec,
                        .chunk_size = footer->chunk_size,
                        .cache = source->cache,
                        .counters = source->counters};
}

paimon_status pm_orc_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                 paimon_error *err);
