/* Targets whose input is a data file, a manifest or an index file. */
#include <zlib.h>

#include "engine/format/registry.h"
#include "engine/meta/manifest/deletions.h"
#include "engine/meta/manifest/manifest.h"
#include "engine/scan/file_index.h"
#include "test/fuzz/fuzz.h"

enum { GROUPS = 3, COLUMNS = 24, WINDOWS = 3, WINDOW_ROWS = 40 };

static pm_file *file_of(pm_slice input) {
  pm_file *file;
  fuzz_require(pm_file_of_bytes(&file, "input", input, ERR) == PAIMON_OK, "there is memory");
  return file;
}

/* ---- Data files ---- */

static void prune(const pm_source *source, size_t group, size_t column, pm_arena *arena) {
  const pm_format *format = source->footer->format;
  const pm_predicate *predicate = fuzz_predicate(arena, source->columns, column, group + column);
  pm_ranges rows = {0};
  pm_buffer spans = {0};
  pm_ranges_add(&rows, source->footer->group_starts[group],
                source->footer->group_starts[group + 1]);
  if (format->locate_indexes != NULL) {
    format->locate_indexes(&spans, source, group, predicate);
  }
  if (format->prune != NULL && predicate != NULL) {
    format->prune(&rows, source, group, predicate, ERR);
  }
  if (format->locate != NULL && pm_ranges_count(&rows) > 0) {
    format->locate(&spans, source, group, column, &rows);
  }
  pm_buffer_release(&spans);
  pm_ranges_release(&rows);
}

/* Reads some windows with gaps between them, every other one with picks. */
static paimon_status read_windows(pm_group_reader *reader, const pm_source *source, size_t group) {
  static const uint32_t picks[] = {0, 2, 3, 9};
  const int64_t end = source->footer->group_starts[group + 1];
  pm_window window = {.start = source->footer->group_starts[group]};
  for (size_t w = 0; w < WINDOWS && window.start < end; w++) {
    window.count = (size_t)PM_MIN(end - window.start, (int64_t)WINDOW_ROWS);
    for (size_t c = 0; c < PM_MIN(source->columns->field_count, (size_t)COLUMNS); c++) {
      const bool picked = (w + c) % 2 == 1 && window.count > 9;
      window.picks = picked ? picks : NULL;
      window.pick_count = picked ? PM_COUNT(picks) : 0;
      paimon_vector *vector;
      PM_TRY(source->footer->format->read_column(&vector, reader, c, &window, ERR));
      fuzz_require(vector->length == (picked ? window.pick_count : window.count),
                   "a column has the rows that were asked for");
      fuzz_use(vector, source->columns->fields[c].type);
      pm_release(vector);
    }
    window.start += PM_MIN(end - window.start, (int64_t)(window.count + 17 * w));
  }
  return PAIMON_OK;
}

static void read_data_file(const pm_format *format, pm_slice input, pm_arena *arena) {
  pm_footer *footer = NULL;
  pm_source source = {.file = file_of(input)};
  if (pm_footer_load(&footer, source.file, format, NULL, ERR) == PAIMON_OK &&
      format->describe(&source.columns, arena, footer, ERR) == PAIMON_OK) {
    source.footer = footer;
    for (size_t g = 0; g < PM_MIN(footer->group_count, (size_t)GROUPS); g++) {
      for (size_t c = 0; c < PM_MIN(source.columns->field_count, (size_t)COLUMNS); c++) {
        prune(&source, g, c, arena);
      }
      pm_group_reader *reader = NULL;
      if (format->open_group(&reader, &source, g, ERR) == PAIMON_OK) {
        read_windows(reader, &source, g);
      }
      format->close_group(reader);
    }
  }
  pm_release(footer);
  pm_release(source.file);
}

void fuzz_parquet(pm_slice input, pm_arena *arena) {
  read_data_file(pm_format_named("parquet"), input, arena);
}

