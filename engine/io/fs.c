#include "engine/io/fs.h"

#include <inttypes.h>
#include <xxhash.h>

#include "engine/base/limits.h"

static paimon_status check_range(const pm_file *file, uint64_t offset, uint64_t size,
                                 paimon_error *err) {
  if (offset > file->size || size > file->size - offset) {
    return pm_corrupt(err, "%" PRIu64 " bytes at offset %" PRIu64 " lie beyond its %" PRIu64, size,
                      offset, file->size);
  }
  return PAIMON_OK;
}

paimon_status pm_file_read(pm_file *file, void *to, uint64_t offset, size_t size,
                           paimon_error *err) {
  PM_TRY(check_range(file, offset, size, err));
  return size == 0 ? PAIMON_OK : file->read(file, to, offset, size, err);
}

paimon_status pm_file_read_buffer(pm_buffer *out, pm_file *file, uint64_t offset, uint64_t size,
                                  paimon_error *err) {
  PM_TRY(check_range(file, offset, size, err));
  out->size = 0;
  if (pm_buffer_extend(out, size) == NULL) {
    return pm_no_memory_for(err, "a read", size);
  }
  return pm_file_read(file, out->data, offset, size, err);
}

paimon_status pm_file_check_size(const pm_file *file, int64_t size, paimon_error *err) {
  return size < 0 || file->size == (uint64_t)size
             ? PAIMON_OK
             : pm_corrupt(err, "'%s' has %" PRIu64 " bytes, but the table records %" PRId64,
                          file->path, file->size, size);
}

typedef struct memory_file {
  pm_file file;
  uint8_t bytes[]; /* The content, then the name. */
} memory_file;

static paimon_status memory_read(pm_file *file, void *to, uint64_t offset, size_t size,
                                 paimon_error *err) {
  (void)err;
  memcpy(to, ((memory_file *)file)->bytes + offset, size);
  return PAIMON_OK;
}

paimon_status pm_file_of_bytes(pm_file **out, const char *name, pm_slice bytes, paimon_error *err) {
  *out = NULL;
  const size_t name_size = strlen(name) + 1;
  memory_file *memory = pm_object_new(sizeof *memory + bytes.size + name_size, NULL);
  PM_ALLOCATED(memory);
  pm_copy(memory->bytes, bytes.data, bytes.size);
  memory->file.path = memcpy(memory->bytes + bytes.size, name, name_size);
  memory->file.size = bytes.size;
  memory->file.read = memory_read;
  const XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
  memcpy(memory->file.identity, &hash, sizeof memory->file.identity);
  *out = &memory->file;
  return PAIMON_OK;
}

paimon_status pm_file_read_all(pm_buffer *out, pm_file *file, paimon_error *err) {
  PM_TRY(pm_within(pm_check_size("metadata", file->size, PM_MAX_METADATA_BYTES, err), err, "'%s'",
                   file->path));
  return pm_file_read_buffer(out, file, 0, file->size, err);
}

paimon_status pm_fs_read_all(pm_buffer *out, const pm_fs *fs, const char *path, paimon_error *err) {
  pm_file *file;
  PM_TRY(fs->open(&file, fs, path, err));
  const paimon_status status = pm_file_read_all(out, file, err);
  pm_release(file);
  return status;
}

paimon_status pm_fs_open_sized(pm_file **out, const pm_fs *fs, const char *path, int64_t size,
                               paimon_error *err) {
  if (size > 0 && fs->open_known != NULL) {
    return fs->open_known(out, fs, path, (uint64_t)size, NULL, err);
  }
  PM_TRY(fs->open(out, fs, path, err));
  return pm_release_if_failed(out, pm_file_check_size(*out, size, err));
}

paimon_status pm_fs_write_all(const pm_fs *fs, const char *path, pm_slice bytes,
                              paimon_error *err) {
  pm_output *output;
  PM_TRY(fs->create(&output, fs, path, err));
  paimon_status status = output->write(output, bytes, err);
  if (status == PAIMON_OK) {
    status = output->finish(output, err);
  }
  output->free(output);
  return status;
}

paimon_status pm_listing_add(paimon_listing *listing, pm_slice name, pm_directory_entry entry,
                             paimon_error *err) {
  if (name.size == 0 || pm_slice_is(name, ".") || pm_slice_is(name, "..")) {
    return PAIMON_OK;
  }
  PM_ALLOCATED(entry.name = pm_arena_copy(listing->arena, name.data, name.size));
  return pm_buffer_push(&listing->entries, &entry, sizeof entry, err);
}

/* In an object store a directory and a file can share a name; the directory comes first. */
static int by_name(const void *a, const void *b) {
  const pm_directory_entry *left = a;
  const pm_directory_entry *right = b;
  const int order = strcmp(left->name, right->name);
  return order != 0 ? order : right->is_directory - left->is_directory;
}

paimon_status pm_listing_finish(pm_listing *out, paimon_listing *listing, paimon_status status,
                                paimon_error *err) {
  const size_t count = PM_ITEM_COUNT(listing->entries, pm_directory_entry);
  *out = (pm_listing){0};
  if (status != PAIMON_OK) {
    pm_buffer_release(&listing->entries);
    return status;
  }
  PM_ALLOCATED(out->entries = (void *)pm_arena_take(listing->arena, &listing->entries).data);
  qsort(out->entries, count, sizeof *out->entries, by_name);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || strcmp(out->entries[i].name, out->entries[out->count - 1].name) != 0) {
      out->entries[out->count++] = out->entries[i];
    }
  }
  return PAIMON_OK;
}
