/* The Variant encoding, which Paimon shares with Parquet and Spark: a value, and metadata that
 * holds the keys of its objects. Everything that reads it checks it, and fails with
 * PAIMON_CORRUPT. */
#pragma once

#include "engine/base/json.h"
#include "engine/data/text/json_scanner.h"
#include "engine/data/vector/vector.h"

/* The encoding's own numbers, then the two containers. A short string counts as a STRING. */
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

/* ---- Reading. All of it borrows from the bytes. ---- */

typedef struct pm_variant_keys {
  size_t count;
  size_t width; /* Of an offset. */
  const uint8_t *offsets;
  pm_slice text;
} pm_variant_keys;

paimon_status pm_variant_keys_open(pm_variant_keys *out, pm_slice metadata, paimon_error *err);

/* One value. */
typedef struct pm_variant {
  pm_variant_kind kind;
  pm_slice whole;   /* All of its bytes. */
  pm_slice payload; /* What follows its header; of a container, its items. */
  size_t count;     /* Of a container's items. */
  size_t id_width;
  size_t offset_width;
  const uint8_t *ids;
  const uint8_t *offsets;
} pm_variant;

/* The value at the start of `bytes`. */
paimon_status pm_variant_open(pm_variant *out, pm_slice bytes, paimon_error *err);
/* An item of a container, and the key of an object's. `index` is below the count. */
paimon_status pm_variant_item(pm_variant *out, const pm_variant *container, size_t index,
                              paimon_error *err);
paimon_status pm_variant_key(pm_slice *out, const pm_variant *object, size_t index,
                             const pm_variant_keys *keys, paimon_error *err);

/* A walk through one variant. Items may overlap, which would let a few bytes stand for a huge
 * tree, so a walk may visit no more bytes than there are. */
typedef struct pm_variant_walk {
  pm_variant_keys keys;
  size_t bytes_left;
} pm_variant_walk;

/* Accounts for a visit to `value`, which lies `depth` containers down. */
paimon_status pm_variant_visit(pm_variant_walk *walk, const pm_variant *value, int depth,
                               paimon_error *err);

/* Appends what Java's toJson gives in UTC. */
paimon_status pm_variant_json(pm_buffer *out, pm_slice value, pm_slice metadata, paimon_error *err);

/* ---- Writing ---- */

/* Builds variants one after another, as Java's builder lays them out. Zero-initialised is empty.
 * As with a buffer, a failed allocation shows at the end. */
typedef struct pm_variant_writer {
  pm_buffer value;
  pm_buffer items; /* Of the containers that are open. */
  pm_map key_ids;
  pm_buffer key_text;
  pm_buffer key_ends; /* uint32_t. */
} pm_variant_writer;

/* Where a container starts. */
typedef struct pm_variant_mark {
  size_t position;
  size_t first_item;
} pm_variant_mark;

/* A value of fixed size, from the low bytes of `payload`. */
void pm_variant_put(pm_variant_writer *writer, pm_variant_kind kind, const void *payload,
                    size_t size);
void pm_variant_put_integer(pm_variant_writer *writer, int64_t value);
void pm_variant_put_decimal(pm_variant_writer *writer, pm_int128 unscaled, int32_t scale);
/* A STRING or BINARY. */
void pm_variant_put_bytes(pm_variant_writer *writer, pm_variant_kind kind, pm_slice bytes);

/* A container is a begin; for each item its announcement and then its value; and an end. A key
 * must last until then. Two equal keys fail with PAIMON_INVALID. */
pm_variant_mark pm_variant_begin(const pm_variant_writer *writer);
void pm_variant_element(pm_variant_writer *writer);
paimon_status pm_variant_member(pm_variant_writer *writer, pm_slice key, paimon_error *err);
paimon_status pm_variant_end(pm_variant_writer *writer, pm_variant_mark mark, pm_variant_kind kind,
                             paimon_error *err);

/* A value of another variant, `depth` containers down. */
paimon_status pm_variant_put_copy(pm_variant_writer *writer, const pm_variant *value,
                                  pm_variant_walk *walk, int depth, paimon_error *err);
/* A JSON value, with numbers typed as Java types them. Fails with PAIMON_INVALID. */
paimon_status pm_variant_put_json(pm_variant_writer *writer, const pm_json_value *json, int depth,
                                  paimon_error *err);

/* Appends what was written to a VARIANT vector as one row. */
paimon_status pm_variant_finish(pm_variant_writer *writer, paimon_vector *vector,
                                paimon_error *err);
/* Readies the writer for the next variant, whatever became of the last. */
void pm_variant_reset(pm_variant_writer *writer);
void pm_variant_writer_release(pm_variant_writer *writer);
