#include "engine/scan/overlay.h"

paimon_status pm_overlay_apply(pm_live *live, const pm_overlay *overlay,
                               const pm_live_filter *filter, paimon_error *err) {
  pm_live_file *files = PM_ITEMS(live->files, pm_live_file);
  size_t kept = 0;
  for (size_t i = 0; i < pm_live_count(live); i++) {
    if (overlay->hides == NULL || !overlay->hides(overlay, files[i].entry->partition)) {
      const pm_live_file *masked = pm_live_file_find(&overlay->masked, files[i].ordinal);
      files[kept++] = masked != NULL ? *masked : files[i];
    }
  }
  live->files.size = kept * sizeof *files;
  for (size_t i = 0; i < PM_ITEM_COUNT(overlay->added, pm_live_file); i++) {
    const pm_live_file *file = PM_ITEMS(overlay->added, pm_live_file) + i;
    bool wanted;
    PM_TRY(filter->entry(&wanted, file->entry, filter->context, err));
    if (wanted) {
      pm_buffer_append(&live->files, file, sizeof *file);
    }
  }
  return pm_buffer_check(&live->files, err);
}
