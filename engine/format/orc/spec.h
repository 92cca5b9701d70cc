/* The numbers that the ORC specification assigns. */
#pragma once

#include "engine/io/codec/codec.h"

#define PM_ORC_MAGIC "ORC"
/* Timestamps count seconds from the start of 2015, in the writer's time zone. */
#define PM_ORC_EPOCH ((int64_t)1420070400)

enum { PM_ORC_CHUNK_HEADER = 3, PM_ORC_MAX_RUN = 512 };

typedef enum pm_orc_kind {
  PM_ORC_BOOLEAN,
  PM_ORC_BYTE,
  PM_ORC_SHORT,
  PM_ORC_INT,
  PM_ORC_LONG,
  PM_ORC_FLOAT,
  PM_ORC_DOUBLE,
  PM_ORC_STRING,
  PM_ORC_BINARY,
  PM_ORC_TIMESTAMP,
  PM_ORC_LIST,
  PM_ORC_MAP,
  PM_ORC_STRUCT,
  PM_ORC_UNION,
  PM_ORC_DECIMAL,
  PM_ORC_DATE,
  PM_ORC_VARCHAR,
  PM_ORC_CHAR,
  PM_ORC_INSTANT,
  PM_ORC_UNKNOWN_KIND,
} pm_orc_kind;

typedef enum pm_orc_stream_kind {
  PM_ORC_PRESENT = 0,
  PM_ORC_DATA = 1,
  PM_ORC_LENGTH = 2,
  PM_ORC_DICTIONARY_DATA = 3,
  PM_ORC_SECONDARY = 5,
  PM_ORC_ROW_INDEX = 6,
  PM_ORC_STREAM_KINDS,
} pm_orc_stream_kind;

/* A column's encoding is a combination of these flags. */
enum { PM_ORC_DICTIONARY = 1, PM_ORC_RUNS_V2 = 2 };

/* How a stream holds its values. The last two are for integers. */
typedef enum pm_orc_coding {
  PM_ORC_UNUSED,
  PM_ORC_RAW,
  PM_ORC_BYTE_RUNS,
  PM_ORC_BIT_RUNS,
  PM_ORC_UNSIGNED_RUNS,
  PM_ORC_SIGNED_RUNS,
} pm_orc_coding;

/* The streams with a column's values, in the order of their positions in a row index. */
typedef struct pm_orc_value_streams {
  pm_orc_stream_kind data_kind;
  pm_orc_coding data;
  pm_orc_stream_kind second_kind;
  pm_orc_coding second;
} pm_orc_value_streams;

pm_orc_value_streams pm_orc_streams_of(pm_orc_kind kind, bool has_dictionary);

/* The four sub-encodings of integer RLE v2. The top two bits of a run's header choose one. */
enum { PM_ORC_SHORT_REPEAT, PM_ORC_DIRECT, PM_ORC_PATCHED_BASE, PM_ORC_DELTA };

enum { PM_ORC_NONE, PM_ORC_ZLIB, PM_ORC_SNAPPY, PM_ORC_LZO, PM_ORC_LZ4, PM_ORC_ZSTD };

/* The codec for one of the compression kinds just above. */
pm_codec pm_orc_codec(unsigned compression);

/* The first writer versions whose bounds are right for strings, UTC timestamps and decimals. */
enum { PM_ORC_SOUND_STRINGS = 1, PM_ORC_UTC_STATISTICS = 6, PM_ORC_SOUND_DECIMALS = 7 };
enum { PM_ORC_JAVA_WRITER = 0 };
/* Our writer id is not a registered one, so readers apply no workarounds for known writers. */
#define PM_ORC_OUR_WRITER UINT32_MAX

/* ---- Field numbers, by message ---- */

enum {
  PM_ORC_SCRIPT_FOOTER_SIZE = 1,
  PM_ORC_SCRIPT_COMPRESSION = 2,
  PM_ORC_SCRIPT_CHUNK_SIZE = 3,
  PM_ORC_SCRIPT_VERSION = 4,
  PM_ORC_SCRIPT_METADATA_SIZE = 5,
  PM_ORC_SCRIPT_WRITER_VERSION = 6,
  PM_ORC_SCRIPT_MAGIC = 8000,
};

