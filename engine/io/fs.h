/* The interface of every file system, local or remote. Its errors name the path. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"
#include "engine/base/interrupt.h"
#include "engine/base/object.h"
#include "paimonlite/paimon_fs.h"

/* An open file. Reference-counted (engine/base/object.h), and safe to read from several threads. */
typedef struct pm_file {
  pm_object object;
  const char *path;
  uint64_t size;
  /* The file's key in the caches. A new file at the same path has another identity. */
  uint64_t identity[2];
  bool remote; /* Whether each read is a slow request to a server. */
  /* Reads exactly `size` bytes. The range has been checked. */
  paimon_status (*read)(struct pm_file *file, void *to, uint64_t offset, size_t size,
                        paimon_error *err);
  /* May be NULL. Gives back the file's descriptor if the process is short of them; each read then
   * opens the file again. Call it before the file is shared with other threads. Such a read fails
   * if the file has been deleted, or has another size or modification time. */
  void (*spare_descriptor)(struct pm_file *file);
} pm_file;

/* Gives the wrapper `file` the path, size and identity of `inner`, which must outlive it. */
static inline void pm_file_stand_in(pm_file *file, const pm_file *inner,
                                    __typeof__(file->read) read) {
  file->path = inner->path;
  file->size = inner->size;
  memcpy(file->identity, inner->identity, sizeof file->identity);
  file->remote = inner->remote;
  file->read = read;
}

/* A range beyond the end of the file is PAIMON_CORRUPT. That message does not name the file. */
paimon_status pm_file_read(pm_file *file, void *to, uint64_t offset, size_t size,
                           paimon_error *err);
/* Replaces the content of `out`. Checks the range before it allocates. */
paimon_status pm_file_read_buffer(pm_buffer *out, pm_file *file, uint64_t offset, uint64_t size,
                                  paimon_error *err);
/* Replaces the content of `out` with all of a metadata file. */
paimon_status pm_file_read_all(pm_buffer *out, pm_file *file, paimon_error *err);
/* Fails with PAIMON_CORRUPT unless the file has `size` bytes. A negative size means unknown. */
paimon_status pm_file_check_size(const pm_file *file, int64_t size, paimon_error *err);
paimon_status pm_file_of_bytes(pm_file **out, const char *name, pm_slice bytes, paimon_error *err);

typedef struct pm_directory_entry {
  const char *name;
  bool is_directory;
  /* Changes whenever the content does, like an ETag. If NULL, the size and time are unknown. */
  const char *version;
  uint64_t size;
  int64_t modified_millis;
} pm_directory_entry;

typedef struct pm_listing {
  pm_directory_entry *entries; /* Sorted by name. */
  size_t count;
} pm_listing;

/* Gathers a directory's entries, in any order. Set `arena` and zero the rest. */
struct paimon_listing {
  pm_arena *arena;
  pm_buffer entries;
};

/* Adds `entry` under a copy of `name`, unless that is empty, "." or "..". */
paimon_status pm_listing_add(paimon_listing *listing, pm_slice name, pm_directory_entry entry,
                             paimon_error *err);
/* Releases `listing` and returns `status`. If that is PAIMON_OK, `out` gets the sorted entries. */
paimon_status pm_listing_finish(pm_listing *out, paimon_listing *listing, paimon_status status,
                                paimon_error *err);

typedef enum pm_path_kind { PM_PATH_ABSENT, PM_PATH_FILE, PM_PATH_DIRECTORY } pm_path_kind;

typedef struct pm_path_info {
  pm_path_kind kind;
  uint64_t size;
  int64_t modified_millis;
} pm_path_info;

/* A file that is being written, by one thread at a time. */
typedef struct pm_output {
  paimon_status (*write)(struct pm_output *output, pm_slice bytes, paimon_error *err);
  /* Makes the content and the name durable. */
  paimon_status (*finish)(struct pm_output *output, paimon_error *err);
  /* Removes the file unless it was finished. */
  void (*free)(struct pm_output *output);
} pm_output;