void fuzz_orc(pm_slice input, pm_arena *arena) {
  read_data_file(pm_format_named("orc"), input, arena);
}

void fuzz_avro(pm_slice input, pm_arena *arena) {
  read_data_file(pm_format_named("avro"), input, arena);
}

void fuzz_mosaic(pm_slice input, pm_arena *arena) {
  read_data_file(pm_format_named("mosaic"), input, arena);
}

static paimon_status some_partitions(bool *wanted, pm_slice partition, void *context,
                                     paimon_error *err) {
  (void)context;
  (void)err;
  *wanted = crc32_z(0, partition.data, partition.size) % 2 == 0;
  return PAIMON_OK;
}

void fuzz_manifest(pm_slice input, pm_arena *arena) {
  (void)arena;
  pm_file *file = file_of(input);
  for (pm_manifest_kind kind = PM_MANIFEST_LIST; kind <= PM_MANIFEST_INDEX; kind++) {
    pm_manifest *manifest;
    if (pm_manifest_decode(&manifest, file, kind, NULL, NULL, ERR) == PAIMON_OK) {
      pm_release(manifest);
    }
  }
  pm_manifest *sifted;
  if (pm_manifest_decode(&sifted, file, PM_MANIFEST_ENTRIES,
                         &(pm_partition_prefilter){some_partitions, NULL}, NULL,
                         ERR) == PAIMON_OK) {
    pm_release(sifted);
  }
  pm_release(file);
}

/* ---- Index files ---- */

/* The columns are those of the fixtures indexed_types_*. */
void fuzz_file_index(pm_slice input, pm_arena *arena) {
  const paimon_type *row =
      fuzz_type(arena,
                "ROW<id INT, tiny TINYINT, small SMALLINT, big BIGINT, day DATE, clock TIME(3), "
                "micros TIMESTAMP(6) WITH LOCAL TIME ZONE, nanos TIMESTAMP(9), absent INT, "
                "single FLOAT, real DOUBLE, text STRING, flag BOOLEAN>");
  pm_file *file = file_of(input);
  for (size_t i = 0; i < 3 * row->field_count; i++) {
    pm_ranges rows = {0};
    pm_ranges_add(&rows, 0, 1000);
    pm_file_index_narrow(&rows, file, row, fuzz_predicate(arena, row, i / 3, i), ERR);
    pm_ranges_release(&rows);
  }
  pm_release(file);
}

/* The input is a vector without its size and checksum. */
void fuzz_deletions(pm_slice input, pm_arena *arena) {
  uint8_t *framed = PM_NEW(arena, uint8_t, input.size + 8);
  const uint32_t frame[] = {__builtin_bswap32((uint32_t)input.size),
                            __builtin_bswap32((uint32_t)crc32_z(0, input.data, input.size))};
  memcpy(framed, &frame[0], 4);
  pm_copy(framed + 4, input.data, input.size);
  memcpy(framed + 4 + input.size, &frame[1], 4);
  pm_file *file = file_of((pm_slice){framed, input.size + 8});
  for (size_t wide = 0; wide < 2; wide++) {
    pm_deletions *loaded;
    pm_deletions *grown;
    if (pm_deletions_load(&loaded, file, 0, (int64_t)(input.size + 8 * wide), NULL, ERR) !=
        PAIMON_OK) {
      continue;
    }
    uint8_t mask[5000];
    for (int64_t start = 0; start < 200000; start += 62003) {
      pm_deletions_mask(loaded, mask, start, sizeof mask);
    }
    if (pm_deletions_add(&grown, loaded, (int64_t[]){3, 70000}, 2, ERR) == PAIMON_OK) {
      const int64_t added = pm_deletions_count(grown) - pm_deletions_count(loaded);
      fuzz_require(added >= 0 && added <= 2, "adding two rows loses none");
      pm_release(grown);
    }
    pm_release(loaded);
  }
  pm_release(file);
}