enum {
  PM_ORC_FOOTER_HEADER_SIZE = 1,
  PM_ORC_FOOTER_CONTENT_SIZE = 2,
  PM_ORC_FOOTER_STRIPES = 3,
  PM_ORC_FOOTER_TYPES = 4,
  PM_ORC_FOOTER_USER_METADATA = 5,
  PM_ORC_FOOTER_ROWS = 6,
  PM_ORC_FOOTER_STATISTICS = 7,
  PM_ORC_FOOTER_STRIDE = 8,
  PM_ORC_FOOTER_WRITER = 9,
  PM_ORC_FOOTER_ENCRYPTION = 10,
  PM_ORC_FOOTER_CALENDAR = 11,
  PM_ORC_FOOTER_SOFTWARE = 12,
};

enum {
  PM_ORC_STRIPE_OFFSET = 1,
  PM_ORC_STRIPE_INDEX_SIZE = 2,
  PM_ORC_STRIPE_DATA_SIZE = 3,
  PM_ORC_STRIPE_FOOTER_SIZE = 4,
  PM_ORC_STRIPE_ROWS = 5,
};

enum {
  PM_ORC_TYPE_KIND = 1,
  PM_ORC_TYPE_CHILDREN = 2,
  PM_ORC_TYPE_NAMES = 3,
  PM_ORC_TYPE_LENGTH = 4,
  PM_ORC_TYPE_PRECISION = 5,
  PM_ORC_TYPE_SCALE = 6,
  PM_ORC_TYPE_ATTRIBUTES = 7,
};

enum { PM_ORC_PAIR_KEY = 1, PM_ORC_PAIR_VALUE = 2 };
/* The fields of a stripe's footer. */
enum { PM_ORC_LAYOUT_STREAMS = 1, PM_ORC_LAYOUT_ENCODINGS = 2, PM_ORC_LAYOUT_ZONE = 3 };
enum { PM_ORC_STREAM_KIND = 1, PM_ORC_STREAM_COLUMN = 2, PM_ORC_STREAM_SIZE = 3 };
enum { PM_ORC_ENCODING_KIND = 1, PM_ORC_ENCODING_DICTIONARY_SIZE = 2 };
/* A row index, the metadata section and a stripe's statistics each have only this list field. */
enum { PM_ORC_ITEMS = 1 };
enum { PM_ORC_ENTRY_POSITIONS = 1, PM_ORC_ENTRY_STATISTICS = 2 };

enum {
  PM_ORC_STATS_VALUES = 1,
  PM_ORC_STATS_INTEGER = 2,
  PM_ORC_STATS_DOUBLE = 3,
  PM_ORC_STATS_STRING = 4,
  PM_ORC_STATS_BOOLEAN = 5,
  PM_ORC_STATS_DECIMAL = 6,
  PM_ORC_STATS_DATE = 7,
  PM_ORC_STATS_BINARY = 8,
  PM_ORC_STATS_TIMESTAMP = 9,
  PM_ORC_STATS_HAS_NULL = 10,
};

/* The fields within the statistics of one type. */
enum { PM_ORC_MIN = 1, PM_ORC_MAX = 2, PM_ORC_SUM = 3 };
enum { PM_ORC_LOWER_BOUND = 4, PM_ORC_UPPER_BOUND = 5 };
enum { PM_ORC_MIN_UTC = 3, PM_ORC_MAX_UTC = 4 };
enum { PM_ORC_TRUE_COUNT = 1, PM_ORC_BINARY_SUM = 1 };

/* Decodes the 5-bit width code of an RLE v2 run into a width in bits. */
static inline unsigned pm_orc_code_width(unsigned code) {
  return code < 24 ? code + 1 : code < 28 ? 2 * code - 22 : 8 * code - 184;
}

/* The code of the narrowest width that is at least `bits`, which must be from 1 to 64. */
static inline unsigned pm_orc_width_code(unsigned bits) {
  return bits <= 24 ? bits - 1 : bits <= 32 ? (bits + 23) / 2 : (bits + 191) / 8;
}
