/* Collects a Mosaic page (one column of one row group), and encodes it when the group ends. */
#pragma once

#include "engine/format/dictionary.h"
#include "engine/format/mosaic/footer.h"

/* The caller zeroes it and sets `type`. */
typedef struct pm_mosaic_page_writer {
  const pm_mosaic_type *type;
  size_t rows;
  size_t null_count;
  pm_buffer nulls;  /* A bitmap of all rows. It stays empty until there is a NULL. */
  pm_buffer values; /* PLAIN values. Encoding may drop them, or put dictionary indexes here. */
  pm_mosaic_encoding encoding;
  pm_buffer entries; /* After encoding: the constant, or the dictionary and its size. */
} pm_mosaic_page_writer;

/* Appends the stored form of a value that is not NULL. */
paimon_status pm_mosaic_write_value(pm_buffer *out, const paimon_type *type, pm_value value,
                                    paimon_error *err);

/* Adds rows of `vector`. For an ARRAY or MAP, the items go to the pages from `children` on. */
paimon_status pm_mosaic_page_append(pm_mosaic_page_writer *page, pm_mosaic_page_writer *children,
                                    const paimon_vector *vector, size_t start, size_t count,
                                    paimon_error *err);

/* The limits of a dictionary, and memory for one thread to build one in. */
typedef struct pm_mosaic_encoder {
  size_t max_entries;
  size_t max_bytes;
  pm_dictionary dictionary;
  pm_buffer sorted;
  pm_buffer renumbered;
  pm_buffer indexes;
} pm_mosaic_encoder;

paimon_status pm_mosaic_page_encode(pm_mosaic_page_writer *page, pm_mosaic_encoder *encoder,
                                    paimon_error *err);
void pm_mosaic_encoder_release(pm_mosaic_encoder *encoder);

void pm_mosaic_page_reset(pm_mosaic_page_writer *page);

/* The type of the values that the page itself stores. For an ARRAY or MAP they are INT lengths. */
static inline const paimon_type *pm_mosaic_page_type(const pm_mosaic_page_writer *page) {
  return pm_type_is_nested(page->type->type) ? &pm_type_int : page->type->type;
}
