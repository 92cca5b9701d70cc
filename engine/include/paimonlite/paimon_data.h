/* Column types, vectors that hold a column's values, and their conversion to text and to Arrow. */
#ifndef PAIMONLITE_PAIMON_DATA_H
#define PAIMONLITE_PAIMON_DATA_H

#include "paimon_base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Types ---- */

/* The kinds of type. The comments say how a value of that kind is stored in a vector. */
typedef enum paimon_kind {
  PAIMON_BOOLEAN, /* 0 or 1. */
  PAIMON_TINYINT,
  PAIMON_SMALLINT,
  PAIMON_INT,
  PAIMON_BIGINT,
  PAIMON_FLOAT,
  PAIMON_DOUBLE,
  PAIMON_DECIMAL, /* The unscaled integer: INT64 up to 18 digits, otherwise INT128. */
  PAIMON_CHAR,
  PAIMON_VARCHAR,
  PAIMON_BINARY,
  PAIMON_VARBINARY,
  PAIMON_DATE, /* Days since 1970. */
  PAIMON_TIME, /* INT32 milliseconds of the day. Plain data files may have INT64 nanoseconds. */
  /* Both timestamps count from 1970: in INT64 milliseconds up to precision 3, in INT64 microseconds
   * up to precision 6, and otherwise in INT128 nanoseconds. */
  PAIMON_TIMESTAMP,
  PAIMON_TIMESTAMP_LTZ,
  PAIMON_BLOB,
  PAIMON_VARIANT, /* A ROW layout of two BYTES children: value, then metadata. */
  PAIMON_ARRAY,
  PAIMON_VECTOR,
  PAIMON_MAP,
  PAIMON_MULTISET, /* Like a MAP from each element to its INT count. */
  PAIMON_ROW,
} paimon_kind;

/* How the values of a vector are laid out in memory. */
typedef enum paimon_layout {
  PAIMON_LAYOUT_INT8,
  PAIMON_LAYOUT_INT16,
  PAIMON_LAYOUT_INT32,
  PAIMON_LAYOUT_INT64,
  PAIMON_LAYOUT_INT128,
  PAIMON_LAYOUT_FLOAT,
  PAIMON_LAYOUT_DOUBLE,
  PAIMON_LAYOUT_BYTES, /* 32-bit offsets into bytes. */
  PAIMON_LAYOUT_LIST,  /* 32-bit offsets into one child, or a map's two children. */
  PAIMON_LAYOUT_ROW,   /* One child for each field, as long as the parent. */
} paimon_layout;

typedef struct paimon_type paimon_type;

PAIMON_API paimon_kind paimon_type_kind(const paimon_type *type);
PAIMON_API paimon_layout paimon_type_layout(const paimon_type *type);
PAIMON_API bool paimon_type_nullable(const paimon_type *type);
/* Returns the digits of a decimal or of a second's fraction, or the length of a string, a binary
 * value or a VECTOR. */
PAIMON_API int32_t paimon_type_precision(const paimon_type *type);
PAIMON_API int32_t paimon_type_scale(const paimon_type *type);
/* These describe the children of a nested type. `index` must be below the count. */
PAIMON_API size_t paimon_type_field_count(const paimon_type *type);
PAIMON_API const char *paimon_type_field_name(const paimon_type *type, size_t index);
PAIMON_API int32_t paimon_type_field_id(const paimon_type *type, size_t index);
PAIMON_API const paimon_type *paimon_type_field_type(const paimon_type *type, size_t index);

/* ---- Vectors: the values of one column ---- */

typedef struct paimon_vector paimon_vector;

/* Pointers into a vector's memory, so that its values can be read without copying. */
typedef struct paimon_view {
  paimon_layout layout;
  size_t length;
  /* One bit for each row, lowest bit first, which is set if the row has a value. The pointer is
   * NULL if every row has one. */
  const uint8_t *validity;
  const void *values; /* Fixed-width values, or offsets. */
  const uint8_t *bytes;
  /* If not NULL, `values` and `bytes` hold a dictionary, and row i has its string indexes[i]. */
  const uint32_t *indexes;
} paimon_view;

PAIMON_API paimon_view paimon_vector_view(const paimon_vector *vector);
PAIMON_API const paimon_vector *paimon_vector_child(const paimon_vector *vector, size_t index);

