#include "engine/upkeep/call.h"

/* The size of paimon_upkeep in the first release. */
#define FIRST_SIZE (offsetof(paimon_upkeep, context) + sizeof(void *))

paimon_status pm_upkeep_accept(paimon_upkeep *out, const paimon_upkeep *given, paimon_error *err) {
  *out = (paimon_upkeep){.size = sizeof *out};
  if (given == NULL) {
    return PAIMON_OK;
  }
  if (given->size < FIRST_SIZE) {
    return pm_invalid(err, "the size of a paimon_upkeep must be set, and is not %zu", given->size);
  }
  /* A caller built for a newer release passes a longer struct. Refuse it if a member that we do not
   * know is set, since that may forbid changes, as `dry_run` does. */
  for (size_t i = sizeof *out; i < given->size; i++) {
    if (((const uint8_t *)given)[i] != 0) {
      return pm_unsupported(err, "the paimon_upkeep sets a member of a later release");
    }
  }
  memcpy(out, given, PM_MIN(given->size, sizeof *out));
  out->size = sizeof *out;
  return PAIMON_OK;
}

paimon_status pm_upkeep_step(const paimon_upkeep *how, const char *stage, size_t done, size_t total,
                             paimon_error *err) {
  if (how->progress != NULL && stage != NULL) {
    how->progress(how->context, stage, done, total);
  }
  const pm_interrupt interrupt = pm_upkeep_interrupt(how);
  return pm_interrupt_check(&interrupt, err);
}

paimon_status pm_upkeep_report(paimon_text *out, pm_buffer *text, paimon_error *err) {
  if (pm_buffer_string(text) == NULL) {
    pm_buffer_release(text);
    return pm_no_memory(err);
  }
  paimon_text_free(out);
  *out = (paimon_text){(char *)text->data, text->size, text->capacity};
  *text = (pm_buffer){0};
  return PAIMON_OK;
}
