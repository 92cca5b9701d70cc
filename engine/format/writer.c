#include "engine/format/writer.h"

paimon_status pm_format_writer_named(const pm_format_writer **out, const char *name,
                                     paimon_error *err) {
  static const pm_format_writer *const formats[] = {&pm_parquet_writer, &pm_orc_writer,
                                                    &pm_avro_writer, &pm_mosaic_writer};
  for (size_t i = 0; i < PM_COUNT(formats); i++) {
    *out = formats[i];
    if (pm_same_word(pm_trim(pm_slice_of(name)), formats[i]->name)) {
      return PAIMON_OK;
    }
  }
  return pm_unsupported(err, "writing the file format '%s' is not supported", name);
}
