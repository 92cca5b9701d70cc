/* Files of the operating system. Most code uses pm_local_fs (engine/io/fs.h), which is built on
 * these functions. One that takes a path names it in its errors. One that takes only a handle gives
 * only the cause, and its caller adds the name. A missing file is PAIMON_NOT_FOUND. */
#pragma once

#include "engine/base/bytes.h"
#include "engine/base/status.h"
#include "paimonlite/sys/os.h"

/* Every path that the system accepts is shorter than this. */
#define PM_PATH_MAX 4096

/* An open file or directory. Programs that the process starts do not inherit it. */
typedef int pm_os_handle;
#define PM_NO_HANDLE (-1)

typedef struct pm_os_info {
  bool exists;
  bool is_directory;
  uint64_t size;
  int64_t modified_millis;
  uint64_t version; /* A hash that changes when the file is changed or replaced. */
} pm_os_info;

/* The directories that may hold the time zone database, best first, and then NULL. */
extern const char *const pm_os_zone_directories[];

/* ---- Paths ---- */

/* Follows symbolic links. A missing file is no error. */
paimon_status pm_os_examine(pm_os_info *out, const char *path, paimon_error *err);
/* Calls `visit` for each entry of a directory, even "." and "..". A missing directory is empty. */
typedef paimon_status (*pm_os_visitor)(const char *name, bool is_directory, void *context,
                                       paimon_error *err);
paimon_status pm_os_list(const char *path, pm_os_visitor visit, void *context, paimon_error *err);
/* False if `path` is known not to be a symbolic link, or cannot be reached at all. */
bool pm_may_be_link(const char *path);
/* Writes the absolute path, free of links, that `path` leads to. On failure, `*unreachable` says
 * whether the cause is that a part of the path is missing or closed to this user. */
paimon_status pm_os_resolve(char out[PM_PATH_MAX], bool *unreachable, const char *path,
                            paimon_error *err);

/* ---- Reading ---- */

/* Opens a regular file for reading. Unless `follow_links`, it returns PAIMON_UNSUPPORTED, leaving
 * `err` alone, if the path has a symbolic link in it or the kernel cannot check for links. */
paimon_status pm_os_open(pm_os_handle *out, pm_os_info *info, const char *path, bool follow_links,
                         paimon_error *err);
/* Reads exactly `size` bytes. Several threads may read one file at once. */
paimon_status pm_os_read_at(pm_os_handle file, void *to, uint64_t offset, size_t size,
                            paimon_error *err);
/* Whether half of the files that the process may open were in use when it was given `latest`. */
bool pm_os_handles_are_scarce(pm_os_handle latest);
/* Whether a failure arose only because no more files could be opened. */
bool pm_os_ran_out_of_handles(const paimon_error *err);
/* Accepts PM_NO_HANDLE. */
void pm_os_close(pm_os_handle handle);

/* ---- Writing ---- */

/* Makes a new file, and the directories that it needs. PAIMON_EXISTS if the file exists. */
paimon_status pm_os_create(pm_os_handle *out, const char *path, paimon_error *err);
paimon_status pm_os_append(pm_os_handle file, pm_slice bytes, paimon_error *err);
/* Closes a file that was written, even on failure. If `durable`, it first calls fsync. `path` is
 * only for messages. */
paimon_status pm_os_finish(pm_os_handle file, const char *path, bool durable, paimon_error *err);
/* Makes a file's name survive a power cut, by calling fsync on the directory that holds it. */
paimon_status pm_os_sync_name(const char *path, paimon_error *err);
/* Gives the file `draft` the name `path` in one step, unless that exists: then the result is
 * PAIMON_EXISTS. The name `draft` is removed whatever the result. */
paimon_status pm_os_publish(const char *draft, const char *path, paimon_error *err);
/* Renames `draft` to `path` in one step, in the place of any file there. */
paimon_status pm_os_replace(const char *draft, const char *path, paimon_error *err);
/* Removes a file or an empty directory. A missing one is no error. */
paimon_status pm_os_remove(const char *path, paimon_error *err);
/* Removes a file after a failure, so it reports no failure of its own. */
void pm_os_discard(const char *path);

/* ---- Temporary files ---- */

/* Makes a file in TMPDIR that has no name, so that it vanishes when it is closed. A failure is
 * PAIMON_IO, and its message names no file. */
paimon_status pm_os_create_temporary(pm_os_handle *out, paimon_error *err);
paimon_status pm_os_write_at(pm_os_handle file, pm_slice bytes, uint64_t offset, paimon_error *err);
/* Gives back the disk space of bytes that will not be read again, if the system can. */
void pm_os_free_range(pm_os_handle file, uint64_t offset, uint64_t size);

/* ---- A private directory, for the disk cache ----
 * Its files are reached through its handle, so that nobody can swap the directory after it has been
 * checked. Links in it are never followed, and a failure is only reported as `false`. */

/* Makes the directory if need be. `*is_private` says whether only this user can write to it. */
paimon_status pm_os_directory_open(pm_os_handle *out, bool *is_private, const char *path,
                                   paimon_error *err);
/* Opens or makes a file for reading and writing; PM_NO_HANDLE on failure. */
pm_os_handle pm_os_directory_file(pm_os_handle directory, const char *name);
/* Reads the first `size` bytes of a file into `to`, and the 8 after them into `trailer`, where the
 * cache keeps a checksum. Sets the file's modification time to now, to mark it as recently used. */
bool pm_os_directory_read(pm_os_handle directory, const char *name, void *to, size_t size,
                          uint64_t *trailer);
/* Writes `bytes` and `trailer` to the file `draft`, and then renames that to `name`. */
bool pm_os_directory_write(pm_os_handle directory, const char *draft, const char *name,
                           pm_slice bytes, uint64_t trailer);
bool pm_os_directory_remove(pm_os_handle directory, const char *name);
bool pm_os_directory_list(pm_os_handle directory,
                          void (*visit)(const char *name, uint64_t size, int64_t modified_nanos,
                                        void *context),
                          void *context);

/* Locks a file against other processes, without waiting. On failure, `*busy` says whether the cause
 * is that another has the lock. */
bool pm_os_try_lock(pm_os_handle file, bool *busy);
/* Call this before closing a locked file, or a child that was forked meanwhile keeps the lock. */
void pm_os_unlock(pm_os_handle file);
