/* Opens the manifests, data files and index files of a table. paths.h declares these functions. */
#include "engine/meta/paths/allowed_paths.h"
#include "engine/meta/paths/paths.h"
#include "engine/meta/paths/python_folders.h"

/* The cached size of a remote file. Reference-counted (engine/base/object.h). */
typedef struct known_size {
  pm_object object;
  uint64_t size;
} known_size;

/* Opens a remote file of unknown size. The size is cached, so only the first call takes a request.
 * The file gets the identity that `open_known` gives it, so that its cache keys are the same each
 * time. */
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

/* Wraps a remote file in the disk cache. Releases the file if that fails or `status` is an
 * error. */
static paimon_status finish_opening(pm_file **file, pm_cache *cache, const pm_fs *fs,
                                    paimon_status status, paimon_error *err) {
  if (status == PAIMON_OK && fs->remote && fs->open_known != NULL) {
    pm_disk_cache *disk = pm_cache_disk(cache);
    status = disk == NULL ? PAIMON_OK : pm_disk_cache_wrap(file, disk, err);
    pm_release(disk);
  }
  return pm_release_if_failed(file, status);
}

/* Opens the file and checks its size. The caller releases `*out`, after a failure too. */
static paimon_status open_and_measure(pm_file **out, const pm_store *store, const pm_fs *fs,
                                      const char *path, int64_t size, paimon_error *err) {
  /* The user named these plain data files directly, so allowed_paths.h does not apply to them. */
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
  /* Only a Paimon table's files never change. A plain one (`listing`) must be opened to be sure. */
  if (fs->open_known == NULL || store->listing != NULL) {
    status = open_and_measure(out, store, fs, path, size, err);
  } else {
    PM_TRY(pm_allowed_check(&store->branch, fs, path, err));
    status = size < 0 ? open_unsized(out, cache, fs, path, err)
                      : pm_fs_open_sized(out, fs, path, size, err);
  }
  if (status == PAIMON_OK && (*out)->spare_descriptor != NULL) {
    (*out)->spare_descriptor(*out); /* A merge has a file open for each of its runs. */
  }
  return finish_opening(out, cache, fs, status, err);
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
  /* `open_known` succeeds even for a missing file, so first check that the file exists. */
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
 * not there either, returns the original failure. */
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
