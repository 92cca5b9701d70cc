/* The local file system as a pm_fs. */
#include "engine/io/local.h"

#include <stdio.h>
#include <xxhash.h>

#include "engine/base/unique.h"

/* ---- Reading ---- */

typedef struct local_file {
  pm_file file;
  pm_os_handle handle; /* PM_NO_HANDLE if each read opens the file again. */
  bool follows_links;
  int64_t modified_millis;
  char path[];
} local_file;

static void local_clear(void *self) {
  pm_os_close(((const local_file *)self)->handle);
}

static paimon_status read_from(pm_os_handle handle, const pm_file *file, void *to, uint64_t offset,
                               size_t size, paimon_error *err) {
  const paimon_status status = pm_os_read_at(handle, to, offset, size, err);
  return pm_within(status, err, "cannot read '%s'", file->path);
}

static paimon_status local_read(pm_file *file, void *to, uint64_t offset, size_t size,
                                paimon_error *err) {
  const local_file *local = (local_file *)file;
  if (local->handle != PM_NO_HANDLE) {
    return read_from(local->handle, file, to, offset, size, err);
  }
  pm_os_handle handle;
  pm_os_info info;
  paimon_status status = pm_os_open(&handle, &info, file->path, local->follows_links, err);
  if (status == PAIMON_OK && info.size == file->size &&
      info.modified_millis == local->modified_millis) {
    status = read_from(handle, file, to, offset, size, err);
  } else if (status == PAIMON_OK || status == PAIMON_UNSUPPORTED) {
    status = pm_fail(err, PAIMON_IO, "cannot read '%s': it was replaced meanwhile", file->path);
  }
  pm_os_close(handle);
  return status;
}

static void spare_descriptor(pm_file *file) {
  local_file *local = (local_file *)file;
  if (pm_os_handles_are_scarce(local->handle)) {
    pm_os_close(local->handle);
    local->handle = PM_NO_HANDLE;
  }
}

static void set_identity(uint64_t identity[2], const pm_os_info *info, const char *path) {
  identity[0] = info->version;
  identity[1] = XXH3_64bits(path, strlen(path));
}

paimon_status pm_local_identify(uint64_t identity[2], const char *path) {
  pm_os_info info;
  paimon_error ignored;
  PM_TRY(pm_os_examine(&info, path, &ignored));
  if (!info.exists) {
    return PAIMON_NOT_FOUND;
  }
  set_identity(identity, &info, path);
  return PAIMON_OK;
}

static paimon_status open_file(pm_file **out, const char *path, bool follow_links,
                               paimon_error *err) {
  pm_os_handle handle;
  pm_os_info info;
  *out = NULL;
  PM_TRY(pm_os_open(&handle, &info, path, follow_links, err));
  const size_t path_size = strlen(path) + 1;
  local_file *local = pm_object_new(sizeof *local + path_size, local_clear);
  if (local == NULL) {
    pm_os_close(handle);
    return pm_no_memory(err);
  }
  local->handle = handle;
  local->follows_links = follow_links;
  local->modified_millis = info.modified_millis;
  local->file.spare_descriptor = spare_descriptor;
  local->file.path = memcpy(local->path, path, path_size);
  local->file.size = info.size;
  local->file.read = local_read;
  set_identity(local->file.identity, &info, path);
  *out = &local->file;
  return PAIMON_OK;
}

static paimon_status local_open(pm_file **out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  (void)fs;
  return open_file(out, path, true, err);
}

paimon_status pm_local_open_without_links(pm_file **out, const char *path, paimon_error *err) {
  return open_file(out, path, false, err);
}

static paimon_status add_entry(const char *name, bool is_directory, void *listing,
                               paimon_error *err) {
  return pm_listing_add(listing, pm_slice_of(name),
                        (pm_directory_entry){.is_directory = is_directory}, err);
}

static paimon_status local_list(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                                paimon_error *err) {
  (void)fs;
  paimon_listing listing = {.arena = arena};
  return pm_listing_finish(out, &listing, pm_os_list(path, add_entry, &listing, err), err);
}

static paimon_status local_stat(pm_path_info *out, const pm_fs *fs, const char *path,
                                paimon_error *err) {
  (void)fs;
  pm_os_info info;
  *out = (pm_path_info){.kind = PM_PATH_ABSENT};
  PM_TRY(pm_os_examine(&info, path, err));
  if (info.exists) {
    *out = (pm_path_info){info.is_directory ? PM_PATH_DIRECTORY : PM_PATH_FILE, info.size,
                          info.modified_millis};
  }
  return PAIMON_OK;
}

