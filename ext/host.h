/* Helpers for calling SQLite, and for translating between its errors and the engine's. The "host"
 * is the SQLite that has loaded the extension.
 *
 * Functions in ext/ that can fail take a paimon_error, as the engine's do. Only the callbacks that
 * SQLite calls turn it into a result code. */
#pragma once

#include <sqlite3ext.h>
#include <stdlib.h>
#include <string.h>

#include "paimonlite/paimon_table.h"

SQLITE_EXTENSION_INIT3

/* Whether the host was compiled with one of SQLite's optional functions. Where we are linked with
 * SQLite itself, the linker has checked that. */
#ifdef SQLITE_CORE
#define HOST_HAS(function) true
#else
#define HOST_HAS(function) (sqlite3_api->function != NULL)
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, as `a` is below, equal to or above `b`. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
/* The position of something that is not there. */
#define ABSENT SIZE_MAX

/* Returns from the calling function if `call` fails. */
#define TRY(call)                            \
  do {                                       \
    const paimon_status try_status = (call); \
    if (try_status != PAIMON_OK) {           \
      return try_status;                     \
    }                                        \
  } while (0)

/* Stores the result of `call` in the local `status`, and jumps to the label `done` if it failed. */
#define STEP(call)             \
  do {                         \
    status = (call);           \
    if (status != PAIMON_OK) { \
      goto done;               \
    }                          \
  } while (0)

/* As TRY, for a call and a calling function that both return one of SQLite's result codes. */
#define TRY_SQLITE(call)         \
  do {                           \
    const int try_code = (call); \
    if (try_code != SQLITE_OK) { \
      return try_code;           \
    }                            \
  } while (0)

/* Returns from the calling function, which has an `err`, if an allocation gave NULL. */
#define ALLOCATED(pointer)   \
  do {                       \
    if ((pointer) == NULL) { \
      return no_memory(err); \
    }                        \
  } while (0)

void describe_failure(paimon_error *err, paimon_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills `err` and yields `code`. */
#define fail(err, code, ...) (describe_failure((err), (code), __VA_ARGS__), (paimon_status)(code))
#define no_memory(err) fail(err, PAIMON_NO_MEMORY, "out of memory")

/* Translates the result code of a call on `db`. For a failure, `err` gets SQLite's message. */
paimon_status host_status(sqlite3 *db, int code, paimon_error *err);
/* Returns the next running statement after `statement`, or the first if that is NULL. Returns NULL
 * when there are no more. */
sqlite3_stmt *host_next_running(sqlite3 *db, sqlite3_stmt *statement);
/* The same, but only for statements that write. */
sqlite3_stmt *host_next_writing(sqlite3 *db, sqlite3_stmt *statement);
bool host_schema_has_file(sqlite3 *db, const char *schema);

/* These take SQL as a format for sqlite3_mprintf. */
paimon_status host_run(sqlite3 *db, paimon_error *err, const char *format, ...);
paimon_status host_prepare(sqlite3_stmt **out, sqlite3 *db, paimon_error *err, const char *format,
                           ...);
/* Reads the first `count` columns of a query's first row, or zeros if it has no row. */
paimon_status host_integers(int64_t *out, size_t count, sqlite3 *db, paimon_error *err,
                            const char *format, ...);

/* These hand a failure to SQLite, and do nothing for PAIMON_OK. The first also returns the result
 * code. */
int report_to_table(sqlite3_vtab *vtab, paimon_status status, const paimon_error *err);
void report_to_function(sqlite3_context *context, paimon_status status, const paimon_error *err);
int result_code(paimon_status status);
