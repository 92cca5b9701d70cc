/* Prints scalars as the text that users see. */
#pragma once

#include "engine/base/limits.h"
#include "engine/data/vector/value.h"

/* Appends a decimal with all the places of its scale. With a scale of 0 it prints any integer. */
void pm_decimal_print(pm_buffer *out, pm_int128 unscaled, int32_t scale);
/* Appends what paimon_scalar_text gives. */
void pm_scalar_print(pm_buffer *out, const paimon_type *type, pm_int128 value);
/* Appends upper-case hex. */
void pm_hex_print(pm_buffer *out, pm_slice bytes);

/* Fails if a value's text has grown absurdly large. A small file can cause that by repeating a long
 * key or dictionary entry. */
static inline paimon_status pm_text_check_size(const pm_buffer *text, paimon_error *err) {
  return text->size > PM_MAX_BLOCK_BYTES ? pm_unsupported(err, "a value's text exceeds 1 GiB")
                                         : pm_buffer_check(text, err);
}

/* These let a pm_buffer build a paimon_text. The first moves the text's memory into an empty
 * buffer. The second moves it back, and returns `status` or the buffer's own failure. After a
 * failure the text is empty. */
pm_buffer pm_text_begin(paimon_text *text);
paimon_status pm_text_end(paimon_text *text, pm_buffer *buffer, paimon_status status,
                          paimon_error *err);
