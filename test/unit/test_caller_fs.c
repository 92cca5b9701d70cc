/* A caller's file system: here, a few files in memory. */
#include <setjmp.h>
#include <stdarg.h>

#include "paimonlite/paimon.h"

#include <cmocka.h>

#include "test/unit/writing.h"

typedef struct stored {
  const char *url; /* NULL once removed. */
  pm_buffer bytes;
  bool finished;
} stored;

static stored files[64];
static size_t made;
static int handles;
static int releases;
static bool failing_reads;
static bool losing_replies;

static stored *find(const char *url) {
  for (size_t i = 0; i < made; i++) {
    if (files[i].url != NULL && strcmp(files[i].url, url) == 0) {
      return &files[i];
    }
  }
  return NULL;
}

/* What follows "url/" in a file's own URL, or NULL. */
static const char *below(const stored *file, const char *url) {
  const size_t size = strlen(url);
  return file->url != NULL && strncmp(file->url, url, size) == 0 && file->url[size] == '/'
             ? file->url + size + 1
             : NULL;
}

static paimon_status mem_stat(paimon_path_info *info, void *self, const char *url,
                              paimon_error *e) {
  (void)self;
  (void)e;
  const stored *file = find(url);
  for (size_t i = 0; i < made; i++) {
    info->kind = below(&files[i], url) != NULL ? PAIMON_PATH_DIRECTORY : info->kind;
  }
  if (file != NULL) {
    info->kind = PAIMON_PATH_FILE;
    info->size = file->bytes.size;
  }
  return PAIMON_OK;
}

static paimon_status mem_open(void **file, paimon_path_info *info, void *self, const char *url,
                              paimon_error *e) {
  *file = find(url);
  handles += *file != NULL;
  return *file == NULL ? PAIMON_NOT_FOUND : mem_stat(info, self, url, e);
}

static paimon_status mem_read(void *file, void *to, uint64_t offset, size_t size, paimon_error *e) {
  memcpy(to, ((stored *)file)->bytes.data + offset, size);
  return failing_reads ? pm_fail(e, PAIMON_IO, "out of order") : PAIMON_OK;
}

static void mem_close(void *file) {
  (void)file;
  handles--;
}

static paimon_status mem_list(paimon_listing *listing, void *self, const char *url,
                              paimon_error *e) {
  (void)self;
  for (size_t i = made; i-- > 0;) {
    const char *rest = below(&files[i], url);
    if (rest != NULL) {
      const size_t size = strcspn(rest, "/");
      PM_TRY(paimon_listing_add(listing, pm_arena_copy(&arena, rest, size), rest[size] != 0, e));
    }
  }
  return PAIMON_OK;
}

static paimon_status mem_create(void **output, void *self, const char *url, paimon_error *e) {
  (void)self;
  (void)e;
  assert_true(made < PM_COUNT(files));
  files[made].url = pm_arena_text(&arena, url);
  *output = &files[made++];
  return PAIMON_OK;
}

static paimon_status mem_write(void *output, const void *data, size_t size, paimon_error *e) {
  pm_buffer_append(&((stored *)output)->bytes, data, size);
  return pm_buffer_check(&((stored *)output)->bytes, e);
}

static paimon_status mem_finish(void *output, paimon_error *e) {
  (void)e;
  ((stored *)output)->finished = true;
  return PAIMON_OK;
}

static void mem_close_output(void *output) {
  stored *file = output;
  file->url = file->finished ? file->url : NULL;
}

static paimon_status mem_remove(void *self, const char *url, paimon_error *e) {
  (void)self;
  (void)e;
  stored *file = find(url);
  if (file != NULL) {
    file->url = NULL;
  }
  return PAIMON_OK;
}

static paimon_status mem_replace(void *self, const char *url, const void *data, size_t size,
                                 paimon_error *e) {
  void *output;
  PM_TRY(mem_remove(self, url, e));
  PM_TRY(mem_create(&output, self, url, e));
  return mem_write(output, data, size, e);
}

