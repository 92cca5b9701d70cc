/* Plans how to decode Avro rows into columns. A plan matches the stored schema with the wanted
 * types once, so that decoding a value takes one switch and no search. */
#pragma once

#include "engine/data/vector/vector.h"
#include "engine/format/avro/schema.h"

typedef enum pm_avro_op {
  PM_AVRO_DO_SKIP, /* Passes over a value that is not wanted. */
  PM_AVRO_DO_NULL, /* Gives NULL, for the null type or a field that is not stored. */
  PM_AVRO_DO_BOOLEAN,
  PM_AVRO_DO_INT32,
  PM_AVRO_DO_INT64,
  PM_AVRO_DO_CONVERT, /* Gives an integer of another width or unit. */
  PM_AVRO_DO_FLOAT,
  PM_AVRO_DO_DOUBLE,
  PM_AVRO_DO_DECIMAL,
  PM_AVRO_DO_BYTES,
  PM_AVRO_DO_ENUM,
  PM_AVRO_DO_UUID,
  PM_AVRO_DO_LIST,  /* Runs its steps, on the vector's children, for each item. */
  PM_AVRO_DO_ROW,   /* Runs its steps once, on the vector's children. */
  PM_AVRO_DO_UNION, /* Runs the step of the stored branch, on the same vector. */
} pm_avro_op;

typedef struct pm_avro_step {
  pm_avro_op op;
  /* If the value is a union of null and `node`, the union index of `node`. Otherwise -1. */
  int8_t value_branch;
  bool repeats; /* Whether it rereads the previous step's value, for a field wanted twice. */
  size_t child; /* Which child of the enclosing vector it fills. */
  const pm_avro_node *node;
  int64_t multiplier; /* This and `divisor` convert the stored unit to the wanted one. */
  int64_t divisor;
  struct pm_avro_step *steps;
  size_t step_count;
} pm_avro_step;

/* Plans, in `arena`, the reading of `record` as the ROW `columns`. */
paimon_status pm_avro_plan(pm_avro_step *out, pm_arena *arena, const pm_avro_node *record,
                           const paimon_type *columns, paimon_error *err);

typedef struct pm_avro_decoder {
  pm_input in;         /* Must lie in a pm_buffer, since the decoder reads into the padding. */
  size_t empty_budget; /* How many more zero-byte items, like nulls, the block may claim. */
  paimon_error *err;
} pm_avro_decoder;

/* Appends one row to `batch`. If the input runs out, this may succeed with `in.failed` set. */
paimon_status pm_avro_decode_row(paimon_vector *batch, pm_avro_decoder *decoder,
                                 const pm_avro_step *plan);
/* Skips one value. If it is malformed, this sets `in->failed`. */
void pm_avro_skip(pm_input *in, const pm_avro_node *node);
