#include "engine/data/vector/dictionary_mask.h"

bool pm_mask_by_dictionary(uint8_t *mask, const paimon_vector *vector, pm_string_test test,
                           const void *context) {
  enum { SHORT_DICTIONARY = 4096 };
  const paimon_vector *dictionary = vector->dictionary;
  const size_t length = vector->length;
  if (dictionary == NULL || dictionary->length > length) {
    return false;
  }
  uint8_t local[SHORT_DICTIONARY];
  uint8_t *entries = dictionary->length <= SHORT_DICTIONARY ? local : malloc(dictionary->length);
  if (entries == NULL) {
    return false;
  }
  test(entries, context, dictionary);
  const uint32_t *indexes = vector->values;
  for (size_t row = 0; row < length; row++) {
    mask[row] = entries[indexes[row]];
  }
  if (entries != local) {
    free(entries);
  }
  return true;
}
