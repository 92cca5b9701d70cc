/* Reads and writes the compressed column names of a Mosaic file. A name is stored as the number of
 * tokens that it shares with the name before it, and then its remaining tokens. A token is normally
 * one byte. With byte-pair encoding, each token from 0x80 up stands for two earlier tokens, and a
 * rule says which. */
#pragma once

#include "engine/format/mosaic/schema.h"

#define PM_MOSAIC_FIRST_RULE 0x80
#define PM_MOSAIC_MAX_RULES 128

/* The state for reading or writing names in order. Zero it, and read or write the rules first. */
typedef struct pm_mosaic_names {
  bool has_rules;
  size_t rule_count;
  uint8_t rules[PM_MOSAIC_MAX_RULES][2];
  pm_buffer text; /* The bytes that the tokens stand for, found by `starts` and `sizes`. */
  uint32_t starts[256];
  uint32_t sizes[256]; /* 0 for a token that has no rule. */
  /* For writing: the rules that start with each byte, longest first, chained by `next_rule`. */
  uint8_t first_rule[PM_MOSAIC_FIRST_RULE];
  uint8_t next_rule[256];
  pm_buffer ends; /* uint32_t: the offset at which each token of the previous name ends. */
  pm_buffer tokens;
} pm_mosaic_names;

/* Reads whether the names are byte-pair encoded, and if so the rules. */
paimon_status pm_mosaic_rules_read(pm_mosaic_names *names, pm_input *in, paimon_error *err);
/* Appends the next name and a NUL to `out`, in which the previous name starts at `previous`. Checks
 * that the name is valid text and sorts after the previous one. */
paimon_status pm_mosaic_name_read(pm_buffer *out, size_t previous, pm_mosaic_names *names,
                                  pm_input *in, paimon_error *err);

/* Appends the byte that names the encoding. With `pairs`, it also derives and appends the rules. */
paimon_status pm_mosaic_rules_write(pm_buffer *out, pm_mosaic_names *names,
                                    const pm_mosaic_schema *schema, bool pairs, paimon_error *err);
paimon_status pm_mosaic_name_write(pm_buffer *out, pm_mosaic_names *names,
                                   const pm_mosaic_schema *schema, size_t column,
                                   paimon_error *err);

void pm_mosaic_names_release(pm_mosaic_names *names);
