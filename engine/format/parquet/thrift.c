#include "engine/format/parquet/thrift.h"

#include "engine/base/limits.h"

static size_t list_head(pm_input *in, pm_thrift_type *item) {
  const uint8_t head = pm_input_byte(in);
  const uint64_t count = head >> 4 == 15 ? pm_input_varint(in) : (uint64_t)(head >> 4);
  *item = (head & 15) == PM_THRIFT_FALSE ? PM_THRIFT_TRUE : (pm_thrift_type)(head & 15);
  if (count > in->left) {
    pm_input_fail(in);
    return 0;
  }
  return (size_t)count;
}

/* Maps a list item's type for skip(). A boolean takes a byte in a list, but none as a field. */
static pm_thrift_type as_item(unsigned type) {
  return type == PM_THRIFT_TRUE || type == PM_THRIFT_FALSE ? PM_THRIFT_BYTE : (pm_thrift_type)type;
}

static void skip(pm_input *in, pm_thrift_type type, int depth) {
  if (depth > PM_MAX_DEPTH) {
    pm_input_fail(in);
    return;
  }
  switch (type) {
    case PM_THRIFT_TRUE:
    case PM_THRIFT_FALSE:
      break;
    case PM_THRIFT_BYTE:
      pm_input_byte(in);
      break;
    case PM_THRIFT_I16:
    case PM_THRIFT_I32:
    case PM_THRIFT_I64:
      pm_input_varint(in);
      break;
    case PM_THRIFT_DOUBLE:
    case PM_THRIFT_UUID:
      pm_input_bytes(in, type == PM_THRIFT_UUID ? 16 : 8);
      break;
    case PM_THRIFT_BINARY:
      pm_input_bytes(in, pm_input_varint(in));
      break;
    case PM_THRIFT_LIST:
    case PM_THRIFT_SET: {
      pm_thrift_type item;
      for (size_t left = list_head(in, &item); left > 0 && !in->failed; left--) {
        skip(in, as_item(item), depth + 1);
      }
      break;
    }
    case PM_THRIFT_MAP: {
      uint64_t left = pm_input_varint(in);
      const uint8_t types = left == 0 ? 0 : pm_input_byte(in);
      for (; left > 0 && !in->failed; left--) {
        skip(in, as_item(types >> 4), depth + 1);
        skip(in, as_item(types & 15), depth + 1);
      }
      break;
    }
    case PM_THRIFT_STRUCT:
      PM_THRIFT_FIELDS (in, field) {
        skip(in, field.type, depth + 1);
      }
      break;
    default:
      pm_input_fail(in);
  }
}

void pm_thrift_skip(pm_input *in, pm_thrift_field field) {
  skip(in, field.type, 0);
}

size_t pm_thrift_list(pm_input *in, pm_thrift_field field, pm_thrift_type item) {
  if (field.type != PM_THRIFT_LIST) {
    pm_thrift_skip(in, field);
    return 0;
  }
  pm_thrift_type found;
  const size_t count = list_head(in, &found);
  if (count > 0 && found != item) {
    pm_input_fail(in);
    return 0;
  }
  return count;
}

unsigned pm_thrift_choice(pm_input *in) {
  unsigned choice = 0;
  PM_THRIFT_FIELDS (in, field) {
    choice = field.id;
    pm_thrift_skip(in, field);
  }
  return choice;
}