typedef struct pm_fs pm_fs;
struct pm_fs {
  /* Whether each call is a request to a server. If so, callers make many calls in parallel. */
  bool remote;
  const pm_fs *wrapped; /* If this is a wrapper, the file system that it passes calls on to. */
  /* Fails with PAIMON_NOT_FOUND if there is no such file. A remote file system makes one request
   * here, which should fetch the whole of a small file. */
  paimon_status (*open)(pm_file **out, const pm_fs *fs, const char *path, paimon_error *err);
  /* An absent directory is empty. */
  paimon_status (*list)(pm_listing *out, const pm_fs *fs, pm_arena *arena, const char *path,
                        paimon_error *err);
  paimon_status (*stat)(pm_path_info *out, const pm_fs *fs, const char *path, paimon_error *err);

  /* The next two members only save requests, and may be NULL. */

  /* Opens a file of known size without a request. The first read finds out if it is absent
   * (PAIMON_NOT_FOUND) or has another size (PAIMON_CORRUPT). With the `version` from a listing, the
   * file gets the same pm_file.identity as from `open`. Pass NULL if the name is never reused. */
  paimon_status (*open_known)(pm_file **out, const pm_fs *fs, const char *path, uint64_t size,
                              const char *version, paimon_error *err);
  /* Lists, in one request, the first files at any depth under `path` whose relative paths start
   * with `prefix`. Those paths are the entries' names. `*more` says whether the list was cut
   * short. */
  paimon_status (*list_prefix)(pm_listing *out, bool *more, const pm_fs *fs, pm_arena *arena,
                               const char *path, const char *prefix, paimon_error *err);

  /* The next three members make the directories that they need. */

  /* Starts a new file. Fails with PAIMON_EXISTS if it exists. */
  paimon_status (*create)(pm_output **out, const pm_fs *fs, const char *path, paimon_error *err);
  /* Makes a whole, durable file appear in one step. Fails with PAIMON_EXISTS if it exists. After
   * any other failure, `*uncertain` says whether the file may have appeared all the same. */
  paimon_status (*publish)(bool *uncertain, const pm_fs *fs, const char *path, pm_slice bytes,
                           paimon_error *err);
  /* Writes a whole file in one step, in the place of any that exists. */
  paimon_status (*replace)(const pm_fs *fs, const char *path, pm_slice bytes, bool durable,
                           paimon_error *err);
  /* Removes a file or an empty directory. An absent one is no error. */
  paimon_status (*remove)(const pm_fs *fs, const char *path, paimon_error *err);
  /* For pm_fs_remove_folder; NULL if `remove` will do. */
  paimon_status (*remove_folder)(const pm_fs *fs, const char *path, paimon_error *err);
};

extern const pm_fs pm_local_fs;

static inline bool pm_fs_is_local(const pm_fs *fs) {
  return fs == &pm_local_fs || fs->wrapped == &pm_local_fs;
}

/* Removes a directory that the caller has emptied. In an object store, this removes the marker
 * object that other tools make for a directory. */
static inline paimon_status pm_fs_remove_folder(const pm_fs *fs, const char *path,
                                                paimon_error *err) {
  return (fs->remove_folder != NULL ? fs->remove_folder : fs->remove)(fs, path, err);
}

/* Opens a file whose name is never reused. It must have `size` bytes, unless that is negative. */
paimon_status pm_fs_open_sized(pm_file **out, const pm_fs *fs, const char *path, int64_t size,
                               paimon_error *err);

/* Replaces the content of `out` with a whole metadata file. */
paimon_status pm_fs_read_all(pm_buffer *out, const pm_fs *fs, const char *path, paimon_error *err);
/* Makes a new, durable file; a failure leaves none. */
paimon_status pm_fs_write_all(const pm_fs *fs, const char *path, pm_slice bytes, paimon_error *err);
