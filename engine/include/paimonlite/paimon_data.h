/* Types, and vectors of their values. The conventions are those of paimon.h. */
#ifndef PAIMONLITE_PAIMON_DATA_H
#define PAIMONLITE_PAIMON_DATA_H

#include "paimon_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Types ---- */

/* The comments say what a stored value means. */
typedef enum paimon_kind {
  PAIMON_BOOLEAN, /* 0 or 1. */
  PAIMON_TINYINT,
  PAIMON_SMALLINT,
  PAIMON_INT,
  PAIMON_BIGINT,
  PAIMON_FLOAT,
  PAIMON_DOUBLE,
  PAIMON_DECIMAL, /* Unscaled: INT64 up to 18 digits, else INT128. */
  PAIMON_CHAR,
  PAIMON_VARCHAR,
  PAIMON_BINARY,
  PAIMON_VARBINARY,
  PAIMON_DATE, /* Days since 1970. */
  PAIMON_TIME, /* INT32 milliseconds of the day; in bare files also INT64 nanoseconds. */
  /* Since 1970: INT64 milliseconds up to precision 3, INT64 microseconds up to 6, else INT128
   * nanoseconds. */
  PAIMON_TIMESTAMP,
  PAIMON_TIMESTAMP_LTZ,
  PAIMON_BLOB,
  PAIMON_VARIANT, /* A ROW layout of two BYTES children: value, then metadata. */
  PAIMON_ARRAY,
  PAIMON_VECTOR,
  PAIMON_MAP,
  PAIMON_MULTISET, /* Two children like a MAP: the element and its INT count. */
  PAIMON_ROW,
} paimon_kind;

/* How values lie in memory. */
typedef enum paimon_layout {
  PAIMON_LAYOUT_INT8,
  PAIMON_LAYOUT_INT16,
  PAIMON_LAYOUT_INT32,
  PAIMON_LAYOUT_INT64,
  PAIMON_LAYOUT_INT128,
  PAIMON_LAYOUT_FLOAT,
  PAIMON_LAYOUT_DOUBLE,
  PAIMON_LAYOUT_BYTES, /* 32-bit offsets into bytes. */
  PAIMON_LAYOUT_LIST,  /* 32-bit offsets into one child, or into a map's two. */
  PAIMON_LAYOUT_ROW,   /* Children as long as their parent. */
} paimon_layout;

typedef struct paimon_type paimon_type;

PAIMON_API paimon_kind paimon_type_kind(const paimon_type *type);
PAIMON_API paimon_layout paimon_type_layout(const paimon_type *type);
PAIMON_API bool paimon_type_nullable(const paimon_type *type);
/* The digits of a decimal or of a time's fraction, or the length of a string, binary or vector. */
PAIMON_API int32_t paimon_type_precision(const paimon_type *type);
PAIMON_API int32_t paimon_type_scale(const paimon_type *type);
/* The children of a nested type. `index` must be below the count. */
PAIMON_API size_t paimon_type_field_count(const paimon_type *type);
PAIMON_API const char *paimon_type_field_name(const paimon_type *type, size_t index);
PAIMON_API int32_t paimon_type_field_id(const paimon_type *type, size_t index);
PAIMON_API const paimon_type *paimon_type_field_type(const paimon_type *type, size_t index);

/* ---- Vectors: the values of one column ---- */

typedef struct paimon_vector paimon_vector;

/* A vector's memory, for reading in place. */
typedef struct paimon_view {
  paimon_layout layout;
  size_t length;
  const uint8_t *validity; /* A set bit, low bit first, marks a value; NULL if no row is NULL. */
  const void *values;      /* Fixed-width values, or offsets. */
  const uint8_t *bytes;
  /* If not NULL, the BYTES are dictionary-encoded: row i is entry indexes[i] of the offsets. */
  const uint32_t *indexes;
} paimon_view;

PAIMON_API paimon_view paimon_vector_view(const paimon_vector *vector);
PAIMON_API const paimon_vector *paimon_vector_child(const paimon_vector *vector, size_t index);