/* ---- Writing ---- */

typedef struct local_output {
  pm_output output;
  pm_os_handle handle;
  bool finished;
  char path[];
} local_output;

static paimon_status append(pm_os_handle file, const char *path, pm_slice bytes,
                            paimon_error *err) {
  return pm_within(pm_os_append(file, bytes, err), err, "cannot write '%s'", path);
}

static paimon_status output_write(pm_output *output, pm_slice bytes, paimon_error *err) {
  const local_output *local = (local_output *)output;
  return append(local->handle, local->path, bytes, err);
}

static paimon_status output_finish(pm_output *output, paimon_error *err) {
  local_output *local = (local_output *)output;
  const pm_os_handle handle = local->handle;
  local->handle = PM_NO_HANDLE;
  PM_TRY(pm_os_finish(handle, local->path, true, err));
  PM_TRY(pm_os_sync_name(local->path, err));
  local->finished = true;
  return PAIMON_OK;
}

static void output_free(pm_output *output) {
  local_output *local = (local_output *)output;
  pm_os_close(local->handle);
  if (!local->finished) {
    pm_os_discard(local->path);
  }
  free(local);
}

static paimon_status local_create(pm_output **out, const pm_fs *fs, const char *path,
                                  paimon_error *err) {
  (void)fs;
  *out = NULL;
  const size_t size = strlen(path) + 1;
  local_output *local = calloc(1, sizeof *local + size);
  PM_ALLOCATED(local);
  const paimon_status status = pm_os_create(&local->handle, path, err);
  if (status != PAIMON_OK) {
    free(local);
    return status;
  }
  memcpy(local->path, path, size);
  local->output = (pm_output){output_write, output_finish, output_free};
  *out = &local->output;
  return PAIMON_OK;
}

/* Writes `bytes` to a new file beside `path`, and gives that file's path in `draft`. Its name
 * starts with a dot, so that Java's listings skip it. It has the word "draft", so that it is not
 * mistaken for a temporary file that Java is about to rename. */
static paimon_status write_draft(char draft[PM_PATH_MAX], const char *path, pm_slice bytes,
                                 bool durable, paimon_error *err) {
  const char *slash = strrchr(path, '/');
  const int folder = slash == NULL ? 0 : (int)(slash + 1 - path);
  if (snprintf(draft, PM_PATH_MAX, "%.*s.%s.%s.draft.tmp", folder, path, path + folder,
               pm_uuid_new().text) >= PM_PATH_MAX) {
    return pm_fail(err, PAIMON_IO, "cannot create '%s': the path is too long", path);
  }
  pm_os_handle file;
  PM_TRY(pm_os_create(&file, draft, err));
  paimon_status status = append(file, path, bytes, err);
  if (status == PAIMON_OK) {
    status = pm_os_finish(file, path, durable, err);
  } else {
    pm_os_close(file);
  }
  if (status != PAIMON_OK) {
    pm_os_discard(draft);
  }
  return status;
}

static paimon_status local_publish(bool *uncertain, const pm_fs *fs, const char *path,
                                   pm_slice bytes, paimon_error *err) {
  (void)fs;
  char draft[PM_PATH_MAX];
  *uncertain = false;
  PM_TRY(write_draft(draft, path, bytes, true, err));
  paimon_status status = pm_os_publish(draft, path, err);
  if (status == PAIMON_OK) {
    status = pm_os_sync_name(path, err);
  }
  *uncertain = status != PAIMON_OK && status != PAIMON_EXISTS;
  return status;
}

static paimon_status local_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                                   paimon_error *err) {
  (void)fs;
  char draft[PM_PATH_MAX];
  PM_TRY(write_draft(draft, path, bytes, durable, err));
  const paimon_status status = pm_os_replace(draft, path, err);
  if (status != PAIMON_OK) {
    pm_os_discard(draft);
    return status;
  }
  return durable ? pm_os_sync_name(path, err) : PAIMON_OK;
}

static paimon_status local_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  (void)fs;
  return pm_os_remove(path, err);
}

const pm_fs pm_local_fs = {.open = local_open,
                           .list = local_list,
                           .stat = local_stat,
                           .create = local_create,
                           .publish = local_publish,
                           .replace = local_replace,
                           .remove = local_remove};

const pm_scheme pm_local_scheme = {.names = PM_TEXTS("file"), .flags = PM_SCHEME_LOCAL};
