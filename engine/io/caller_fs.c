#include "engine/io/caller_fs.h"

#include <xxhash.h>

#include "engine/base/unique.h"
#include "engine/io/listing.h"

static const pm_caller_fs *owner_of(const pm_fs *fs) {
  return (const pm_caller_fs *)(const void *)((const char *)fs - offsetof(pm_caller_fs, fs));
}

/* A caller's function may leave the message unwritten, or without its NUL. */
static paimon_error *blank(paimon_error *err) {
  err->message[0] = 0;
  return err;
}

static paimon_status named(paimon_status status, const char *action, const char *url,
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
  const pm_caller_fs *owner; /* NULL until the file is open. */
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
  return named(f->owner->given.read(f->handle, to, offset, size, blank(err)), "read", f->url, err);
}

static paimon_status caller_open(pm_file **out, const pm_fs *fs, const char *path,
                                 paimon_error *err) {
  const pm_caller_fs *owner = owner_of(fs);
  const size_t size = strlen(path) + 1;
  *out = NULL;
  caller_file *f = pm_object_new(sizeof *f + size, file_clear);
  PM_ALLOCATED(f);
  paimon_path_info info = {.struct_size = sizeof info};
  const paimon_status status =
      owner->given.open(&f->handle, &info, owner->given.self, path, blank(err));
  if (status != PAIMON_OK) {
    pm_release(f);
    return named(status, "open", path, err);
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
  const paimon_status status = given->stat(&info, given->self, path, blank(err));
  *out = (pm_path_info){.kind = info.kind == PAIMON_PATH_FILE        ? PM_PATH_FILE
                                : info.kind == PAIMON_PATH_DIRECTORY ? PM_PATH_DIRECTORY
                                                                     : PM_PATH_ABSENT,
                        .size = info.size,
                        .modified_millis = info.modified_millis};
  return named(status, "examine", path, err);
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
  const paimon_status status = given->list(&listing, given->self, path, blank(err));
  return pm_listing_finish(out, &listing, named(status, "list", path, err), err);
}

/* ---- Writing ---- */

typedef struct caller_output {
  pm_output output;
  const pm_caller_fs *owner;
  void *handle;
  char url[];
} caller_output;

static paimon_status output_write(pm_output *output, pm_slice bytes, paimon_error *err) {
  const caller_output *o = (caller_output *)output;
  return bytes.size == 0
             ? PAIMON_OK
             : named(o->owner->given.write(o->handle, bytes.data, bytes.size, blank(err)), "write",
                     o->url, err);
}

static paimon_status output_finish(pm_output *output, paimon_error *err) {
  const caller_output *o = (caller_output *)output;
  return named(o->owner->given.finish(o->handle, blank(err)), "write", o->url, err);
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
  const pm_caller_fs *owner = owner_of(fs);
  const size_t size = strlen(path) + 1;
  *out = NULL;
  PM_TRY(check_writable(fs, path, err));
  caller_output *o = calloc(1, sizeof *o + size);
  PM_ALLOCATED(o);
  const paimon_status status = owner->given.create(&o->handle, owner->given.self, path, blank(err));
  if (status != PAIMON_OK) {
    free(o);
    return named(status, "create", path, err);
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
      given->publish(given->self, path, bytes.data, bytes.size, blank(err));
  *uncertain = status != PAIMON_OK && status != PAIMON_EXISTS;
  return named(status, "publish", path, err);
}

static paimon_status caller_replace(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                                    paimon_error *err) {
  (void)durable;
  const paimon_fs *given = &owner_of(fs)->given;
  PM_TRY(check_writable(fs, path, err));
  return named(given->replace(given->self, path, bytes.data, bytes.size, blank(err)), "replace",
               path, err);
}

static paimon_status caller_remove(const pm_fs *fs, const char *path, paimon_error *err) {
  const paimon_fs *given = &owner_of(fs)->given;
  PM_TRY(check_writable(fs, path, err));
  return named(given->remove(given->self, path, blank(err)), "remove", path, err);
}

/* ---- The file system ---- */

static void caller_fs_clear(void *self) {
  const pm_caller_fs *owner = self;
  if (owner->given.release != NULL) {
    owner->given.release(owner->given.self);
  }
  pm_release(owner->next);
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

paimon_status pm_caller_fs_new(pm_caller_fs **out, const char *scheme, const paimon_fs *given,
                               paimon_error *err) {
  *out = NULL;
  paimon_fs known = {0};
  memcpy(&known, given, PM_MIN(given->struct_size, sizeof known) / sizeof(void *) * sizeof(void *));
  PM_TRY(check_functions(&known, err));
  const size_t size = strlen(scheme) + 1;
  pm_caller_fs *owner = *out = pm_object_new(sizeof *owner + size, caller_fs_clear);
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
  memcpy(owner->scheme, scheme, size);
  return PAIMON_OK;
}
