#include "engine/format/parquet/write/options.h"

#include "engine/base/limits.h"

/* Reads a positive option, capped at `most`. Keeps `*out` if it is absent and has no default. */
static paimon_status read_limit(size_t *out, const pm_options *options, pm_option_id id,
                                size_t most, paimon_error *err) {
  int64_t value = (int64_t)*out;
  PM_TRY(pm_opt_number(&value, options, id, err));
  if (value < 1) {
    return pm_invalid(err, "option '%s' must be positive", pm_opt_key(id));
  }
  *out = PM_MIN((size_t)value, most);
  return PAIMON_OK;
}

paimon_status pm_pq_file_options(pq_group_limits *group, pq_writing *writing,
                                 const pm_options *options, paimon_error *err) {
  const size_t largest_page = PM_MAX_VALUES / 2;
  *group = (pq_group_limits){0};
  PM_TRY(read_limit(&group->bytes, options, PM_OPT_PARQUET_BLOCK_SIZE, SIZE_MAX, err));
  PM_TRY(read_limit(&group->bytes, options, PM_OPT_FILE_BLOCK_SIZE, SIZE_MAX, err));
  PM_TRY(read_limit(&group->rows, options, PM_OPT_PARQUET_BLOCK_ROW_COUNT_LIMIT, INT32_MAX, err));
  PM_TRY(read_limit(&writing->page_bytes, options, PM_OPT_PARQUET_PAGE_SIZE, largest_page, err));
  PM_TRY(read_limit(&writing->page_rows, options, PM_OPT_PARQUET_PAGE_ROW_COUNT_LIMIT, largest_page,
                    err));
  PM_TRY(read_limit(&writing->dictionary_bytes, options, PM_OPT_PARQUET_DICTIONARY_PAGE_SIZE,
                    largest_page, err));
  int64_t level;
  PM_TRY(pm_opt_number(&level, options, PM_OPT_FILE_COMPRESSION_ZSTD_LEVEL, err));
  PM_TRY(pm_opt_number(&level, options, PM_OPT_PARQUET_COMPRESSION_CODEC_ZSTD_LEVEL, err));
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

/* Reads a column's flag. A per-column option, spelled `family#path`, overrides the table's `id`. */
static paimon_status column_flag(bool *out, const pm_options *options, pm_option_id id,
                                 pm_option_id family, const pq_leaf_plan *leaf, paimon_error *err) {
  PM_TRY(pm_opt_flag(out, options, id, err));
  return pm_opt_member_flag(out, options, family, leaf->dotted_path, err);
}

paimon_status pm_pq_column_options(pq_chunk_settings *out, const pq_leaf_plan *leaf,
                                   const pm_target *target, paimon_error *err) {
  const pm_options *options = target->options;
  *out = (pq_chunk_settings){.leaf = leaf};
  PM_TRY(column_flag(&out->use_dictionary, options, PM_OPT_PARQUET_ENABLE_DICTIONARY,
                     PM_OPT_PARQUET_COLUMN_DICTIONARY, leaf, err));
  /* Version 1 pages cannot use a dictionary for these types. */
  out->use_dictionary &= leaf->node.physical != PQ_BOOLEAN && leaf->node.physical != PQ_FIXED_BYTES;
  bool bloom;
  PM_TRY(column_flag(&bloom, options, PM_OPT_PARQUET_BLOOM_FILTER_ENABLED,
                     PM_OPT_PARQUET_COLUMN_BLOOM_FILTER, leaf, err));
  if (bloom && leaf->node.physical != PQ_BOOLEAN && leaf->node.physical != PQ_INT96) {
    PM_TRY(read_limit(&out->bloom_limit, options, PM_OPT_PARQUET_BLOOM_FILTER_MAX_BYTES,
                      PM_MAX_METADATA_BYTES / 2, err));
  }
  const char *compression =
      pm_opt_member(options, PM_OPT_PARQUET_COLUMN_COMPRESSION, leaf->dotted_path).value;
  compression =
      compression != NULL ? compression : pm_opt_given(options, PM_OPT_PARQUET_COMPRESSION);
  return parse_compression(&out->compression,
                           compression != NULL ? compression : target->compression, err);
}
