/* Where tables live: storage settings, and a caller's own file system. The conventions are those of
 * paimon.h. */
#ifndef PAIMONLITE_PAIMON_FS_H
#define PAIMONLITE_PAIMON_FS_H

#include "paimon_table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Settings ---- */

/* One of those settings is "allow_paths". A table reads no file outside its warehouse, unless that
 * lies under one of these prefixes: absolute paths or URLs, between commas or as a JSON array. It
 * is not part of a serialized handle, so the receiver's context must have it too. */

/* Once a request to a server has lasted a second, whichever thread made it calls `interrupted`
 * often, and fails with PAIMON_INTERRUPTED if that returns true. That may be one of the engine's,
 * which block every signal. This reaches the calls that take no interrupt of their own. NULL
 * removes it; requests that are under way may still call it. */
PAIMON_API paimon_status paimon_context_set_interrupt(paimon_context *context,
                                                      bool (*interrupted)(void *argument),
                                                      void *argument, paimon_error *err);

/* ---- A caller's file system ---- */

typedef enum paimon_path_kind {
  PAIMON_PATH_ABSENT = 0,
  PAIMON_PATH_FILE = 1,
  PAIMON_PATH_DIRECTORY = 2,
} paimon_path_kind;

/* The engine passes it zeroed, but for `struct_size`. Later versions add to the end. */
typedef struct paimon_path_info {
  size_t struct_size;
  paimon_path_kind kind;
  uint64_t size;
  int64_t modified_millis; /* Since 1970. The removal of orphans goes by it. */
  /* Content is cached by URL, size, time and this. Set it, say to a hash of an ETag, if a file that
   * is made anew can have the size and time of the old one. With neither, nothing is cached. */
  uint64_t version;
} paimon_path_info;

typedef struct paimon_listing paimon_listing;

/* For `list`: adds an entry by its own name, without a slash. The name is copied. */
PAIMON_API paimon_status paimon_listing_add(paimon_listing *listing, const char *name,
                                            bool is_directory, paimon_error *err);

/* Each call has a server's latency, so the engine merges reads and makes many at once. */
#define PAIMON_FS_REMOTE UINT64_C(1)

/* Functions get whole URLs, may be called from several threads at once, and on failure write the
 * cause into `err->message`; the engine adds the URL. Later versions add to the end. */
typedef struct paimon_fs {
  size_t struct_size; /* sizeof(paimon_fs) */
  uint64_t flags;
  void *self;
  /* Called once, when the context and all that was made from it are gone. May be NULL. */
  void (*release)(void *self);

  /* Gives a handle and fills `info`. PAIMON_NOT_FOUND if there is no such file. */
  paimon_status (*open)(void **file, paimon_path_info *info, void *self, const char *url,
                        paimon_error *err);
  /* Reads exactly `size` bytes, which lie within the file. Threads share one handle. */
  paimon_status (*read)(void *file, void *to, uint64_t offset, size_t size, paimon_error *err);
  void (*close)(void *file);
  /* An absent path is no error. */
  paimon_status (*stat)(paimon_path_info *info, void *self, const char *url, paimon_error *err);
  /* In any order. An absent directory is empty. */
  paimon_status (*list)(paimon_listing *listing, void *self, const char *url, paimon_error *err);

  /* The rest are all NULL in a file system that is read-only. They make the directories that they
   * need. */

  /* Begins a new file, under a name that no other has. */
  paimon_status (*create)(void **output, void *self, const char *url, paimon_error *err);
  paimon_status (*write)(void *output, const void *data, size_t size, paimon_error *err);
  /* Makes the file durable. */
  paimon_status (*finish)(void *output, paimon_error *err);
  /* Frees the handle, and removes the file unless `finish` succeeded. */
  void (*close_output)(void *output);
  /* Makes a whole, durable file appear at once, and never over another: that is PAIMON_EXISTS.
   * Commits are only as safe as this. After any other failure the engine looks for the file. */
  paimon_status (*publish)(void *self, const char *url, const void *data, size_t size,
                           paimon_error *err);
  /* Puts a whole, durable file in the place of any other, at once. */
  paimon_status (*replace)(void *self, const char *url, const void *data, size_t size,
                           paimon_error *err);
  /* Removes a file or an empty directory. An absent one is no error. */
  paimon_status (*remove)(void *self, const char *url, paimon_error *err);
} paimon_fs;

/* Serves the URLs "scheme://..." from `fs`, which is copied, even if the scheme is one of ours such
 * as "s3". PAIMON_EXISTS if the context has been given that scheme before. After a failure
 * `release` is not called. */
PAIMON_API paimon_status paimon_context_add_fs(paimon_context *context, const char *scheme,
                                               const paimon_fs *fs, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
