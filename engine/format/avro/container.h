/* Avro's object container: a header with the schema, the codec and a sync marker, then blocks of
 * rows, each followed by that marker. */
#pragma once

#include "engine/format/avro/schema.h"
#include "engine/format/format.h"
#include "engine/io/codec/codec.h"

#define PM_AVRO_MAGIC "Obj\x01"
#define PM_AVRO_SYNC_SIZE 16

typedef struct pm_avro_block {
  uint64_t offset; /* Of its stored content. */
  uint32_t size;
  uint32_t rows; /* Not 0. */
} pm_avro_block;

/* A group is a run of blocks, since one block is too little work to hand to a thread. */
typedef struct pm_avro_footer {
  pm_footer base;
  pm_arena arena;
  const pm_avro_node *schema; /* A row as it is stored. */
  const pm_avro_node *record; /* Its columns. A schema that is no record is one column, "value". */
  int64_t record_branch;      /* If each row starts with a branch of a union, that one; else -1. */
  pm_codec codec;
  pm_buffer blocks;       /* Of pm_avro_block. */
  pm_buffer group_blocks; /* Of size_t: the first block of each group, then the block count. */
  pm_buffer group_starts; /* Of int64_t. */
} pm_avro_footer;

/* The codec that `avro.codec` names. Refuses an unknown one by name. */
paimon_status pm_avro_codec_named(pm_codec *out, pm_slice name, paimon_error *err);

/* Reads the header and finds every block. */
paimon_status pm_avro_read_footer(pm_footer **out, pm_file *file, paimon_error *err);

/* Replaces the content of `out` with the encoded rows of a block. */
paimon_status pm_avro_unpack(pm_buffer *out, pm_codec_state *state, pm_codec codec, pm_slice stored,
                             paimon_error *err);
/* Appends the stored form of encoded rows. */
paimon_status pm_avro_pack(pm_buffer *out, pm_codec_state *state, pm_codec codec, int level,
                           pm_slice rows, paimon_error *err);

/* The format's table in reader.c points to this, which writer.c defines. */
extern const pm_format_writer pm_avro_writer;
