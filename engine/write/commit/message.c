#include "engine/write/commit/message.h"

#include "engine/write/commit/attempt.h"
#include "engine/write/route/key_hashes.h"

static void message_clear(void *self) {
  paimon_commit_message *message = self;
  pm_changes_release(&message->changes);
  pm_release(message->overwrite);
  pm_release(message->store);
}

paimon_status pm_message_new(paimon_commit_message **out, const pm_store *store,
                             paimon_error *err) {
  PM_ALLOCATED(*out = pm_object_new(sizeof **out, message_clear));
  (*out)->store = pm_retain(store);
  (*out)->seen = pm_store_snapshot_id(store);
  return PAIMON_OK;
}

bool paimon_commit_message_is_empty(const paimon_commit_message *message) {
  return pm_changes_are_empty(&message->changes) &&
         (message->overwrite == NULL || message->overwrite->dynamic);
}

void paimon_commit_message_free(paimon_commit_message *message) {
  pm_release(message);
}

/* ---- Checking that messages can be committed together ---- */

typedef struct written_file {
  const pm_entry *entry;
  size_t message;
} written_file;

typedef struct checker {
  const pm_store *store;
  paimon_commit_message *const *messages;
  pm_map names;
  pm_buffer files;          /* Of written_file. */
  pm_buffer earlier_hashes; /* The key hashes that earlier messages have in one bucket. */
  pm_buffer hashes;
} checker;

static paimon_status add_name(checker *c, const pm_entry *entry, paimon_error *err) {
  const pm_slice name = pm_slice_of(entry->file.name);
  return pm_map_get(&c->names, name) == PM_ABSENT
             ? pm_map_put(&c->names, name, 0, err)
             : pm_invalid(err, "the messages name the file '%s' twice", entry->file.name);
}

static paimon_status list_files(checker *c, size_t message, paimon_error *err) {
  const pm_changes *changes = &c->messages[message]->changes;
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->added, pm_entry); i++) {
    const written_file file = {PM_ITEMS(changes->added, pm_entry) + i, message};
    PM_TRY(add_name(c, file.entry, err));
    pm_buffer_append(&c->files, &file, sizeof file);
  }
  for (size_t i = 0; i < PM_ITEM_COUNT(changes->changelog, pm_entry); i++) {
    PM_TRY(add_name(c, PM_ITEMS(changes->changelog, pm_entry) + i, err));
  }
  const pm_buffer *lists[] = {&changes->removed, &changes->masked};
  for (size_t l = 0; l < PM_COUNT(lists); l++) {
    for (size_t i = 0; i < PM_ITEM_COUNT(*lists[l], pm_touched); i++) {
      PM_TRY(add_name(c, &PM_ITEMS(*lists[l], pm_touched)[i].entry, err));
    }
  }
  return pm_buffer_check(&c->files, err);
}

static int compare_buckets(const pm_entry *a, const pm_entry *b) {
  const int order = pm_slice_compare(a->partition, b->partition);
  return order != 0 ? order : PM_ORDER(a->bucket, b->bucket);
}

static int by_bucket_and_message(const void *left, const void *right) {
  const written_file *a = left;
  const written_file *b = right;
  const int order = compare_buckets(a->entry, b->entry);
  return order != 0 ? order : PM_ORDER(a->message, b->message);
}

/* Parallel writes give a bucket's records the same sequence numbers, so none counts as newer. */
static paimon_status refuse_bucket(const pm_entry *entry, paimon_error *err) {
  return pm_invalid(err,
                    "two messages have rows for bucket %d whose order is undefined; distribute the "
                    "rows with a write selector",
                    entry->bucket);
}

/* Fails if the file's message has a key that an earlier message has in the same dynamic bucket. */
static paimon_status add_hashes(checker *c, const written_file *file, paimon_error *err) {
  const pm_changes *changes = &c->messages[file->message]->changes;
  c->hashes.size = 0;
  for (size_t l = 0; l < PM_ITEM_COUNT(changes->hashes, pm_key_hashes); l++) {
    const pm_key_hashes *list = PM_ITEMS(changes->hashes, pm_key_hashes) + l;
    if (list->bucket == file->entry->bucket &&
        pm_slice_equal(list->partition, file->entry->partition)) {
      PM_TRY(pm_key_hashes_append(&c->hashes, list, c->store, &changes->added, err));
    }
  }
  pm_hashes_sort(&c->hashes);
  const size_t size = c->hashes.size;
  PM_TRY(pm_hashes_absorb(&c->earlier_hashes, &c->hashes, err));
  return c->hashes.size == size ? PAIMON_OK : refuse_bucket(file->entry, err);
}

static bool files_overlap(const pm_store *store, const pm_data_file *a, const pm_data_file *b) {
  return pm_store_has_key(store)
             ? pm_keys_overlap(store->schema->key_row, a, b)
             : a->min_sequence <= b->max_sequence && b->min_sequence <= a->max_sequence;
}

/* Checks the files that several messages have in one bucket. They are sorted by message. */
static paimon_status check_shared_bucket(checker *c, const written_file *files, size_t count,
                                         paimon_error *err) {
  const int32_t buckets = c->store->settings.buckets;
  const bool dynamic = buckets == PM_BUCKET_DYNAMIC && pm_store_has_key(c->store);
  c->earlier_hashes.size = 0;
  for (size_t i = 0; i < count; i++) {
    if (dynamic && (i == 0 || files[i].message != files[i - 1].message)) {
      PM_TRY(add_hashes(c, &files[i], err));
    }
    for (size_t j = 0; buckets > 0 && files[j].message != files[i].message; j++) {
      if (files_overlap(c->store, &files[i].entry->file, &files[j].entry->file)) {
        return refuse_bucket(files[i].entry, err);
      }
    }
  }
  return PAIMON_OK;
}

static paimon_status check(checker *c, size_t message_count, paimon_error *err) {
  for (size_t m = 0; m < message_count; m++) {
    PM_TRY(list_files(c, m, err));
  }
  written_file *files = PM_ITEMS(c->files, written_file);
  const size_t count = PM_ITEM_COUNT(c->files, written_file);
  if (count > 1) {
    qsort(files, count, sizeof *files, by_bucket_and_message);
  }
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && compare_buckets(files[start].entry, files[end].entry) == 0) {
      end++;
    }
    if (files[start].message != files[end - 1].message) {
      PM_TRY(check_shared_bucket(c, files + start, end - start, err));
    }
  }
  return PAIMON_OK;
}

paimon_status pm_messages_check(const pm_store *store, paimon_commit_message *const *messages,
                                size_t count, paimon_error *err) {
  checker c = {.store = store, .messages = messages};
  const paimon_status status = check(&c, count, err);
  pm_map_release(&c.names);
  pm_buffer_release(&c.files);
  pm_buffer_release(&c.earlier_hashes);
  pm_buffer_release(&c.hashes);
  return status;
}
