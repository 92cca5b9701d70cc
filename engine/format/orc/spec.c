#include "engine/format/orc/spec.h"

pm_codec pm_orc_codec(unsigned compression) {
  static const pm_codec codecs[] = {
      [PM_ORC_NONE] = PM_CODEC_NONE,     [PM_ORC_ZLIB] = PM_CODEC_DEFLATE,
      [PM_ORC_SNAPPY] = PM_CODEC_SNAPPY, [PM_ORC_LZO] = PM_CODEC_LZO,
      [PM_ORC_LZ4] = PM_CODEC_LZ4,       [PM_ORC_ZSTD] = PM_CODEC_ZSTD};
  return codecs[compression];
}

static pm_orc_value_streams one_stream(pm_orc_stream_kind kind, pm_orc_coding coding) {
  return (pm_orc_value_streams){kind, coding, PM_ORC_SECONDARY, PM_ORC_UNUSED};
}

pm_orc_value_streams pm_orc_streams_of(pm_orc_kind kind, bool has_dictionary) {
  if (has_dictionary) {
    return one_stream(PM_ORC_DATA, PM_ORC_UNSIGNED_RUNS);
  }
  switch (kind) {
    case PM_ORC_STRUCT:
      return one_stream(PM_ORC_DATA, PM_ORC_UNUSED);
    case PM_ORC_LIST:
    case PM_ORC_MAP:
      return one_stream(PM_ORC_LENGTH, PM_ORC_UNSIGNED_RUNS);
    case PM_ORC_BOOLEAN:
      return one_stream(PM_ORC_DATA, PM_ORC_BIT_RUNS);
    case PM_ORC_BYTE:
      return one_stream(PM_ORC_DATA, PM_ORC_BYTE_RUNS);
    case PM_ORC_FLOAT:
    case PM_ORC_DOUBLE:
      return one_stream(PM_ORC_DATA, PM_ORC_RAW);
    case PM_ORC_STRING:
    case PM_ORC_VARCHAR:
    case PM_ORC_CHAR:
    case PM_ORC_BINARY:
      return (pm_orc_value_streams){PM_ORC_DATA, PM_ORC_RAW, PM_ORC_LENGTH, PM_ORC_UNSIGNED_RUNS};
    case PM_ORC_DECIMAL:
      return (pm_orc_value_streams){PM_ORC_DATA, PM_ORC_RAW, PM_ORC_SECONDARY, PM_ORC_SIGNED_RUNS};
    case PM_ORC_TIMESTAMP:
    case PM_ORC_INSTANT:
      return (pm_orc_value_streams){PM_ORC_DATA, PM_ORC_SIGNED_RUNS, PM_ORC_SECONDARY,
                                    PM_ORC_UNSIGNED_RUNS};
    default:
      return one_stream(PM_ORC_DATA, PM_ORC_SIGNED_RUNS);
  }
}
