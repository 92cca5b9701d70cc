/* The list of the kinds of catalog. A new kind is added here and nowhere else. */
#include "engine/meta/catalog/catalog.h"

extern const pm_catalog_kind pm_rest_catalog;
extern const pm_catalog_kind pm_warehouse_catalog;

/* The kinds that a URL's scheme selects. */
static const pm_catalog_kind *const services[] = {&pm_rest_catalog};

static bool has_scheme(const char *location, const char *scheme) {
  return scheme != NULL && strncmp(location, scheme, strlen(scheme)) == 0 &&
         strncmp(location + strlen(scheme), "://", 3) == 0;
}

const pm_catalog_kind *pm_catalog_kind_of(const char *location) {
  for (size_t i = 0; i < PM_COUNT(services); i++) {
    for (size_t j = 0; j < PM_COUNT(services[i]->schemes); j++) {
      if (has_scheme(location, services[i]->schemes[j])) {
        return services[i];
      }
    }
  }
  return &pm_warehouse_catalog;
}
