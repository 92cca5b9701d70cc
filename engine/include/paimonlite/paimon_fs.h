/* Interrupting requests to storage, and serving a URL scheme from the caller's own functions. */
#ifndef PAIMONLITE_PAIMON_FS_H
#define PAIMONLITE_PAIMON_FS_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets a callback that can stop slow requests, even in calls that take no callback of their own.
 * Once a request to a server has lasted a second, the thread that made it calls `interrupted`
 * often, and fails with PAIMON_INTERRUPTED if it returns true. That may be one of the library's own
 * threads, on which all signals are blocked. NULL removes the callback, but requests that are
 * already under way may still call it. */
PAIMON_API paimon_status paimon_context_set_interrupt(paimon_context *context,
                                                      bool (*interrupted)(void *argument),
                                                      void *argument, paimon_error *err);

/* ---- A caller's file system ---- */

typedef enum paimon_path_kind {
  PAIMON_PATH_ABSENT = 0,
  PAIMON_PATH_FILE = 1,
  PAIMON_PATH_DIRECTORY = 2,
} paimon_path_kind;

/* What `open` and `stat` report about a path. The library passes it with `struct_size` set and the
 * rest zeroed. Later releases add members at the end. */
typedef struct paimon_path_info {
  size_t struct_size;
  paimon_path_kind kind;
  uint64_t size;
  int64_t modified_millis; /* Since 1970. Orphan removal takes a file's age from it. */
  /* The library caches a file by its URL, size, time and version. Set the version, for example to a
   * hash of an ETag, if a new file can have the size and time of the one that it replaces. A file
   * with neither a time nor a version is not cached. */
  uint64_t version;
} paimon_path_info;

typedef struct paimon_listing paimon_listing;

/* Your `list` function calls this for each entry. `name` has no slash, and is copied. */
PAIMON_API paimon_status paimon_listing_add(paimon_listing *listing, const char *name,
                                            bool is_directory, paimon_error *err);

/* Set this flag if each call waits for a server. The library then merges neighbouring reads, and
 * makes many at once. */
#define PAIMON_FS_REMOTE UINT64_C(1)

/* The functions of a file system. They get whole URLs, and several threads may call them at once.
 * On failure they write the cause into `err->message`, and the library adds the URL. Later releases
 * add members at the end. */
typedef struct paimon_fs {
  size_t struct_size; /* sizeof(paimon_fs) */
  uint64_t flags;
  void *self;
  /* Called once, after the context and every handle made from it have been freed. May be NULL. */
  void (*release)(void *self);

  /* Opens a file for reading and fills `info`. Returns PAIMON_NOT_FOUND if it does not exist. */
  paimon_status (*open)(void **file, paimon_path_info *info, void *self, const char *url,
                        paimon_error *err);
  /* Reads exactly `size` bytes, which lie within the file. Threads share one handle. */
  paimon_status (*read)(void *file, void *to, uint64_t offset, size_t size, paimon_error *err);
  void (*close)(void *file);
  /* Fills `info`. A missing path is not an error: its kind is PAIMON_PATH_ABSENT. */
  paimon_status (*stat)(paimon_path_info *info, void *self, const char *url, paimon_error *err);
  /* Lists a directory, in any order. A missing directory counts as empty. */
  paimon_status (*list)(paimon_listing *listing, void *self, const char *url, paimon_error *err);

  /* A read-only file system leaves all the remaining functions NULL. Each of them must create any
   * parent directories that it needs. */

  /* Creates a file for writing. The library picks a name that no other file has. */
  paimon_status (*create)(void **output, void *self, const char *url, paimon_error *err);
  paimon_status (*write)(void *output, const void *data, size_t size, paimon_error *err);
  /* Makes the file durable. */
  paimon_status (*finish)(void *output, paimon_error *err);
  /* Frees the handle, and removes the file unless `finish` succeeded. */
  void (*close_output)(void *output);
  /* Creates a complete, durable file atomically, or returns PAIMON_EXISTS if the name is taken.
   * Commits rely on this, so it must never overwrite. After any other failure the library checks
   * whether the file was created. */
  paimon_status (*publish)(void *self, const char *url, const void *data, size_t size,
                           paimon_error *err);
  /* Creates a complete, durable file atomically, replacing any file of that name. */
  paimon_status (*replace)(void *self, const char *url, const void *data, size_t size,
                           paimon_error *err);
  /* Removes a file or an empty directory. A missing one is not an error. */
  paimon_status (*remove)(void *self, const char *url, paimon_error *err);
} paimon_fs;

/* Makes `fs` serve the URLs "scheme://...", even for a built-in scheme such as "s3". The struct is
 * copied. Fails with PAIMON_EXISTS if the scheme has been added to this context before. After a
 * failure `release` is not called. */
PAIMON_API paimon_status paimon_context_add_fs(paimon_context *context, const char *scheme,
                                               const paimon_fs *fs, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
