#include "engine/base/spelling.h"

#include "engine/base/status.h"

size_t pm_edits_between(pm_slice name, pm_slice typed) {
  enum { LONGEST_NAME = 255 };
  size_t row[LONGEST_NAME + 1];
  const size_t size = PM_MIN(name.size, (size_t)LONGEST_NAME);
  for (size_t j = 0; j <= size; j++) {
    row[j] = j;
  }
  for (size_t i = 0; i < typed.size; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= size; j++) {
      const size_t replaced = diagonal + (pm_lower(name.data[j - 1]) != pm_lower(typed.data[i]));
      diagonal = row[j];
      row[j] = PM_MIN(replaced, PM_MIN(row[j], row[j - 1]) + 1);
    }
  }
  return row[size];
}
