#include "engine/base/object.h"

void pm_release(const void *shared) {
  pm_object *object = (pm_object *)shared;
  if (object != NULL && atomic_fetch_sub_explicit(&object->owners, 1, memory_order_acq_rel) == 1) {
    if (object->clear != NULL) {
      object->clear(object);
    }
    free(object);
  }
}
