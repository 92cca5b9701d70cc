/* Scratch tables, and writes to them through the public API. Include after cmocka. */
#ifndef PAIMON_TEST_UNIT_WRITING_H
#define PAIMON_TEST_UNIT_WRITING_H

#include <ftw.h>
#include <stdio.h>

#include "engine/read/table.h"
#include "paimonlite/paimon_write.h"
#include "test/unit/values.h"

static paimon_context *context;
static char folder[] = "/tmp/paimon-write-XXXXXX";
static const char *location;

static inline int remove_entry(const char *path, const struct stat *about, int kind,
                               struct FTW *walk) {
  (void)about;
  (void)kind;
  (void)walk;
  return remove(path);
}

static inline int set_up_writing(void **state) {
  (void)state;
  return mkdtemp(folder) == NULL || paimon_context_new(&context, &err) != PAIMON_OK;
}

static inline int tear_down_writing(void **state) {
  paimon_context_free(context);
  release_arena(state);
  return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* `options` are key=value, between commas. */
static inline void create(const char *definition, const char *options) {
  static int tables;
  pm_names pairs;
  OK(pm_names_split(&pairs, &arena, options, &err));
  paimon_option *items = PM_NEW(&arena, paimon_option, pairs.count);
  for (size_t i = 0; i < pairs.count; i++) {
    char *equals = strchr(pairs.items[i], '=');
    *equals = 0;
    items[i] = (paimon_option){pairs.items[i], equals + 1};
  }
  location = pm_arena_format(&arena, "%s/t%d", folder, tables++);
  OK(paimon_table_create(context, location, definition, items, pairs.count, &err));
}

static inline paimon_table *open_suffix(const char *suffix) {
  paimon_table *table;
  OK(paimon_table_open(&table, context, pm_arena_format(&arena, "%s%s", location, suffix), NULL, 0,
                       &err));
  return table;
}

static size_t files_seen;

static inline int count_entry(const char *path, const struct stat *about, int kind) {
  (void)path;
  (void)about;
  files_seen += kind == FTW_F;
  return 0;
}

static inline size_t file_count(void) {
  files_seen = 0;
  assert_int_equal(ftw(location, count_entry, 16), 0);
  return files_seen;
}

/* Every row, with its locator in one more column; NULL if there is none. */
static inline paimon_vector *read_all(const paimon_table *table, const paimon_predicate *filter) {
  const size_t width = paimon_type_field_count(paimon_table_type(table));
  size_t columns[64];
  for (size_t c = 0; c <= width; c++) {
    columns[c] = c < width ? c : PAIMON_ROW_LOCATOR;
  }
  paimon_read_builder *builder;
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  OK(paimon_read_builder_new(&builder, table, &err));
  OK(paimon_read_builder_set_projection(builder, columns, width + 1, &err));
  paimon_read_builder_set_filter(builder, filter);
  OK(paimon_scan_plan(&scan, builder, &err));
  const size_t count = paimon_scan_splits(scan, &splits);
  OK(paimon_reader_open(&reader, builder, splits, count, &err));
  paimon_vector *all = NULL;
  for (paimon_vector *batch;; paimon_vector_free(batch)) {
    OK(paimon_reader_next_batch(&batch, reader, &err));
    if (batch == NULL) {
      break;
    }
    if (all == NULL) {
      OK(pm_vector_like(&all, batch, 0, &err));
    }
    OK(pm_vector_append_range(all, batch, 0, batch->length, &err));
  }
  paimon_reader_free(reader);
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  return all;
}

static inline int64_t locator_of(const paimon_vector *rows, size_t row) {
  return PM_VALUES(rows->children[rows->child_count - 1], int64_t)[row];
}

/* A batch job on the table as it is now. */
typedef struct job {
  paimon_table *table;
  paimon_write_builder *builder;
  paimon_write *write;
} job;

static inline job begin(void) {
  job j = {.table = open_suffix("")};
  OK(paimon_write_builder_new_batch(&j.builder, j.table, &err));
  OK(paimon_write_new(&j.write, j.builder, &err));
  return j;
}

static inline void end(job j) {
  paimon_write_free(j.write);
  paimon_write_builder_free(j.builder);
  paimon_table_free(j.table);
}

/* Commits and ends the job. After a failure its files are gone. */
static inline paimon_status finish(job j) {
  paimon_commit_message *message;
  paimon_commit *commit;
  OK(paimon_write_prepare_commit(&message, j.write, &err));
  OK(paimon_commit_new(&commit, j.builder, &err));
  const paimon_status status = paimon_commit_commit(commit, 0, &message, 1, &err);
  if (paimon_commit_compaction_error(commit) != NULL) {
    fail_msg("%s", paimon_commit_compaction_error(commit)->message);
  }
  paimon_commit_abort(&message, 1);
  paimon_commit_message_free(message);
  paimon_commit_free(commit);
  end(j);
  return status;
}

#endif
