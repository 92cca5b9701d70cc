#include "engine/meta/paths/paths.h"

#include "engine/data/text/java_string.h"
#include "engine/data/text/java_text.h"
#include "engine/meta/binary_row.h"
#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/python_folders.h"

static void append_escaped(pm_buffer *out, pm_slice text) {
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t byte = text.data[i];
    if (byte < 0x20 || byte == 0x7F || strchr("\"#%'*/:=?\\{}[]^", byte) != NULL) {
      pm_buffer_format(out, "%%%02X", byte);
    } else {
      pm_buffer_byte(out, byte);
    }
  }
}

paimon_status pm_partition_text(pm_buffer *out, const pm_store *store, pm_slice partition,
                                size_t index, paimon_error *err) {
  const pm_field *field = &store->schema->partition_row->fields[index];
  const bool legacy = store->settings.legacy_partition_names;
  pm_value value;
  if (!pm_row_get_either(&value, partition, index, field->type)) {
    return pm_corrupt(err, "a manifest of '%s' holds a malformed partition", store->path);
  }
  if (!value.null) {
    if (legacy && field->type->layout == PAIMON_LAYOUT_BYTES && !pm_type_is_string(field->type)) {
      return pm_unsupported(err,
                            "the binary partition column '%s' is not supported with "
                            "partition.legacy-name, which gives it no lasting name",
                            field->name);
    }
    (legacy ? pm_java_to_string : pm_java_cast_string)(out, field->type, &value);
  }
  if (pm_java_is_blank(pm_buffer_slice(out))) {
    out->size = 0;
    pm_buffer_text(out, pm_opt_text(&store->options, PM_OPT_PARTITION_DEFAULT_NAME));
  }
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_partition(pm_buffer *out, const pm_store *store, pm_slice partition,
                                   paimon_error *err) {
  const paimon_type *columns = store->schema->partition_row;
  pm_buffer text = {0};
  paimon_status status = PAIMON_OK;
  for (size_t i = 0; status == PAIMON_OK && i < columns->field_count; i++) {
    text.size = 0;
    status = pm_partition_text(&text, store, partition, i, err);
    append_escaped(out, pm_slice_of(columns->fields[i].name));
    pm_buffer_byte(out, '=');
    append_escaped(out, pm_buffer_slice(&text));
    pm_buffer_byte(out, '/');
  }
  pm_buffer_release(&text);
  return status;
}

void pm_path_of_data_root(pm_buffer *out, const pm_store *store) {
  const char *folder = pm_opt_given(&store->options, PM_OPT_DATA_FILE_PATH_DIRECTORY);
  if (folder == NULL || folder[0] != '/') {
    pm_buffer_text(out, store->path);
    pm_buffer_byte(out, '/');
  }
  if (folder != NULL) {
    pm_buffer_format(out, "%s/", folder);
  }
}

void pm_path_add_bucket(pm_buffer *out, int32_t bucket) {
  if (bucket == PM_BUCKET_POSTPONE) {
    pm_buffer_text(out, "bucket-postpone/");
  } else {
    pm_buffer_format(out, "bucket-%d/", bucket);
  }
}

paimon_status pm_path_of_bucket(pm_buffer *out, const pm_store *store, pm_slice partition,
                                int32_t bucket, paimon_error *err) {
  pm_path_of_data_root(out, store);
  PM_TRY(pm_path_of_partition(out, store, partition, err));
  pm_path_add_bucket(out, bucket);
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_data(pm_buffer *out, const pm_store *store, const pm_entry *entry,
                              const char *name, paimon_error *err) {
  const char *external = entry->file.external_path;
  if (external == NULL) {
    PM_TRY(pm_path_of_bucket(out, store, entry->partition, entry->bucket, err));
    pm_buffer_text(out, name != NULL ? name : entry->file.name);
  } else if (name == NULL) {
    pm_buffer_text(out, external);
  } else {
    const char *slash = strrchr(external, '/');
    pm_buffer_append(out, external, slash == NULL ? 0 : (size_t)(slash + 1 - external));
    pm_buffer_text(out, name);
  }
  return pm_buffer_check(out, err);
}

paimon_status pm_path_of_index(pm_buffer *out, const pm_store *store, const pm_index_entry *entry,
                               paimon_error *err) {
  if (entry->external_path != NULL) {
    pm_buffer_text(out, entry->external_path);
  } else if (store->settings.indexes_beside_data) {
    PM_TRY(pm_path_of_bucket(out, store, entry->partition, entry->bucket, err));
    pm_buffer_text(out, entry->name);
  } else {
    pm_buffer_format(out, "%s/index/%s", store->path, entry->name);
  }
  return pm_buffer_check(out, err);
}

/* Shared and cached. */
typedef struct known_size {
  pm_object object;
  uint64_t size;
} known_size;

/* Only the first opening takes a request. Both ways give one identity, that of a known size. */
static paimon_status open_unsized(pm_file **out, pm_cache *cache, const pm_fs *fs, const char *path,
                                  paimon_error *err) {
  pm_file *named;
  PM_TRY(fs->open_known(&named, fs, path, 0, NULL, err));
  const pm_cache_key key = pm_cache_key_of(named, PM_CACHED_SIZE, 0, 0);
  pm_release(named);
  known_size *known = pm_cache_get(cache, key);
  paimon_status status;
  if (known != NULL) {
    status = fs->open_known(out, fs, path, known->size, NULL, err);
    goto done;
  }
  PM_ALLOCATED(known = pm_object_new(sizeof *known, NULL));
  PM_STEP(fs->open(out, fs, path, err));
  known->size = (*out)->size;
  PM_STEP(fs->open_known(&named, fs, path, known->size, NULL, err));
  memcpy((*out)->identity, named->identity, sizeof named->identity);
  pm_release(named);
  pm_cache_put(cache, key, known, sizeof *known);

done:
  pm_release(known);
  return status;
}

/* Ends an opening: puts the disk cache before a remote file, or releases the file on failure. */
static paimon_status use_disk(pm_file **file, pm_cache *cache, const pm_fs *fs,
                              paimon_status status, paimon_error *err) {
  if (status == PAIMON_OK && fs->remote && fs->open_known != NULL) {
    pm_disk_cache *disk = pm_cache_disk(cache);
    status = disk == NULL ? PAIMON_OK : pm_disk_cache_wrap(file, disk, err);
    pm_release(disk);
  }
  if (status != PAIMON_OK) {
    pm_release(*file);
    *file = NULL;
  }
  return status;
}

/* Asks the file system for the file, and compares its size. The caller releases it in any case. */
static paimon_status open_and_measure(pm_file **out, const pm_store *store, const pm_fs *fs,
                                      const char *path, int64_t size, paimon_error *err) {
  /* Bare files have no schema, and it is the user who has named them. */
  const bool named_by_user = store->listing != NULL && store->latest == NULL;
  PM_TRY(named_by_user ? fs->open(out, fs, path, err)
                       : pm_allowed_open(out, &store->branch, fs, path, err));
  return pm_file_check_size(*out, size, err);
}

paimon_status pm_open_unique(pm_file **out, const pm_store *store, const pm_fs *fs,
                             const char *path, int64_t size, paimon_error *err) {
  pm_cache *cache = store->context->cache;
  paimon_status status;
  *out = NULL;
  /* A bare file can be replaced under its name, so only the file system can say what it is now. */
  if (fs->open_known == NULL || store->listing != NULL) {
    status = open_and_measure(out, store, fs, path, size, err);
  } else {
    PM_TRY(pm_allowed_check(&store->branch, fs, path, err));
    status = size < 0 ? open_unsized(out, cache, fs, path, err)
                      : pm_fs_open_sized(out, fs, path, size, err);
  }
  return use_disk(out, cache, fs, status, err);
}

static paimon_status open_located(pm_file **out, const pm_store *store, pm_buffer *location,
                                  bool external, int64_t size, paimon_error *err) {
  const pm_fs *fs = store->branch.fs;
  const char *path = pm_buffer_string(location);
  PM_ALLOCATED(path);
  if (external && store->listing == NULL) {
    PM_TRY(pm_fs_resolve(&fs, &path, store->context->storage, path, err));
  }
  return pm_open_unique(out, store, fs, path, size, err);
}

/* A file in a bucket's directory. */
typedef struct bucket_file {
  pm_slice partition;
  int32_t bucket;
  const char *name;
  int64_t size;
} bucket_file;

/* Opens the file at `path` if it is there, and else leaves `*out` NULL. */
static paimon_status open_if_present(pm_file **out, const pm_store *store, const char *path,
                                     int64_t size, paimon_error *err) {
  const pm_fs *fs = store->branch.fs;
  PM_ALLOCATED(path);
  /* Opening a file of a known size may ask nothing of the file system. */
  if (fs->open_known != NULL) {
    pm_path_info info;
    PM_TRY(pm_allowed_check(&store->branch, fs, path, err));
    PM_TRY(fs->stat(&info, fs, path, err));
    if (info.kind != PM_PATH_FILE) {
      return PAIMON_OK;
    }
  }
  const paimon_status status = pm_open_unique(out, store, fs, path, size, err);
  return status == PAIMON_NOT_FOUND ? PAIMON_OK : status;
}

/* If `status` says that the file is not in Java's folder, opens it in one of pypaimon's. If it is
 * not there either, `status` and `err` stay. */
static paimon_status try_python_folders(pm_file **out, const pm_store *store, bucket_file file,
                                        paimon_status status, paimon_error *err) {
  if (status != PAIMON_NOT_FOUND && status != PAIMON_UNSUPPORTED) {
    return status;
  }
  const paimon_error first = *err;
  pm_arena arena = {0};
  pm_names folders;
  *out = NULL;
  status = pm_python_folders(&folders, &arena, store, file.partition, file.bucket, err);
  for (size_t i = 0; status == PAIMON_OK && *out == NULL && i < folders.count; i++) {
    status = open_if_present(
        out, store, pm_arena_format(&arena, "%s%s", folders.items[i], file.name), file.size, err);
  }
  pm_arena_release(&arena);
  if (status == PAIMON_OK && *out == NULL) {
    *err = first;
    return first.status;
  }
  return status;
}

paimon_status pm_open_data_elsewhere(pm_file **out, const pm_store *store, const pm_entry *entry,
                                     const char *name, paimon_status status, paimon_error *err) {
  const bucket_file file = {entry->partition, entry->bucket, name != NULL ? name : entry->file.name,
                            name != NULL ? -1 : entry->file.size};
  return entry->file.external_path != NULL ? status
                                           : try_python_folders(out, store, file, status, err);
}

paimon_status pm_open_data(pm_file **out, const pm_store *store, const pm_entry *entry,
                           const char *name, paimon_error *err) {
  pm_buffer path = {0};
  *out = NULL;
  paimon_status status = pm_path_of_data(&path, store, entry, name, err);
  if (status == PAIMON_OK) {
    status = open_located(out, store, &path, entry->file.external_path != NULL,
                          name == NULL ? entry->file.size : -1, err);
  }
  pm_buffer_release(&path);
  return pm_open_data_elsewhere(out, store, entry, name, status, err);
}

paimon_status pm_open_index(pm_file **out, const pm_store *store, const pm_index_entry *entry,
                            paimon_error *err) {
  pm_buffer path = {0};
  *out = NULL;
  paimon_status status = pm_path_of_index(&path, store, entry, err);
  if (status == PAIMON_OK) {
    status = open_located(out, store, &path, entry->external_path != NULL, -1, err);
  }
  pm_buffer_release(&path);
  const bucket_file file = {entry->partition, entry->bucket, entry->name, -1};
  return entry->external_path == NULL && store->settings.indexes_beside_data
             ? try_python_folders(out, store, file, status, err)
             : status;
}

const char *pm_path_extension(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot == NULL ? "" : dot + 1;
}
