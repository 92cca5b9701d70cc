/* Scalars as the text that users see. */
#pragma once

#include "engine/base/limits.h"
#include "engine/data/vector/value.h"

/* Appends a decimal with its full scale; at scale 0, any integer. */
void pm_decimal_print(pm_buffer *out, pm_int128 unscaled, int32_t scale);
/* Appends what paimon_scalar_text gives. */
void pm_scalar_print(pm_buffer *out, const paimon_type *type, pm_int128 value);
/* Appends upper-case hex. */
void pm_hex_print(pm_buffer *out, pm_slice bytes);

/* Fails once text has outgrown any use, as repeated keys and dictionary entries can make it. */
static inline paimon_status pm_text_check_size(const pm_buffer *text, paimon_error *err) {
  return text->size > PM_MAX_BLOCK_BYTES ? pm_unsupported(err, "a value's text exceeds 1 GiB")
                                         : pm_buffer_check(text, err);
}

/* Empties `text` and moves its memory into a buffer; pm_text_end moves it back. That returns
 * `status`, or the buffer's own failure, and leaves the text empty on either. */
pm_buffer pm_text_begin(paimon_text *text);
paimon_status pm_text_end(paimon_text *text, pm_buffer *buffer, paimon_status status,
                          paimon_error *err);
