/* The bytes that carry a handle to another process:
 *
 *   "PMLT" | kind, le16 | version, le16 | payload | CRC-32 of all before it, le32
 *
 * A payload is a series of the values below. Each kind counts its own versions, and every release
 * reads all the earlier ones (test/fixtures/serialized). The checksum finds accidents only, so a
 * reader checks what it takes as it would check a file. */
#pragma once

#include "engine/meta/manifest/manifest.h"

/* These numbers are in the bytes. */
typedef enum pm_serial_kind {
  PM_SERIAL_TABLE = 1,
  PM_SERIAL_READ_BUILDER = 2,
  PM_SERIAL_SPLIT = 3,
  PM_SERIAL_WRITE_BUILDER = 4,
  PM_SERIAL_COMMIT_MESSAGE = 5,
} pm_serial_kind;

/* ---- Writing ---- */

/* `out` is empty. */
void pm_serial_begin(pm_buffer *out, pm_serial_kind kind, uint16_t version);
/* If `status` is PAIMON_OK, seals the bytes and moves them into `out`; otherwise `out` is left with
 * none. Releases `buffer` in any case. */
paimon_status pm_serial_finish(paimon_bytes *out, pm_buffer *buffer, paimon_status status,
                               paimon_error *err);

/* Also for flags and counts. */
void pm_serial_put_int(pm_buffer *out, int64_t value);
void pm_serial_put_bytes(pm_buffer *out, pm_slice bytes);
/* `text` may be NULL. */
void pm_serial_put_text(pm_buffer *out, const char *text);
void pm_serial_put_options(pm_buffer *out, const pm_options *options);
void pm_serial_put_entry(pm_buffer *out, const pm_entry *entry);
/* Without `global`. */
void pm_serial_put_index_entry(pm_buffer *out, const pm_index_entry *entry);

/* ---- Reading ---- */

/* As with pm_input, a failure sticks and yields zeros: call pm_serial_check before using what was
 * read. Everything is copied into `arena`. */
typedef struct pm_serial {
  pm_input in;
  pm_arena *arena;
  pm_serial_kind kind;
  uint16_t version;
  bool out_of_memory;
} pm_serial;

/* Another kind is PAIMON_INVALID, damage PAIMON_CORRUPT, and a version above `newest`
 * PAIMON_UNSUPPORTED. */
paimon_status pm_serial_open(pm_serial *out, pm_arena *arena, pm_serial_kind kind, uint16_t newest,
                             const void *bytes, size_t size, paimon_error *err);
paimon_status pm_serial_check(const pm_serial *s, paimon_error *err);
/* The same, and no byte may be left. */
paimon_status pm_serial_end(pm_serial *s, paimon_error *err);

/* Fails the reading unless `holds`. */
static inline void pm_serial_require(pm_serial *s, bool holds) {
  if (!holds) {
    pm_input_fail(&s->in);
  }
}

int64_t pm_serial_int(pm_serial *s);
/* Fails, and gives `least`, outside the range. */
int64_t pm_serial_within(pm_serial *s, int64_t least, int64_t most);
int32_t pm_serial_int32(pm_serial *s);
bool pm_serial_flag(pm_serial *s);
/* Reads a count of items, each of at least a byte, and gives zeroed room for them. After a failure
 * `*count` is 0. */
void *pm_serial_array(pm_serial *s, size_t *count, size_t item_size);
pm_slice pm_serial_bytes(pm_serial *s);
/* NULL if that was written. */
const char *pm_serial_text(pm_serial *s);
/* Text that must not be NULL; "" after a failure. */
const char *pm_serial_name(pm_serial *s);
/* Values may be NULL. */
pm_options pm_serial_options(pm_serial *s);
/* These check what loading a manifest checks. */
void pm_serial_entry(pm_entry *out, pm_serial *s);
void pm_serial_index_entry(pm_index_entry *out, pm_serial *s);