/* ---- Values as text and as numbers ---- */

__extension__ typedef __int128 paimon_int128;

/* Room for the text of any decimal, date, time or timestamp, with its NUL. */
#define PAIMON_SCALAR_TEXT_SIZE 64

/* Text that the library writes and the caller owns. Start with zeros; it can be used again. */
typedef struct paimon_text {
  char *data; /* Ends in NUL. */
  size_t size;
  size_t capacity;
} paimon_text;

PAIMON_API void paimon_text_free(paimon_text *text);

/* Replaces `out` with one value as JSON. Fails on a malformed variant. */
PAIMON_API paimon_status paimon_vector_json(paimon_text *out, const paimon_vector *vector,
                                            size_t row, const paimon_type *type, paimon_error *err);
/* Replaces `out` with the type as Paimon's SQL spells it. */
PAIMON_API paimon_status paimon_type_text(paimon_text *out, const paimon_type *type,
                                          paimon_error *err);

/* ---- Building vectors ---- */

/* Builds one column from values in the forms that docs/sql.md accepts for writing. An append that
 * fails adds nothing; with PAIMON_INVALID its message is the reason alone, and the caller names the
 * column and the value. */
typedef struct paimon_builder paimon_builder;

/* Copies `type`. */
PAIMON_API paimon_status paimon_builder_new(paimon_builder **out, const paimon_type *type,
                                            paimon_error *err);
PAIMON_API void paimon_builder_free(paimon_builder *builder);

/* Fails if the type is NOT NULL. */
PAIMON_API paimon_status paimon_builder_append_null(paimon_builder *builder, paimon_error *err);
/* For booleans, numbers and variants. A string takes a number as Java prints it, so pass text
 * where another spelling is wanted. */
PAIMON_API paimon_status paimon_builder_append_int64(paimon_builder *builder, int64_t number,
                                                     paimon_error *err);
PAIMON_API paimon_status paimon_builder_append_double(paimon_builder *builder, double number,
                                                      paimon_error *err);
/* For every type: JSON for nested ones and variants, and the bytes as they are for binary. */
PAIMON_API paimon_status paimon_builder_append_text(paimon_builder *builder, const char *text,
                                                    size_t size, paimon_error *err);
/* For binary, and for strings if the bytes are UTF-8. */
PAIMON_API paimon_status paimon_builder_append_bytes(paimon_builder *builder, const void *bytes,
                                                     size_t size, paimon_error *err);
/* Exactly the value in a row of `vector`, which is of the same type; no check applies to it. */
PAIMON_API paimon_status paimon_builder_append_row(paimon_builder *builder,
                                                   const paimon_vector *vector, size_t row,
                                                   paimon_error *err);

PAIMON_API size_t paimon_builder_length(const paimon_builder *builder);
/* Hands over the rows, and leaves the builder empty and ready for more. */
PAIMON_API paimon_status paimon_builder_finish(paimon_vector **out, paimon_builder *builder,
                                               paimon_error *err);
/* The same for builders of one length, as the columns of a batch. A failure changes none. */
PAIMON_API paimon_status paimon_builder_finish_batch(paimon_vector **out,
                                                     paimon_builder *const *builders, size_t count,
                                                     paimon_error *err);

/* ---- Arrow ---- */

/* The Arrow type of `type`. A timestamp keeps its stored unit, in 64 bits; a VECTOR is a fixed-size
 * list, a MULTISET a map to counts, and a VARIANT a struct of its two parts. */
PAIMON_API paimon_status paimon_type_export(struct ArrowSchema *out, const paimon_type *type,
                                            paimon_error *err);
/* The vector as an array of that Arrow type, sharing memory wherever the layouts agree. It may
 * outlive the vector. Fails on what Arrow cannot hold: nanoseconds beyond 64 bits, a NULL key. */
PAIMON_API paimon_status paimon_vector_export(struct ArrowArray *out, const paimon_vector *vector,
                                              const paimon_type *type, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
