/* Jobs whose writes and commit share nothing but bytes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka needs those first. */
#include <cmocka.h>
#include <unistd.h>

#include "engine/io/codec/crc32.h"
#include "engine/write/write_builder.h"
#include "paimonlite/paimon_upkeep.h"
#include "paimonlite/sys/rows.h"
#include "test/unit/written_rows.h"

enum { MOST_WRITERS = 5 };

static pm_slice held(paimon_bytes *bytes) {
  const pm_slice copy = {pm_arena_copy(&arena, bytes->data, bytes->size), bytes->size};
  paimon_bytes_free(bytes);
  return copy;
}

/* Ends the job. */
static pm_slice plan_of(job j) {
  paimon_bytes bytes;
  OK(paimon_write_builder_serialize(&bytes, j.builder, &err));
  end(j);
  return held(&bytes);
}

static paimon_write_builder *builder_of(pm_slice plan) {
  paimon_context *other;
  paimon_write_builder *builder;
  OK(paimon_context_new(&other, &err));
  OK(paimon_write_builder_deserialize(&builder, other, plan.data, plan.size, &err));
  paimon_context_free(other);
  return builder;
}

static paimon_commit_message *prepared(job j) {
  paimon_commit_message *message;
  OK(paimon_write_prepare_commit(&message, j.write, &err));
  end(j);
  return message;
}

/* Frees the message. */
static pm_slice bytes_of(paimon_commit_message *message) {
  paimon_bytes bytes;
  OK(paimon_commit_message_serialize(&bytes, message, &err));
  paimon_commit_message_free(message);
  return held(&bytes);
}

static pm_slice message_with(const char *rows) {
  return bytes_of(prepared(begin_with(rows)));
}

/* What a driver does with the tasks' messages: commits them, or else aborts them. */
static paimon_status conclude(pm_slice plan, const pm_slice *bytes, size_t count, bool commits) {
  paimon_write_builder *builder = builder_of(plan);
  paimon_commit_message *messages[MOST_WRITERS] = {0};
  paimon_commit *commit;
  paimon_status status = PAIMON_OK;
  OK(paimon_commit_new(&commit, builder, &err));
  for (size_t i = 0; status == PAIMON_OK && i < count; i++) {
    status = paimon_commit_message_deserialize(&messages[i], builder, bytes[i].data, bytes[i].size,
                                               &err);
  }
  if (status == PAIMON_OK && commits) {
    status = paimon_commit_commit(commit, 0, messages, count, &err);
  } else {
    paimon_commit_abort(messages, count);
  }
  for (size_t i = 0; i < count; i++) {
    paimon_commit_message_free(messages[i]);
  }
  paimon_commit_free(commit);
  paimon_write_builder_free(builder);
  return status;
}

static void select_writers(int32_t *writers, pm_slice plan, const paimon_vector *batch,
                           int32_t count) {
  paimon_write_builder *builder = builder_of(plan);
  paimon_write_selector *selector;
  struct ArrowSchema schema;
  struct ArrowArray array;
  OK(paimon_type_export(&schema, paimon_table_type(builder->table), &err));
  OK(paimon_vector_export(&array, batch, paimon_table_type(builder->table), &err));
  OK(paimon_write_selector_new_stateless(&selector, builder, count, &err));
  OK(paimon_write_selector_select(writers, NULL, selector, &array, &schema, &err));
  paimon_write_selector_free(selector);
  array.release(&array);
  schema.release(&schema);
  paimon_write_builder_free(builder);
}

/* Writes the keys 0 to `keys` - 1 through `count` shares: with `note`, and in two partitions if the
 * table has a column for that. Then the table must hold just those rows. */
