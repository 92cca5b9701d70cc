#include "engine/format/parquet/write_options.h"

#include "engine/base/limits.h"

/* Leaves `*out` alone if the option is absent. */
static paimon_status read_limit(size_t *out, const pm_options *options, const char *key,
                                size_t most, paimon_error *err) {
  int64_t value = (int64_t)*out;
  PM_TRY(pm_option_bytes(&value, options, key, err));
  if (value < 1) {
    return pm_invalid(err, "option '%s' must be positive", key);
  }
  *out = PM_MIN((size_t)value, most);
  return PAIMON_OK;
}

paimon_status pm_pq_file_options(pq_group_limits *group, pq_writing *writing,
                                 const pm_options *options, paimon_error *err) {
  const size_t largest_page = PM_MAX_VALUES / 2;
  *group = (pq_group_limits){.bytes = (size_t)128 << 20, .rows = INT32_MAX};
  writing->page_bytes = writing->dictionary_bytes = (size_t)1 << 20;
  writing->page_rows = 20000;
  PM_TRY(read_limit(&group->bytes, options, "parquet.block.size", SIZE_MAX, err));
  PM_TRY(read_limit(&group->bytes, options, "file.block-size", SIZE_MAX, err));
  PM_TRY(read_limit(&group->rows, options, "parquet.block.row.count.limit", INT32_MAX, err));
  PM_TRY(read_limit(&writing->page_bytes, options, "parquet.page.size", largest_page, err));
  PM_TRY(
      read_limit(&writing->page_rows, options, "parquet.page.row.count.limit", largest_page, err));
  PM_TRY(read_limit(&writing->dictionary_bytes, options, "parquet.dictionary.page.size",
                    largest_page, err));
  int64_t level = 1;
  PM_TRY(pm_option_integer(&level, options, "file.compression.zstd-level", err));
  PM_TRY(pm_option_integer(&level, options, "parquet.compression.codec.zstd.level", err));
  writing->zstd_level = (int)PM_MAX(PM_MIN(level, (int64_t)INT16_MAX), (int64_t)INT16_MIN);
  return PAIMON_OK;
}

static paimon_status parse_compression(pq_compression *out, const char *name, paimon_error *err) {
  static const struct {
    const char *name;
    pq_compression compression;
  } known[] = {{"zstd", PQ_ZSTD},      {"none", PQ_UNCOMPRESSED}, {"uncompressed", PQ_UNCOMPRESSED},
               {"snappy", PQ_SNAPPY},  {"gzip", PQ_GZIP},         {"lz4", PQ_LZ4},
               {"lz4_raw", PQ_LZ4_RAW}};
  for (size_t i = 0; i < PM_COUNT(known); i++) {
    if (pm_same_word(pm_slice_of(name), known[i].name)) {
      *out = known[i].compression;
      return PAIMON_OK;
    }
  }
  return pm_unsupported(err, "writing Parquet with compression '%s' is not supported", name);
}

/* The name under which `key` is set for this column, or else `key` itself. */
static const char *column_key(const pm_options *options, const char *key,
                              const pq_leaf_plan *leaf) {
  const size_t size = strlen(key);
  for (size_t i = 0; options != NULL && i < options->count; i++) {
    const char *name = options->items[i].key;
    if (strncmp(name, key, size) == 0 && name[size] == '#' &&
        strcmp(name + size + 1, leaf->dotted_path) == 0) {
      return name;
    }
  }
  return key;
}

paimon_status pm_pq_column_options(pq_chunk_settings *out, const pq_leaf_plan *leaf,
                                   const pm_target *target, paimon_error *err) {
  const pm_options *options = target->options;
  *out = (pq_chunk_settings){.leaf = leaf, .use_dictionary = true};
  PM_TRY(pm_option_flag(&out->use_dictionary, options,
                        column_key(options, "parquet.enable.dictionary", leaf), err));
  /* Version 1 pages have no dictionaries for these. */
  out->use_dictionary &= leaf->node.physical != PQ_BOOLEAN && leaf->node.physical != PQ_FIXED_BYTES;
  bool bloom = false;
  PM_TRY(pm_option_flag(&bloom, options, column_key(options, "parquet.bloom.filter.enabled", leaf),
                        err));
  if (bloom && leaf->node.physical != PQ_BOOLEAN && leaf->node.physical != PQ_INT96) {
    out->bloom_limit = (size_t)1 << 20;
    PM_TRY(read_limit(&out->bloom_limit, options, "parquet.bloom.filter.max.bytes",
                      PM_MAX_METADATA_BYTES / 2, err));
  }
  const char *compression = pm_option(options, column_key(options, "parquet.compression", leaf));
  return parse_compression(&out->compression,
                           compression != NULL ? compression : target->compression, err);
}
