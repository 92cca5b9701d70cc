#include "engine/io/caller_fs.h"

#include <xxhash.h>

#include "engine/base/unique.h"

/* Reference-counted (engine/base/object.h). */
typedef struct caller_fs {
  pm_object object;
  pm_fs fs;
  paimon_fs given;
  /* Mixed into each file's cache identity, since two file systems may differ at the same URL. */
  uint64_t salt;
  pm_scheme scheme;
  const char *names[2];
  char name[];
} caller_fs;

static const caller_fs *owner_of(const pm_fs *fs) {
  return (const caller_fs *)(const void *)((const char *)fs - offsetof(caller_fs, fs));
}

/* Clears the message before a callback runs, since that may fail without writing one. */
static paimon_error *cleared(paimon_error *err) {
  err->message[0] = 0;
  return err;
}

static paimon_status name_failure(paimon_status status, const char *action, const char *url,
                                  paimon_error *err) {
  if (status != PAIMON_OK) {
    err->status = status;
    err->message[sizeof err->message - 1] = 0;
    if (err->message[0] == 0) {
      pm_error_set(err, status, "the file system failed with status %d", (int)status);
    }
  }
  return pm_within(status, err, "cannot %s '%s'", action, url);
}

/* ---- Reading ---- */

typedef struct caller_file {
  pm_file file;
  const caller_fs *owner; /* NULL until the file is open. */
  void *handle;
  char url[];
} caller_file;

static void file_clear(void *self) {
  const caller_file *file = self;
  if (file->owner != NULL) {
    file->owner->given.close(file->handle);
    pm_release(file->owner);
  }
}

static paimon_status file_read(pm_file *file, void *to, uint64_t offset, size_t size,
                               paimon_error *err) {
  const caller_file *f = (caller_file *)file;
  return name_failure(f->owner->given.read(f->handle, to, offset, size, cleared(err)), "read",
                      f->url, err);
}

static paimon_status caller_open(pm_file **out, const pm_fs *fs, const char *path,
                                 paimon_error *err) {
  const caller_fs *owner = owner_of(fs);
  const size_t size = strlen(path) + 1;
  *out = NULL;
  caller_file *f = pm_object_new(sizeof *f + size, file_clear);
  PM_ALLOCATED(f);
  paimon_path_info info = {.struct_size = sizeof info};
  const paimon_status status =
      owner->given.open(&f->handle, &info, owner->given.self, path, cleared(err));
  if (status != PAIMON_OK) {
    pm_release(f);
    return name_failure(status, "open", path, err);
  }
  const bool cacheable = info.modified_millis != 0 || info.version != 0;
  const uint64_t facts[] = {cacheable ? owner->salt : pm_random(), info.size,
                            (uint64_t)info.modified_millis, info.version};
  f->owner = pm_retain(owner);
  f->file.path = memcpy(f->url, path, size);
  f->file.size = info.size;
  f->file.identity[0] = XXH3_64bits(facts, sizeof facts);
  f->file.identity[1] = XXH3_64bits(path, size);
  f->file.remote = fs->remote;
  f->file.read = file_read;
  *out = &f->file;
  return PAIMON_OK;
}

static paimon_status caller_stat(pm_path_info *out, const pm_fs *fs, const char *path,
                                 paimon_error *err) {
  const paimon_fs *given = &owner_of(fs)->given;
  paimon_path_info info = {.struct_size = sizeof info};
  const paimon_status status = given->stat(&info, given->self, path, cleared(err));
  *out = (pm_path_info){.kind = info.kind == PAIMON_PATH_FILE        ? PM_PATH_FILE
                                : info.kind == PAIMON_PATH_DIRECTORY ? PM_PATH_DIRECTORY
                                                                     : PM_PATH_ABSENT,
                        .size = info.size,
                        .modified_millis = info.modified_millis};
  return name_failure(status, "examine", path, err);
}

paimon_status paimon_listing_add(paimon_listing *listing, const char *name, bool is_directory,
                                 paimon_error *err) {
  if (strchr(name, '/') != NULL) {
    return pm_invalid(err, "the entry '%s' holds a slash", name);
  }
  return pm_listing_add(listing, pm_slice_of(name),
                        (pm_directory_entry){.is_directory = is_directory}, err);
}

static paimon_status caller_list(pm_listing *out, const pm_fs *fs, pm_arena *arena,
                                 const char *path, paimon_error *err) {
  const paimon_fs *given = &owner_of(fs)->given;
  paimon_listing listing = {.arena = arena};
  const paimon_status status = given->list(&listing, given->self, path, cleared(err));
  return pm_listing_finish(out, &listing, name_failure(status, "list", path, err), err);
}

/* ---- Writing ---- */

typedef struct caller_output {
  pm_output output;
  const caller_fs *owner;
  void *handle;
  char url[];
} caller_output;

