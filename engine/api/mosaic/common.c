#include "engine/api/mosaic/common.h"

#include "engine/base/os/system.h"

paimon_status pm_mosaic_callback_status(int result, const char *verb, paimon_error *err) {
  return result == 0 ? PAIMON_OK
                     : pm_fail(err, PAIMON_IO, "cannot %s the Mosaic file: %s", verb,
                               pm_describe_errno(result).text);
}

size_t paimon_mosaic_groups_count(const paimon_mosaic_groups *groups) {
  return groups->count;
}

size_t paimon_mosaic_groups_rows(const paimon_mosaic_groups *groups, size_t group) {
  return groups->items[group].rows;
}

size_t paimon_mosaic_groups_statistics_count(const paimon_mosaic_groups *groups, size_t group) {
  return groups->items[group].statistics_count;
}

paimon_mosaic_statistics paimon_mosaic_groups_statistics(const paimon_mosaic_groups *groups,
                                                         size_t group, size_t index) {
  const pm_mosaic_statistics *found = &groups->items[group].statistics[index];
  return (paimon_mosaic_statistics){.column = pm_mosaic_name(groups->schema, found->column),
                                    .null_count = found->null_count,
                                    .min = found->min.data,
                                    .min_size = found->min.size,
                                    .max = found->max.data,
                                    .max_size = found->max.size};
}
