/* The bytes that carry a handle to another process:
 *
 *   "PMLT" | kind, le16 | version, le16 | payload | CRC-32 of all before it, le32
 *
 * A payload is a series of the values below. Each kind counts its own versions, and every release
 * reads all the earlier ones (test/fixtures/serialized). The checksum finds accidents only, so a
 * reader checks what it takes as it would check a file. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* These numbers are stored in the bytes, so they never change. */
typedef enum pm_serial_kind {
  PM_SERIAL_TABLE = 1,
  PM_SERIAL_READ_BUILDER = 2,
  PM_SERIAL_SPLIT = 3,
  PM_SERIAL_WRITE_BUILDER = 4,
  PM_SERIAL_COMMIT_MESSAGE = 5,
} pm_serial_kind;

/* ---- Writing ---- */

/* Writes the header into `out`, which must be empty. */
void pm_serial_begin(pm_buffer *out, pm_serial_kind kind, uint16_t version);
/* If `status` is PAIMON_OK, appends the checksum and moves the bytes into `out`. Otherwise `out` is
 * left empty. `buffer` is released in both cases. */
paimon_status pm_serial_finish(paimon_bytes *out, pm_buffer *buffer, paimon_status status,
                               paimon_error *err);

/* Flags and counts are written as integers too. */
void pm_serial_put_int(pm_buffer *out, int64_t value);
void pm_serial_put_bytes(pm_buffer *out, pm_slice bytes);
/* `text` may be NULL. */
void pm_serial_put_text(pm_buffer *out, const char *text);
void pm_serial_put_options(pm_buffer *out, const pm_options *options);
void pm_serial_put_entry(pm_buffer *out, const pm_entry *entry);
/* Leaves out `global`, the details of a search index, which reading rows does not need. */
void pm_serial_put_index_entry(pm_buffer *out, const pm_index_entry *entry);

/* ---- Reading ---- */

/* Reads a payload. After a failure every read gives zeros, so call pm_serial_check before using
 * what was read. Everything that is read is copied into `arena`. */
typedef struct pm_serial {
  pm_input in;
  pm_arena *arena;
  pm_serial_kind kind;
  uint16_t version;
  bool out_of_memory;
} pm_serial;

/* Checks the header and the checksum. Bytes of another kind fail with PAIMON_INVALID, damaged ones
 * with PAIMON_CORRUPT, and a version above `newest` with PAIMON_UNSUPPORTED. */
paimon_status pm_serial_open(pm_serial *out, pm_arena *arena, pm_serial_kind kind, uint16_t newest,
                             const void *bytes, size_t size, paimon_error *err);
paimon_status pm_serial_check(const pm_serial *s, paimon_error *err);
/* Like pm_serial_check, but also fails if any bytes are left unread. */
paimon_status pm_serial_end(pm_serial *s, paimon_error *err);

/* Marks the payload as malformed unless `holds` is true. */
static inline void pm_serial_require(pm_serial *s, bool holds) {
  if (!holds) {
    pm_input_fail(&s->in);
  }
}

int64_t pm_serial_int(pm_serial *s);
/* Reads an integer. One outside the range is a failure, and gives `least`. */
int64_t pm_serial_within(pm_serial *s, int64_t least, int64_t most);
int32_t pm_serial_int32(pm_serial *s);
bool pm_serial_flag(pm_serial *s);
/* Reads a count, and allocates a zeroed array of that many items. The count may not exceed the
 * number of bytes left. After a failure `*count` is 0. */
void *pm_serial_array(pm_serial *s, size_t *count, size_t item_size);
pm_slice pm_serial_bytes(pm_serial *s);
/* Returns NULL if NULL was written. */
const char *pm_serial_text(pm_serial *s);
/* Reads text that must not be NULL. Returns "" after a failure. */
const char *pm_serial_name(pm_serial *s);
/* The value of an option may be NULL. */
pm_options pm_serial_options(pm_serial *s);
/* These two read what the pm_serial_put_*entry functions wrote, checking ranges as a manifest's. */
void pm_serial_entry(pm_entry *out, pm_serial *s);
void pm_serial_index_entry(pm_index_entry *out, pm_serial *s);
