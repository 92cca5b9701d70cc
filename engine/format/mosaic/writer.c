/* Writes a table's Mosaic data files, with the settings that the table's options give. */
#include "engine/format/mosaic/file_writer.h"

static paimon_status read_options(paimon_mosaic_options *out, pm_arena *arena,
                                  const pm_target *target, paimon_error *err) {
  if (!pm_same_word(pm_slice_of(target->compression), "zstd")) {
    return pm_unsupported(err, "Mosaic tables are compressed with zstd only, not '%s'",
                          target->compression);
  }
  *out = paimon_mosaic_default_options();
  int64_t buckets = out->bucket_count;
  int64_t level = out->zstd_level;
  int64_t group_bytes = (int64_t)out->row_group_bytes;
  pm_names names;
  PM_TRY(pm_opt_number(&buckets, target->options, PM_OPT_MOSAIC_NUM_BUCKETS, err));
  PM_TRY(pm_opt_number(&level, target->options, PM_OPT_FILE_COMPRESSION_ZSTD_LEVEL, err));
  PM_TRY(pm_opt_number(&group_bytes, target->options, PM_OPT_FILE_BLOCK_SIZE, err));
  PM_TRY(pm_names_split(&names, arena, pm_opt_given(target->options, PM_OPT_MOSAIC_STATS_COLUMNS),
                        err));
  if (buckets < 0 || buckets > INT32_MAX) {
    return pm_invalid(err, "'mosaic.num-buckets' is out of range");
  }
  out->bucket_count = (uint32_t)buckets;
  out->zstd_level = (int32_t)PM_MAX(PM_MIN(level, INT16_MAX), INT16_MIN);
  out->row_group_bytes = (uint64_t)group_bytes;
  out->statistics_columns = names.items;
  for (size_t i = 0; i < names.count; i++) {
    if (*names.items[i] != 0) {
      names.items[out->statistics_column_count++] = names.items[i];
    }
  }
  out->threads = 1; /* The table's writer decides what runs in parallel. */
  return PAIMON_OK;
}

static void free_writer(pm_file_writer *writer) {
  if (writer != NULL) {
    pm_mosaic_file_release((pm_mosaic_file_writer *)writer);
    free(writer);
  }
}

static paimon_status open_writer(pm_file_writer **out, const pm_target *target, paimon_error *err) {
  *out = NULL;
  pm_mosaic_file_writer *writer = calloc(1, sizeof *writer);
  PM_ALLOCATED(writer);
  paimon_mosaic_options options;
  paimon_status status = read_options(&options, &writer->schema.arena, target, err);
  if (status == PAIMON_OK) {
    status = pm_mosaic_file_start(writer, target->sink, target->columns, NULL, &options, err);
  }
  if (status == PAIMON_OK) {
    *out = (pm_file_writer *)writer;
  } else {
    free_writer((pm_file_writer *)writer);
  }
  return status;
}

static paimon_status write_batch(pm_file_writer *writer, const paimon_vector *batch,
                                 paimon_error *err) {
  return pm_mosaic_file_append((pm_mosaic_file_writer *)writer, batch, err);
}

static uint64_t estimate_size(const pm_file_writer *writer) {
  return pm_mosaic_file_size((const pm_mosaic_file_writer *)writer);
}

static paimon_status finish(pm_file_writer *writer, paimon_error *err) {
  return pm_mosaic_file_finish((pm_mosaic_file_writer *)writer, err);
}

const pm_format_writer pm_mosaic_writer = {
    .open = open_writer,
    .write = write_batch,
    .size = estimate_size,
    .finish = finish,
    .free = free_writer,
};
