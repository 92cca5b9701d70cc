/* Statuses, errors, options, counters and the structs of the Arrow C Data Interface. */
#ifndef PAIMONLITE_PAIMON_BASE_H
#define PAIMONLITE_PAIMON_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PAIMON_VERSION "0.1.0"
#define PAIMON_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum paimon_status {
  PAIMON_OK = 0,
  PAIMON_INVALID = 1,     /* The caller's argument or option is wrong. */
  PAIMON_NOT_FOUND = 2,   /* No such file, table, snapshot or column. */
  PAIMON_CORRUPT = 3,     /* A file does not follow its format. */
  PAIMON_UNSUPPORTED = 4, /* We lack a feature, which the message names. */
  PAIMON_IO = 5,
  PAIMON_NO_MEMORY = 6,
  PAIMON_INTERRUPTED = 7,
  PAIMON_EXISTS = 8,   /* The file or table to be created exists already. */
  PAIMON_CONFLICT = 9, /* Another commit changed what this one depends on. */
} paimon_status;

typedef struct paimon_error {
  paimon_status status;
  char message[1020];
} paimon_error;

/* ---- The Arrow C Data Interface, as its specification lays it out ---- */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};

#endif

/* ---- Options and counters ---- */

typedef struct paimon_option {
  const char *key;
  const char *value;
} paimon_option;

/* Counts of what a read has read, and of what it could skip. Later releases add to the end. */
typedef enum paimon_counter {
  PAIMON_MANIFESTS_READ,
  PAIMON_MANIFESTS_SKIPPED,
  PAIMON_PARTITIONS_READ,
  PAIMON_PARTITIONS_SKIPPED,
  PAIMON_BUCKETS_READ,
  PAIMON_BUCKETS_SKIPPED,
  PAIMON_FILES_READ,
  PAIMON_FILES_SKIPPED,
  PAIMON_ROW_GROUPS_READ,
  PAIMON_ROW_GROUPS_SKIPPED,
  PAIMON_PAGES_READ,
  PAIMON_PAGES_SKIPPED,
  PAIMON_ROWS_READ,
  PAIMON_ROWS_SKIPPED,
  PAIMON_BYTES_READ,
  PAIMON_BYTES_SKIPPED,
  PAIMON_ROWS_RETURNED,
  PAIMON_COUNTER_COUNT,
} paimon_counter;

#ifdef __cplusplus
}
#endif

#endif