static void write_apart(int keys, int note, int32_t count) {
  const job j = begin();
  pm_buffer text = {0};
  for (int id = 0; id < keys; id++) {
    pm_buffer_format(&text, "%c[%d,'%d',%d]", id == 0 ? '[' : ',', id, note, id % 2);
  }
  pm_buffer_byte(&text, ']');
  paimon_vector *batch = batch_of(j.table, kept(&text));
  const pm_slice plan = plan_of(j);
  int32_t *writers = PM_NEW(&arena, int32_t, batch->length);
  pm_slice messages[MOST_WRITERS];
  select_writers(writers, plan, batch, count);
  for (int32_t w = 0; w < count; w++) {
    job task = {.builder = builder_of(plan)};
    size_t taken = 0;
    OK(paimon_write_new_share(&task.write, task.builder, w, count, &err));
    for (size_t i = 0; i < batch->length; i++) {
      const paimon_status status =
          paimon_write_row(task.write, (const paimon_vector *const *)batch->children, i, &err);
      assert_int_equal(status, writers[i] == w ? PAIMON_OK : PAIMON_INVALID);
      taken += status == PAIMON_OK;
    }
    assert_true(taken > 0 || count > 3);
    messages[w] = bytes_of(prepared(task));
  }
  OK(conclude(plan, messages, (size_t)count, true));
  paimon_table *table = open_suffix("");
  paimon_vector *rows = read_all(table, NULL);
  assert_int_equal(rows->length, keys);
  for (size_t i = 0; i < rows->length; i++) {
    assert_int_equal(pm_vector_compare(rows->children[1], i, batch->children[1], 0), 0);
  }
  pm_release(rows);
  paimon_table_free(table);
  pm_release(batch);
}

static void shares_keep_each_key_once_however_many_they_are(void **state) {
  static const char *const modes[] = {
      "bucket=3", "bucket=-1", "dynamic-bucket.target-row-num=7",
      "dynamic-bucket.target-row-num=3, dynamic-bucket.max-buckets=4"};
  static const int32_t counts[] = {1, 3, 5, 2};
  (void)state;
  for (size_t m = 0; m < PM_COUNT(modes); m++) {
    create("id INT, note STRING, part INT, PRIMARY KEY (id, part), PARTITIONED BY (part)",
           modes[m]);
    for (int round = 0; round < (int)PM_COUNT(counts); round++) {
      write_apart(50 * (round + 1), round, counts[round]);
    }
  }
  expect_in(open_suffix("$buckets"), "bucket", "0 0 1 1 2 2 3 3");
}

static const char java_table[] = "test/fixtures/bucket_dynamic/table";

static int copy_entry(const char *path, const struct stat *about, int kind) {
  (void)about;
  if (kind == FTW_F) {
    pm_buffer bytes = {0};
    OK(pm_fs_read_all(&bytes, &pm_local_fs, path, &err));
    OK(pm_fs_write_all(&pm_local_fs,
                       pm_arena_format(&arena, "%s%s", location, path + strlen(java_table)),
                       pm_buffer_slice(&bytes), &err));
    pm_buffer_release(&bytes);
  }
  return 0;
}

static void shares_find_the_keys_that_java_has_placed(void **state) {
  (void)state;
  location = pm_arena_format(&arena, "%s/java", folder);
  assert_int_equal(ftw(java_table, copy_entry, 16), 0);
  write_apart(100, 1, 3);
}

static void hashes_that_were_too_many_to_list_are_read(void **state) {
  (void)state;
  create(keyed, "write-buffer-size=16kb, write-only=true");
  write_apart(1200, 1, 1);
  write_apart(1500, 2, 2);
}

static void messages_that_clash_are_refused(void **state) {
  static const char *const tables[][2] = {{keyed, "bucket=1"},
                                          {keyed, "bucket=-1"},
                                          {"id INT, note STRING", "bucket=1, bucket-key=id"}};
  (void)state;
  for (size_t t = 0; t < PM_COUNT(tables); t++) {
    create(tables[t][0], tables[t][1]);
    const pm_slice plan = plan_of(begin());
    const pm_slice messages[] = {message_with("[[1,'a'],[3,'a']]"), message_with("[[3,'b']]")};
    FAILS(conclude(plan, messages, 2, true), PAIMON_INVALID, "order is undefined");
    FAILS(conclude(plan, (pm_slice[]){messages[0], messages[0]}, 2, true), PAIMON_INVALID, "twice");
    OK(conclude(plan, messages, 2, false));
    assert_int_equal(file_count(), 1);
    FAILS(conclude(plan, messages, 1, true), PAIMON_NOT_FOUND, "data-");
  }

  create(keyed, "dynamic-bucket.target-row-num=1");
  const pm_slice messages[] = {message_with("[[1,'a'],[2,'a']]"),
                               message_with("[[3,'b'],[4,'b'],[1,'b']]")};
  FAILS(conclude(plan_of(begin()), messages, 2, true), PAIMON_CONFLICT, "assigned to bucket");
}

