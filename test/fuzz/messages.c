/* Targets whose input comes from another process: serialized handles, and servers' replies. */
#include "engine/io/codec/crc32.h"
#include "engine/io/storage.h"
#include "engine/meta/context.h"
#include "test/fuzz/fuzz.h"

static pm_slice sealed(pm_slice bytes, pm_arena *arena) {
  const uint32_t checksum = pm_crc32(bytes);
  uint8_t *whole = PM_NEW(arena, uint8_t, bytes.size + sizeof checksum);
  pm_copy(whole, bytes.data, bytes.size);
  memcpy(whole + bytes.size, &checksum, sizeof checksum);
  return (pm_slice){whole, bytes.size + sizeof checksum};
}

static void read_table(paimon_table *table) {
  paimon_read_builder *builder = NULL;
  paimon_scan *scan;
  if (paimon_read_builder_new(&builder, table, ERR) == PAIMON_OK &&
      paimon_scan_plan(&scan, builder, ERR) == PAIMON_OK) {
    fuzz_read(builder, scan);
    paimon_scan_free(scan);
  }
  paimon_read_builder_free(builder);
  paimon_table_free(table);
}

/* A table or a builder, "||||", and a split or a commit message, each without its checksum. */
void fuzz_serialized(pm_slice input, pm_arena *arena) {
  const pm_slice first = sealed(fuzz_take(&input, "||||"), arena);
  const pm_slice second = sealed(input, arena);
  paimon_context *context = fuzz_context();
  paimon_table *table;
  paimon_read_builder *reading;
  paimon_write_builder *writing;
  paimon_scan *scan;
  paimon_commit_message *message;
  paimon_bytes again = {0};
  if (paimon_table_deserialize(&table, context, first.data, first.size, ERR) == PAIMON_OK) {
    read_table(table);
  }
  if (paimon_read_builder_deserialize(&reading, context, first.data, first.size, ERR) ==
      PAIMON_OK) {
    if (paimon_split_deserialize(&scan, reading, second.data, second.size, ERR) == PAIMON_OK) {
      fuzz_read(reading, scan);
      paimon_scan_free(scan);
    }
    paimon_read_builder_free(reading);
  }
  if (paimon_write_builder_deserialize(&writing, context, first.data, first.size, ERR) ==
      PAIMON_OK) {
    if (paimon_commit_message_deserialize(&message, writing, second.data, second.size, ERR) ==
        PAIMON_OK) {
      paimon_commit_message_serialize(&again, message, ERR);
      paimon_commit_message_free(message);
    }
    paimon_write_builder_free(writing);
  }
  paimon_bytes_free(&again);
  paimon_context_free(context);
}

/* Each operation gets the same replies. */
void fuzz_s3(pm_slice input, pm_arena *arena) {
  paimon_context *context = fuzz_context();
  const pm_fs *fs;
  const char *path;
  pm_listing listing;
  pm_path_info info;
  pm_buffer content = {0};
  bool flag;
  fuzz_require(pm_fs_resolve(&fs, &path, context->storage, "s3://bucket/t", ERR) == PAIMON_OK,
               "S3 is known");
  fuzz_set_replies(input);
  fs->list(&listing, fs, arena, path, ERR);
  fuzz_set_replies(input);
  fs->list_prefix(&listing, &flag, fs, arena, path, "s", ERR);
  fuzz_set_replies(input);
  fs->stat(&info, fs, path, ERR);
  fuzz_set_replies(input);
  pm_fs_read_all(&content, fs, path, ERR);
  fuzz_set_replies(input);
  fs->publish(&flag, fs, path, pm_slice_of("content"), ERR);
  fuzz_set_replies(input);
  fs->remove(fs, path, ERR);
  pm_buffer_release(&content);
  paimon_context_free(context);
}

/* The first reply is the configuration; each operation gets all the others. */
void fuzz_rest(pm_slice input, pm_arena *arena) {
  (void)arena;
  paimon_context *context = fuzz_context();
  paimon_catalog *catalog;
  paimon_names *names;
  paimon_table *table;
  fuzz_set_replies(fuzz_take(&input, "\n----\n"));
  if (paimon_catalog_open(&catalog, context, "http://localhost", ERR) == PAIMON_OK) {
    fuzz_set_replies(input);
    if (paimon_catalog_list_tables(&names, catalog, "db", ERR) == PAIMON_OK) {
      paimon_names_free(names);
    }
    fuzz_set_replies(input);
    if (paimon_catalog_get_table(&table, catalog, "db", "t", NULL, 0, ERR) == PAIMON_OK) {
      read_table(table);
    }
    paimon_catalog_free(catalog);
  }
  paimon_context_free(context);
}