static paimon_status output_write(pm_output *output, pm_slice bytes, paimon_error *err) {
  const caller_output *o = (caller_output *)output;
  if (bytes.size == 0) {
    return PAIMON_OK;
  }
  const paimon_status status =
      o->owner->given.write(o->handle, bytes.data, bytes.size, cleared(err));
  return name_failure(status, "write", o->url, err);
}

static paimon_status output_finish(pm_output *output, paimon_error *err) {
  const caller_output *o = (caller_output *)output;
  return name_failure(o->owner->given.finish(o->handle, cleared(err)), "write", o->url, err);
}

static void output_free(pm_output *output) {
  caller_output *o = (caller_output *)output;
  o->owner->given.close_output(o->handle);
  pm_release(o->owner);
  free(o);
}

static paimon_status check_writable(const pm_fs *fs, const char *path, paimon_error *err) {
  return owner_of(fs)->given.create != NULL
             ? PAIMON_OK
             : pm_unsupported(err, "cannot change '%s': its file system is read-only", path);
}

static paimon_status caller_create(pm_output **out, const pm_fs *fs, const char *path,
                                   paimon_error *err) {
  const caller_fs *owner = owner_of(fs);
  const size_t size = strlen(path) + 1;
  *out = NULL;
  PM_TRY(check_writable(fs, path, err));
  caller_output *o = calloc(1, sizeof *o + size);
  PM_ALLOCATED(o);
  const paimon_status status =
      owner->given.create(&o->handle, owner->given.self, path, cleared(err));
  if (status != PAIMON_OK) {
    free(o);
    return name_failure(status, "create", path, err);
  }
  o->output = (pm_output){.write = output_write, .finish = output_finish, .free = output_free};
  o->owner = pm_retain(owner);
  memcpy(o->url, path, size);
  *out = &o->output;
  return PAIMON_OK;
}

static paimon_status caller_publish(bool *uncertain, const pm_fs *fs, const char *path,
                                    pm_slice bytes, paimon_error *err) {
  const paimon_fs *given = &owner_of(fs)->given;
  *uncertain = false;
  PM_TRY(check_writable(fs, path, err));
  const paimon_status status =
      given->publish(given->self, path, bytes.data, bytes.size, cleared(err));
  *uncertain = status != PAIMON_OK && status != PAIMON_EXISTS;
  return name_failure(status, "publish", path, err);
}

static paimon_status caller_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                                    paimon_error *err) {
  (void)durable;
  const paimon_fs *given = &owner_of(fs)->given;
  PM_TRY(check_writable(fs, path, err));
  return name_failure(given->replace(given->self, path, bytes.data, bytes.size, cleared(err)),
                      "replace", path, err);
}

static paimon_status caller_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  const paimon_fs *given = &owner_of(fs)->given;
  PM_TRY(check_writable(fs, path, err));
  return name_failure(given->remove(given->self, path, cleared(err)), "remove", path, err);
}

/* ---- The file system ---- */

static void caller_fs_clear(void *self) {
  const caller_fs *owner = self;
  if (owner->given.release != NULL) {
    owner->given.release(owner->given.self);
  }
}

static paimon_status check_functions(const paimon_fs *fs, paimon_error *err) {
  enum { WRITING_FUNCTIONS = 7 };
  if (fs->open == NULL || fs->read == NULL || fs->close == NULL || fs->stat == NULL ||
      fs->list == NULL) {
    return pm_invalid(err, "a file system needs open, read, close, stat and list");
  }
  const int writing = (fs->create != NULL) + (fs->write != NULL) + (fs->finish != NULL) +
                      (fs->close_output != NULL) + (fs->publish != NULL) + (fs->replace != NULL) +
                      (fs->remove != NULL);
  return writing == 0 || writing == WRITING_FUNCTIONS
             ? PAIMON_OK
             : pm_invalid(err, "a file system needs all of the functions that write, or none");
}

paimon_status pm_caller_fs_mount(pm_mount *out, const char *name, const paimon_fs *given,
                                 paimon_error *err) {
  paimon_fs known = {0};
  memcpy(&known, given, PM_MIN(given->struct_size, sizeof known) / sizeof(void *) * sizeof(void *));
  PM_TRY(check_functions(&known, err));
  const size_t size = strlen(name) + 1;
  caller_fs *owner = pm_object_new(sizeof *owner + size, caller_fs_clear);
  PM_ALLOCATED(owner);
  owner->fs = (pm_fs){.remote = (known.flags & PAIMON_FS_REMOTE) != 0,
                      .open = caller_open,
                      .list = caller_list,
                      .stat = caller_stat,
                      .create = caller_create,
                      .publish = caller_publish,
                      .replace = caller_replace,
                      .remove = caller_remove};
  owner->given = known;
  owner->salt = pm_random();
  owner->names[0] = memcpy(owner->name, name, size);
  owner->scheme = (pm_scheme){.names = owner->names, .flags = PM_SCHEME_FROM_CALLER};
  *out = (pm_mount){&owner->scheme, &owner->fs, owner};
  return PAIMON_OK;
}