static void a_file_index_travels_with_its_data_file(void **state) {
  (void)state;
  create("id INT, note STRING", "file-index.bloom-filter.columns=note");
  const pm_slice plan = plan_of(begin());
  const size_t files = file_count();
  const pm_slice aborted = message_with("[[1,'a']]");
  assert_int_equal(file_count(), files + 2);
  OK(conclude(plan, &aborted, 1, false));
  assert_int_equal(file_count(), files);
  const pm_slice committed = message_with("[[2,'b']]");
  OK(conclude(plan, &committed, 1, true));
  expect("2,'b'");
}

static void published_files_are_neither_removed_nor_added_again(void **state) {
  (void)state;
  create("id INT, note STRING", "write-only=true");
  const pm_slice plan = plan_of(begin());
  paimon_commit_message *original = prepared(begin_with("[[1,'a']]"));
  const pm_slice messages[] = {bytes_of(pm_retain(original)), message_with("[[2,'b']]")};
  OK(conclude(plan, messages, 2, true));
  for (int compacted = 0; compacted < 2; compacted++) {
    const size_t files = file_count();
    paimon_commit_abort(&original, 1);
    OK(conclude(plan, messages, 2, false));
    FAILS(conclude(plan, messages, 1, true), PAIMON_CONFLICT, "committed before");
    assert_int_equal(file_count(), files);
    expect("1,'a' 2,'b'");
    const job j = begin();
    int64_t id;
    OK(paimon_table_compact(&id, j.table, NULL, &err));
    assert_int_equal(id, compacted ? 0 : 2);
    end(j);
  }
  paimon_commit_message_free(original);
}

static void edits_and_overwrites_travel(void **state) {
  static const char *const options[] = {"", "deletion-vectors.enabled=true"};
  (void)state;
  for (size_t i = 0; i < PM_COUNT(options); i++) {
    create("id INT, note STRING", options[i]);
    OK(finish(begin_with("[[1,'a'],[2,'b'],[3,'c']]")));
    pm_slice messages[2];
    for (int m = 0; m < 2; m++) {
      const job j = begin();
      OK(edit(j, m + 1, NULL));
      messages[m] = bytes_of(prepared(j));
    }
    FAILS(conclude(plan_of(begin()), messages, 2, true), PAIMON_INVALID, "twice");
    OK(conclude(plan_of(begin()), messages, 1, true));
    expect("2,'b' 3,'c'");
  }

  create("id INT, note STRING, PARTITIONED BY (note)", "dynamic-partition-overwrite=false");
  OK(finish(begin_with("[[1,'a'],[2,'b']]")));
  const job driver = begin();
  OK(paimon_write_builder_set_overwrite(driver.builder, &(paimon_option){"note", "a"}, 1, &err));
  const pm_slice plan = plan_of(driver);
  job task = {open_suffix(""), builder_of(plan), NULL};
  OK(paimon_write_new(&task.write, task.builder, &err));
  FAILS(write_kinds(task, "[[3,'b']]", NULL), PAIMON_INVALID, "outside the partition");
  OK(write_kinds(task, "[[3,'a']]", NULL));
  const pm_slice message = bytes_of(prepared(task));
  FAILS(conclude(plan_of(begin()), &message, 1, true), PAIMON_INVALID, "overwrite");
  OK(conclude(plan, &message, 1, true));
  expect("2,'b' 3,'a'");
}

