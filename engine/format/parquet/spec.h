/* The numbers that Parquet's specification assigns. Within this folder, `pq` stands for Parquet. */
#pragma once

#define PQ_MAGIC "PAR1"
#define PQ_ENCRYPTED_MAGIC "PARE"
#define PQ_JULIAN_DAY_OF_1970 2440588
#define PQ_NANOS_PER_DAY 86400000000000LL

typedef enum pq_physical {
  PQ_BOOLEAN,
  PQ_INT32,
  PQ_INT64,
  PQ_INT96,
  PQ_FLOAT,
  PQ_DOUBLE,
  PQ_BYTE_ARRAY,
  PQ_FIXED_BYTES,
  PQ_GROUP, /* Not in the specification: it marks a node with no physical type. */
} pq_physical;

typedef enum pq_repetition { PQ_REQUIRED, PQ_OPTIONAL, PQ_REPEATED } pq_repetition;

/* The members of the LogicalType union. */
typedef enum pq_logical {
  PQ_UNANNOTATED,
  PQ_STRING,
  PQ_MAP,
  PQ_LIST,
  PQ_ENUM,
  PQ_DECIMAL,
  PQ_DATE,
  PQ_TIME,
  PQ_TIMESTAMP,
  PQ_INTERVAL,
  PQ_INTEGER,
  PQ_ALWAYS_NULL,
  PQ_JSON,
  PQ_BSON,
  PQ_UUID,
  PQ_FLOAT16,
  PQ_VARIANT,
  PQ_OTHER_LOGICAL,
} pq_logical;

/* The annotations that came before LogicalType. */
typedef enum pq_converted {
  PQ_OLD_UTF8,
  PQ_OLD_MAP,
  PQ_OLD_MAP_KEY_VALUE,
  PQ_OLD_LIST,
  PQ_OLD_ENUM,
  PQ_OLD_DECIMAL,
  PQ_OLD_DATE,
  PQ_OLD_TIME_MILLIS,
  PQ_OLD_TIME_MICROS,
  PQ_OLD_TIMESTAMP_MILLIS,
  PQ_OLD_TIMESTAMP_MICROS,
  PQ_OLD_UINT_8,
  PQ_OLD_UINT_16,
  PQ_OLD_UINT_32,
  PQ_OLD_UINT_64,
  PQ_OLD_INT_8,
  PQ_OLD_INT_16,
  PQ_OLD_INT_32,
  PQ_OLD_INT_64,
  PQ_OLD_JSON,
  PQ_OLD_BSON,
  PQ_OLD_INTERVAL,
} pq_converted;

typedef enum pq_unit { PQ_MILLIS = 1, PQ_MICROS, PQ_NANOS } pq_unit;

typedef enum pq_encoding {
  PQ_PLAIN = 0,
  PQ_PLAIN_DICTIONARY = 2,
  PQ_RLE,
  PQ_BIT_PACKED,
  PQ_DELTA_BINARY_PACKED,
  PQ_DELTA_LENGTH_BYTE_ARRAY,
  PQ_DELTA_BYTE_ARRAY,
  PQ_RLE_DICTIONARY,
  PQ_BYTE_STREAM_SPLIT,
} pq_encoding;

typedef enum pq_compression {
  PQ_UNCOMPRESSED,
  PQ_SNAPPY,
  PQ_GZIP,
  PQ_LZO,
  PQ_BROTLI,
  PQ_LZ4,
  PQ_ZSTD,
  PQ_LZ4_RAW,
} pq_compression;

typedef enum pq_page_type {
  PQ_DATA_PAGE,
  PQ_INDEX_PAGE,
  PQ_DICTIONARY_PAGE,
  PQ_DATA_PAGE_V2,
} pq_page_type;
