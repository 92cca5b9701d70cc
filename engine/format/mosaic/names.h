/* Column names. Each repeats some tokens of the name before and adds its own. A token is a byte,
 * or, where there are rules, from 0x80 up stands for the pair of earlier tokens in its rule. */
#pragma once

#include "engine/format/mosaic/schema.h"

#define PM_MOSAIC_FIRST_RULE 0x80
#define PM_MOSAIC_MAX_RULES 128

/* Zero-initialised, then given its rules, is ready to read or to write names in their order. */
typedef struct pm_mosaic_names {
  bool has_rules;
  size_t rule_count;
  uint8_t rules[PM_MOSAIC_MAX_RULES][2];
  pm_buffer text; /* What the tokens stand for. */
  uint32_t starts[256];
  uint32_t sizes[256]; /* 0 for a token that has no rule. */
  /* For writing: the rules that start with each byte, longest first, chained by `next_rule`. */
  uint8_t first_rule[PM_MOSAIC_FIRST_RULE];
  uint8_t next_rule[256];
  pm_buffer ends; /* Of uint32_t: where each token of the last name ends in it. */
  pm_buffer tokens;
} pm_mosaic_names;

/* Reads the kind of encoding and its rules. */
paimon_status pm_mosaic_rules_read(pm_mosaic_names *names, pm_input *in, paimon_error *err);
/* Appends the next name and a NUL to `out`, in which the last name starts at `previous`. Checks
 * that it is text and follows the last in order. */
paimon_status pm_mosaic_name_read(pm_buffer *out, size_t previous, pm_mosaic_names *names,
                                  pm_input *in, paimon_error *err);

/* Appends the kind of encoding and, with `pairs`, rules that suit the names of `schema`. */
paimon_status pm_mosaic_rules_write(pm_buffer *out, pm_mosaic_names *names,
                                    const pm_mosaic_schema *schema, bool pairs, paimon_error *err);
paimon_status pm_mosaic_name_write(pm_buffer *out, pm_mosaic_names *names,
                                   const pm_mosaic_schema *schema, size_t column,
                                   paimon_error *err);

void pm_mosaic_names_release(pm_mosaic_names *names);