static void a_message_cannot_reach_other_files(void **state) {
  (void)state;
  create(keyed, "bucket=1");
  const pm_slice foreign = message_with("[[1,'a']]");
  usleep(2000);
  create(keyed, "bucket=1");
  OK(finish(begin_with("[[1,'a']]")));
  const pm_slice plan = plan_of(begin());
  FAILS(conclude(plan, &foreign, 1, false), PAIMON_INVALID, "another table");
  FAILS(conclude(plan, &plan, 1, false), PAIMON_INVALID, "write builder");
  for (int fault = 0; fault < 4; fault++) {
    paimon_commit_message *message = prepared(begin_with("[[2,'b']]"));
    pm_entry *entry = PM_ITEMS(message->changes.added, pm_entry);
    entry->file.name = fault == 0 ? "x/../../schema/schema-0" : entry->file.name;
    entry->file.external_path = fault == 1 ? location : NULL;
    entry->bucket = fault == 2;
    entry->file.level = fault == 3;
    const pm_slice bytes = bytes_of(message);
    FAILS(conclude(plan, &bytes, 1, false), PAIMON_CORRUPT, "malformed");
  }
  expect("1,'a'");
}

static void changed_bytes_are_refused_or_harmless(void **state) {
  (void)state;
  create("id INT, part STRING, PRIMARY KEY (id, part), PARTITIONED BY (part)",
         "changelog-producer=input");
  const job j = begin();
  const pm_slice bytes = message_with("[[1,'a'],[2,'b']]");
  uint8_t *changed = pm_arena_copy(&arena, bytes.data, bytes.size);
  const size_t body = bytes.size - sizeof(uint32_t);
  size_t refused = 0;
  for (size_t at = 0; at < body; at++) {
    paimon_commit_message *message;
    changed[at] ^= 0x81;
    assert_int_equal(
        paimon_commit_message_deserialize(&message, j.builder, changed, bytes.size, &err),
        PAIMON_CORRUPT);
    pm_store_le32(changed + body, pm_crc32((pm_slice){changed, body}));
    refused += paimon_commit_message_deserialize(&message, j.builder, changed, bytes.size, &err) !=
               PAIMON_OK;
    paimon_commit_message_free(message);
    memcpy(changed, bytes.data, bytes.size);
  }
  assert_in_range(refused, body / 4, body);
  end(j);
}

static void a_message_of_version_1_is_still_read(void **state) {
  static const char schema[] =
      "{'version':3,'id':0,'fields':[{'id':0,'name':'id','type':'INT NOT "
      "NULL'}],'highestFieldId':0,"
      "'partitionKeys':[],'primaryKeys':['id'],'options':{},'timeMillis':1}";
  (void)state;
  location = pm_arena_format(&arena, "%s/version-1", folder);
  OK(pm_fs_write_all(&pm_local_fs, pm_arena_format(&arena, "%s/schema/schema-0", location),
                     pm_slice_of(quoted(schema)), &err));
  const char *path = "test/fixtures/serialized/commit_message.v1";
  const job j = begin();
  pm_buffer bytes = {0};
  paimon_commit_message *message;
  OK(pm_fs_read_all(&bytes, &pm_local_fs, path, &err));
  OK(paimon_commit_message_deserialize(&message, j.builder, bytes.data, bytes.size, &err));
  const pm_key_hashes *hashes = PM_ITEMS(message->changes.hashes, pm_key_hashes);
  assert_int_equal(PM_ITEMS(message->changes.added, pm_entry)->file.rows, 2);
  assert_int_equal(hashes->count, 2);
  assert_memory_equal(hashes->items, ((int32_t[]){18631685, -1397184814}), 2 * sizeof(int32_t));
  paimon_commit_message_free(message);
  pm_buffer_release(&bytes);
  end(j);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(shares_keep_each_key_once_however_many_they_are),
      cmocka_unit_test(shares_find_the_keys_that_java_has_placed),
      cmocka_unit_test(hashes_that_were_too_many_to_list_are_read),
      cmocka_unit_test(a_message_of_version_1_is_still_read),
      cmocka_unit_test(messages_that_clash_are_refused),
      cmocka_unit_test(published_files_are_neither_removed_nor_added_again),
      cmocka_unit_test(a_file_index_travels_with_its_data_file),
      cmocka_unit_test(edits_and_overwrites_travel),
      cmocka_unit_test(a_message_cannot_reach_other_files),
      cmocka_unit_test(changed_bytes_are_refused_or_harmless),
  };
  return cmocka_run_group_tests(tests, set_up_writing, tear_down_writing);
}
