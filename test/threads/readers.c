/* Readers of the C API that share a table, and so its cache. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paimonlite/paimon.h"
#include "paimonlite/sys/planner.h"
#include "test/threads/stress.h"

/* ---- Local files that pass for remote ones, so that the engine fetches them on threads ---- */

#define FAR "far://"

static paimon_status far_stat(paimon_path_info *info, void *self, const char *url,
                              paimon_error *err) {
  (void)self, (void)err;
  struct stat about;
  if (stat(url + strlen(FAR), &about) == 0) {
    info->kind = S_ISDIR(about.st_mode) ? PAIMON_PATH_DIRECTORY : PAIMON_PATH_FILE;
    info->size = (uint64_t)about.st_size;
    info->version = about.st_ino;
  }
  return PAIMON_OK;
}

static paimon_status far_open(void **file, paimon_path_info *info, void *self, const char *url,
                              paimon_error *err) {
  *file = fopen(url + strlen(FAR), "re");
  return *file == NULL ? PAIMON_NOT_FOUND : far_stat(info, self, url, err);
}

static paimon_status far_read(void *file, void *to, uint64_t offset, size_t size,
                              paimon_error *err) {
  (void)err;
  usleep(200);
  return pread(fileno(file), to, size, (off_t)offset) == (ssize_t)size ? PAIMON_OK : PAIMON_IO;
}

static void far_close(void *file) {
  (void)fclose(file);
}

static paimon_status far_list(paimon_listing *listing, void *self, const char *url,
                              paimon_error *err) {
  (void)self;
  DIR *folder = opendir(url + strlen(FAR));
  if (folder == NULL) {
    return PAIMON_OK;
  }
  paimon_status status = PAIMON_OK;
  for (const struct dirent *entry; status == PAIMON_OK && (entry = readdir(folder)) != NULL;) {
    if (entry->d_name[0] != '.') {
      status = paimon_listing_add(listing, entry->d_name, entry->d_type == DT_DIR, err);
    }
  }
  closedir(folder);
  return status;
}

static const paimon_fs far = {.struct_size = sizeof far,
                              .flags = PAIMON_FS_REMOTE,
                              .open = far_open,
                              .read = far_read,
                              .close = far_close,
                              .stat = far_stat,
                              .list = far_list};

/* ---- Reading ---- */

#define MUST(call) require((call) == PAIMON_OK, err.message)

/* For the rows whose id compares so with `bound`. */
static paimon_read_builder *filtered(const paimon_table *table, paimon_operator op, int bound) {
  paimon_error err = {0};
  paimon_predicate *filter;
  paimon_read_builder *builder;
  MUST(paimon_predicate_new(&filter, table, 0, op, &(paimon_literal){.integer = bound}, 1, &err));
  MUST(paimon_read_builder_new(&builder, table, &err));
  paimon_read_builder_set_filter(builder, filter);
  paimon_predicate_free(filter);
  return builder;
}

/* Leaves the reader once it has `most` rows. */
static int64_t count_rows(const paimon_table *table, paimon_operator op, int bound, int64_t most) {
  paimon_error err = {0};
  paimon_read_builder *builder = filtered(table, op, bound);
  paimon_scan *scan;
  paimon_reader *reader;
  const paimon_split *const *splits;
  paimon_read_builder_set_limit(builder, INT32_MAX); /* Makes the filter exact. */
  MUST(paimon_scan_plan(&scan, builder, &err));
  const size_t count = paimon_scan_splits(scan, &splits);
  MUST(paimon_reader_open(&reader, builder, splits, count, &err));
  int64_t rows = 0;
  for (struct ArrowArray batch; rows < most; batch.release(&batch)) {
    MUST(paimon_reader_next(&batch, reader, &err));
    if (batch.release == NULL) {
      break;
    }
    rows += batch.length;
  }
  paimon_reader_free(reader);
  paimon_scan_free(scan);
  paimon_read_builder_free(builder);
  return rows;
}

static int64_t look_up(const paimon_table *table, int id) {
  paimon_error err = {0};
  paimon_read_builder *builder = filtered(table, PAIMON_EQUAL, id);
  paimon_vector *batch;
  bool answered;
  MUST(paimon_look_up(&batch, &answered, builder, &err));
  const int64_t rows = batch == NULL ? 0 : (int64_t)paimon_vector_view(batch).length;
  paimon_vector_free(batch);
  paimon_read_builder_free(builder);
  return answered ? rows : count_rows(table, PAIMON_EQUAL, id, INT64_MAX);
}

static void read_shared(int number, void *table) {
  require(count_rows(table, PAIMON_LESS_OR_EQUAL, ROWS, INT64_MAX) == ROWS, "a scan is whole");
  require(count_rows(table, PAIMON_GREATER, 0, ROWS) >= ROWS, "a scan is left");
  for (int id = 1 + number; id <= ROWS; id += ROWS / 10) {
    require(look_up(table, id) == 1, "a lookup finds its row");
  }
}

void stress_readers(const char *path, bool remote) {
  paimon_error err = {0};
  paimon_context *context;
  paimon_table *table;
  char location[PATH_MAX];
  (void)snprintf(location, sizeof location, "%s%s", remote ? FAR : "", path);
  MUST(paimon_context_new(&context, &err));
  MUST(paimon_context_set(context, "threads", "3", &err));
  MUST(paimon_context_set(context, "cache", "2 mb", &err)); /* So that it evicts. */
  MUST(paimon_context_add_fs(context, "far", &far, &err));
  MUST(paimon_table_open(&table, context, location, NULL, 0, &err));
  run_together(read_shared, table);
  paimon_table_free(table);
  paimon_context_free(context);
}
