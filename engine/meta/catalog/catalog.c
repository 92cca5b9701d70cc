#include "engine/meta/catalog/catalog.h"

paimon_status pm_catalog_check_name(const char *what, const char *name, paimon_error *err) {
  if (name == NULL || pm_trim(pm_slice_of(name)).size == 0) {
    return pm_invalid(err, "the name of the %s is blank", what);
  }
  bool safe = strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
  for (const char *at = name; *at != 0; at++) {
    safe = safe && *at != '/' && *at != '\\' && (uint8_t)*at >= ' ';
  }
  return safe ? PAIMON_OK : pm_invalid(err, "'%s' cannot be the name of a %s", name, what);
}

paimon_status pm_catalog_check_table(const char *name, paimon_error *err) {
  PM_TRY(pm_catalog_check_name("table", name, err));
  return strchr(name, '$') == NULL
             ? PAIMON_OK
             : pm_invalid(err, "'%s': a $ in a table's name stands for a system table or a branch",
                          name);
}