/* ---- Values as text and as numbers ---- */

__extension__ typedef __int128 paimon_int128;

/* A buffer of this size holds the text of any decimal, date, time or timestamp, with its NUL. */
#define PAIMON_SCALAR_TEXT_SIZE 64

/* A buffer that the caller owns and the library writes text into. Zero it first; it can be
 * reused. */
typedef struct paimon_text {
  char *data; /* Ends in NUL. */
  size_t size;
  size_t capacity;
} paimon_text;

PAIMON_API void paimon_text_free(paimon_text *text);

/* Replaces the text of `out` with the value in `row` as JSON. Fails on a malformed variant. */
PAIMON_API paimon_status paimon_vector_json(paimon_text *out, const paimon_vector *vector,
                                            size_t row, const paimon_type *type, paimon_error *err);
/* Replaces the text of `out` with the type's name in Paimon's SQL, such as DECIMAL(10, 2). */
PAIMON_API paimon_status paimon_type_text(paimon_text *out, const paimon_type *type,
                                          paimon_error *err);

/* ---- Building vectors ---- */

/* Builds the vector of one column from values in the forms that docs/writing.md accepts. A failed
 * append adds nothing. If it fails with PAIMON_INVALID, the message gives only the reason, so that
 * the caller can add the column's name and the value. */
typedef struct paimon_builder paimon_builder;

/* The builder keeps its own copy of `type`. */
PAIMON_API paimon_status paimon_builder_new(paimon_builder **out, const paimon_type *type,
                                            paimon_error *err);
PAIMON_API void paimon_builder_free(paimon_builder *builder);

/* Fails if the type is NOT NULL. */
PAIMON_API paimon_status paimon_builder_append_null(paimon_builder *builder, paimon_error *err);
/* These two append to a boolean, numeric, variant or string column. A string column gets the number
 * as Java prints it, so append text if you want another spelling. */
PAIMON_API paimon_status paimon_builder_append_int64(paimon_builder *builder, int64_t number,
                                                     paimon_error *err);
PAIMON_API paimon_status paimon_builder_append_double(paimon_builder *builder, double number,
                                                      paimon_error *err);
/* Appends to a column of any type. For a nested type or a variant the text is JSON, and a binary
 * column takes its bytes unchanged. */
PAIMON_API paimon_status paimon_builder_append_text(paimon_builder *builder, const char *text,
                                                    size_t size, paimon_error *err);
/* Appends to a binary column, or to a string column if the bytes are UTF-8. */
PAIMON_API paimon_status paimon_builder_append_bytes(paimon_builder *builder, const void *bytes,
                                                     size_t size, paimon_error *err);
/* Copies the value in `row` of `vector`, which has the builder's type, without checking it. */
PAIMON_API paimon_status paimon_builder_append_row(paimon_builder *builder,
                                                   const paimon_vector *vector, size_t row,
                                                   paimon_error *err);

PAIMON_API size_t paimon_builder_length(const paimon_builder *builder);
/* Moves the rows into a new vector, and leaves the builder empty and ready for more. */
PAIMON_API paimon_status paimon_builder_finish(paimon_vector **out, paimon_builder *builder,
                                               paimon_error *err);
/* Moves the rows of several builders of equal length into one batch, which is a ROW vector with a
 * child for each builder. After a failure every builder still has its rows. */
PAIMON_API paimon_status paimon_builder_finish_batch(paimon_vector **out,
                                                     paimon_builder *const *builders, size_t count,
                                                     paimon_error *err);

/* ---- Arrow ---- */

/* Gives the Arrow type for `type`. A timestamp has 64 bits and keeps its stored unit. A VECTOR is a
 * fixed-size list, a MULTISET a map to counts, and a VARIANT a struct of value and metadata. */
PAIMON_API paimon_status paimon_type_export(struct ArrowSchema *out, const paimon_type *type,
                                            paimon_error *err);
/* Gives the vector as an array of that Arrow type. The two share memory wherever their layouts
 * agree, and the array may outlive the vector. Fails on values that Arrow cannot hold: a count of
 * nanoseconds beyond 64 bits, or a NULL map key. */
PAIMON_API paimon_status paimon_vector_export(struct ArrowArray *out, const paimon_vector *vector,
                                              const paimon_type *type, paimon_error *err);

#ifdef __cplusplus
}
#endif

#endif
