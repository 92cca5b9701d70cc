#include "engine/base/options/merge_engines.h"

#define NAME_AND_FLAGS(id, name, flags) {name, flags},
static const struct {
  const char *name;
  unsigned flags;
} engines[] = {PM_MERGE_ENGINES(NAME_AND_FLAGS)};

int pm_merge_engine_index(const pm_options *options) {
  const pm_slice name = pm_trim(pm_slice_of(pm_opt_text(options, PM_OPT_MERGE_ENGINE)));
  for (int i = 0; i < (int)PM_COUNT(engines); i++) {
    if (pm_same_word(name, engines[i].name)) {
      return i;
    }
  }
  return -1;
}

unsigned pm_merge_engine_flags(const pm_options *options) {
  const int index = pm_merge_engine_index(options);
  return index < 0 ? 0 : engines[index].flags;
}
