/* The Variant encoding, a binary form of JSON that Paimon shares with Parquet and Spark. A variant
 * is two byte strings. The metadata lists the keys of its objects: a header byte, a count, offsets,
 * and the keys' text. The value is a type byte and then a scalar's bytes, or for a container (an
 * object or array) a count, an object's key numbers, the items' offsets, and the items. Everything
 * that reads a variant checks it, and fails with PAIMON_CORRUPT. */
#pragma once

#include "engine/base/json.h"
#include "engine/data/text/json_scanner.h"
#include "engine/data/vector/vector.h"

/* The encoding's primitive type ids, then the two containers. STRING also covers its short form. */
typedef enum pm_variant_kind {
  PM_VARIANT_NULL,
  PM_VARIANT_TRUE,
  PM_VARIANT_FALSE,
  PM_VARIANT_INT8,
  PM_VARIANT_INT16,
  PM_VARIANT_INT32,
  PM_VARIANT_INT64,
  PM_VARIANT_DOUBLE,
  PM_VARIANT_DECIMAL4,
  PM_VARIANT_DECIMAL8,
  PM_VARIANT_DECIMAL16,
  PM_VARIANT_DATE,
  PM_VARIANT_INSTANT_MICROS,
  PM_VARIANT_TIMESTAMP_MICROS,
  PM_VARIANT_FLOAT,
  PM_VARIANT_BINARY,
  PM_VARIANT_STRING,
  PM_VARIANT_TIME_MICROS,
  PM_VARIANT_INSTANT_NANOS,
  PM_VARIANT_TIMESTAMP_NANOS,
  PM_VARIANT_UUID,
  PM_VARIANT_OBJECT,
  PM_VARIANT_ARRAY,
} pm_variant_kind;

/* The low two bits of a value's first byte. */
enum { PM_VARIANT_PRIMITIVE, PM_VARIANT_SHORT_STRING, PM_VARIANT_OBJECT_TAG, PM_VARIANT_ARRAY_TAG };

/* ---- Reading. The results borrow from the input bytes. ---- */

typedef struct pm_variant_keys {
  size_t count;
  size_t width; /* The bytes in one offset. */
  const uint8_t *offsets;
  pm_slice text;
} pm_variant_keys;

paimon_status pm_variant_keys_open(pm_variant_keys *out, pm_slice metadata, paimon_error *err);

typedef struct pm_variant {
  pm_variant_kind kind;
  pm_slice whole;   /* All of its bytes. */
  pm_slice payload; /* The bytes after its header. For a container, these are its items. */
  size_t count;     /* The number of items in a container. */
  size_t id_width;
  size_t offset_width;
  const uint8_t *ids;
  const uint8_t *offsets;
} pm_variant;

/* Reads the value at the start of `bytes`. */
paimon_status pm_variant_open(pm_variant *out, pm_slice bytes, paimon_error *err);
/* These give a container's item, and an object's key, at an `index` below the count. */
paimon_status pm_variant_item(pm_variant *out, const pm_variant *container, size_t index,
                              paimon_error *err);
paimon_status pm_variant_key(pm_slice *out, const pm_variant *object, size_t index,
                             const pm_variant_keys *keys, paimon_error *err);

/* A walk through one variant. In a damaged variant, items can overlap so that a few bytes describe
 * a huge tree. So a walk fails once it has visited more bytes than the variant has. */
typedef struct pm_variant_walk {
  pm_variant_keys keys;
  size_t bytes_left;
} pm_variant_walk;

/* Counts a visit to `value`, which is nested `depth` deep, and fails if the walk is too long. */
paimon_status pm_variant_visit(pm_variant_walk *walk, const pm_variant *value, int depth,
                               paimon_error *err);

/* Appends what Java's toJson gives in UTC. */
paimon_status pm_variant_json(pm_buffer *out, pm_slice value, pm_slice metadata, paimon_error *err);

/* ---- Writing ---- */

/* Builds variants one after another, laid out as Java's builder does it. Initialise it with zeros.
 * A failed allocation is reported by pm_variant_finish. */
typedef struct pm_variant_writer {
  pm_buffer value;
  pm_buffer items; /* The items of the containers that are not yet ended. */
  pm_map key_ids;
  pm_buffer key_text;
  pm_buffer key_ends; /* A uint32_t for each key: where it ends in `key_text`. */
} pm_variant_writer;

/* Where a container starts. */
typedef struct pm_variant_mark {
  size_t position;
  size_t first_item;
} pm_variant_mark;

/* Writes a scalar of fixed size, whose value is the first `size` bytes at `payload`. */
void pm_variant_put(pm_variant_writer *writer, pm_variant_kind kind, const void *payload,
                    size_t size);
void pm_variant_put_integer(pm_variant_writer *writer, int64_t value);
void pm_variant_put_decimal(pm_variant_writer *writer, pm_int128 unscaled, int32_t scale);
/* Writes a STRING or a BINARY. */
void pm_variant_put_bytes(pm_variant_writer *writer, pm_variant_kind kind, pm_slice bytes);

/* To write a container, call pm_variant_begin. For each item, call pm_variant_element or
 * pm_variant_member and then write its value. Finish with pm_variant_end, until which the keys must
 * stay valid. Two equal keys fail with PAIMON_INVALID. */
pm_variant_mark pm_variant_begin(const pm_variant_writer *writer);
void pm_variant_element(pm_variant_writer *writer);
paimon_status pm_variant_member(pm_variant_writer *writer, pm_slice key, paimon_error *err);
paimon_status pm_variant_end(pm_variant_writer *writer, pm_variant_mark mark, pm_variant_kind kind,
                             paimon_error *err);

/* Copies a value of another variant, in which it is nested `depth` deep. */
paimon_status pm_variant_put_copy(pm_variant_writer *writer, const pm_variant *value,
                                  pm_variant_walk *walk, int depth, paimon_error *err);
/* Writes a JSON value, with numbers typed as Java types them. Fails with PAIMON_INVALID. */
paimon_status pm_variant_put_json(pm_variant_writer *writer, const pm_json_value *json, int depth,
                                  paimon_error *err);

/* Appends what was written to a VARIANT vector as one row. */
paimon_status pm_variant_finish(pm_variant_writer *writer, paimon_vector *vector,
                                paimon_error *err);
/* Readies the writer for the next variant, even if the last one failed. */
void pm_variant_reset(pm_variant_writer *writer);
void pm_variant_writer_release(pm_variant_writer *writer);
