/* Reads Avro's object container. It has a header with the schema, the codec and a sync marker, and
 * then blocks of rows, each followed by that marker. */
#pragma once

#include "engine/format/avro/schema.h"
#include "engine/format/format.h"
#include "engine/io/codec/codec.h"

#define PM_AVRO_MAGIC "Obj\x01"
#define PM_AVRO_SYNC_SIZE 16

typedef struct pm_avro_block {
  uint64_t offset; /* Where its stored rows start in the file. */
  uint32_t size;
  uint32_t rows; /* It is never 0. */
} pm_avro_block;

/* Avro has no footer, so this holds the header and a list of the blocks. A group (format.h) is
 * several consecutive blocks, since one is too little work for a thread. */
typedef struct pm_avro_footer {
  pm_footer base;
  pm_arena arena;
  const struct parsed_schema *parsed; /* Owns `schema`. */
  const pm_avro_node *schema;         /* The schema of a row, as it is stored. */
  /* The row's columns. A schema that is not a record becomes one column named "value". */
  const pm_avro_node *record;
  /* If the schema is a union such as [null, record], the record's index in it. Otherwise -1. */
  int64_t record_branch;
  pm_codec codec;
  pm_buffer blocks;       /* An array of pm_avro_block. */
  pm_buffer group_blocks; /* size_t: the first block of each group, then the block count. */
  pm_buffer group_starts; /* The int64_t array behind `base.group_starts`. */
} pm_avro_footer;

/* Finds the codec that the header's `avro.codec` names, and refuses an unknown one. */
paimon_status pm_avro_codec_named(pm_codec *out, pm_slice name, paimon_error *err);

paimon_status pm_avro_read_footer(pm_footer **out, pm_file *file, pm_cache *cache,
                                  paimon_error *err);

/* Decompresses a stored block, replacing the content of `out`. */
paimon_status pm_avro_unpack(pm_buffer *out, pm_codec_state *state, pm_codec codec, pm_slice stored,
                             paimon_error *err);
/* Compresses the encoded rows of a block, and appends the result. */
paimon_status pm_avro_pack(pm_buffer *out, pm_codec_state *state, pm_codec codec, int level,
                           pm_slice rows, paimon_error *err);

/* Defined in writer.c, for the pm_format in reader.c. */
extern const pm_format_writer pm_avro_writer;