static paimon_status mem_publish(void *self, const char *url, const void *data, size_t size,
                                 paimon_error *e) {
  PM_TRY(find(url) != NULL ? PAIMON_EXISTS : mem_replace(self, url, data, size, e));
  return losing_replies ? PAIMON_IO : PAIMON_OK;
}

static void mem_release(void *self) {
  ++*(int *)self;
}

static const paimon_fs memory = {.struct_size = sizeof memory,
                                 .self = &releases,
                                 .release = mem_release,
                                 .open = mem_open,
                                 .read = mem_read,
                                 .close = mem_close,
                                 .stat = mem_stat,
                                 .list = mem_list,
                                 .create = mem_create,
                                 .write = mem_write,
                                 .finish = mem_finish,
                                 .close_output = mem_close_output,
                                 .publish = mem_publish,
                                 .replace = mem_replace,
                                 .remove = mem_remove};

static void insert_one(void) {
  const job j = begin();
  paimon_vector *rows;
  OK(pm_vector_new(&rows, PAIMON_LAYOUT_ROW, 1, 1, &err));
  OK(pm_vector_new(&rows->children[0], PAIMON_LAYOUT_INT32, 0, 1, &err));
  PM_VALUES(rows->children[0], int32_t)[0] = 7;
  rows->length = rows->children[0]->length = 1;
  OK(paimon_write_batch(j.write, rows, NULL, PAIMON_ANY_BUCKET, &err));
  pm_release(rows);
  OK(finish(j));
}

static void a_table_lives_in_it(void **state) {
  (void)state;
  OK(paimon_context_set(context, "threads", "0", &err));
  OK(paimon_context_add_fs(context, "mem", &memory, &err));
  location = "mem://lake/t";
  OK(paimon_table_create(context, location, "x INT", NULL, 0, &err));
  insert_one();
  losing_replies = true;
  insert_one();
  paimon_table *table = open_suffix("");
  paimon_vector *rows = read_all(table, NULL);
  assert_int_equal(paimon_table_snapshot_id(table), 2);
  assert_int_equal(rows->length, 2);
  assert_int_equal(PM_VALUES(rows->children[0], int32_t)[1], 7);
  pm_release(rows);

  paimon_table *other;
  failing_reads = true;
  FAILS(paimon_table_open(&other, context, location, NULL, 0, &err), PAIMON_IO,
        "cannot read 'mem://lake/t/");
  assert_non_null(strstr(err.message, "out of order"));

  paimon_context_free(context);
  assert_int_equal(releases, 0);
  paimon_table_free(table);
  assert_int_equal(releases, 1);
  assert_int_equal(handles, 0);
  OK(paimon_context_new(&context, &err));
  while (made > 0) {
    pm_buffer_release(&files[--made].bytes);
    files[made].url = NULL;
  }
}

static void what_is_refused(void **state) {
  (void)state;
  paimon_fs fs = memory;
  FAILS(paimon_context_add_fs(context, "file", &fs, &err), PAIMON_INVALID, "scheme");
  fs.struct_size = offsetof(paimon_fs, list);
  FAILS(paimon_context_add_fs(context, "ro", &fs, &err), PAIMON_INVALID, "needs open");
  fs.struct_size = offsetof(paimon_fs, remove);
  FAILS(paimon_context_add_fs(context, "ro", &fs, &err), PAIMON_INVALID, "or none");
  fs.struct_size = offsetof(paimon_fs, create);
  OK(paimon_context_add_fs(context, "ro", &fs, &err));
  FAILS(paimon_context_add_fs(context, "ro", &fs, &err), PAIMON_EXISTS, "already");
  FAILS(paimon_table_create(context, "ro://lake/t", "x INT", NULL, 0, &err), PAIMON_UNSUPPORTED,
        "read-only");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_table_lives_in_it),
                                     cmocka_unit_test(what_is_refused)};
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
