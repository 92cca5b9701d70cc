#include "engine/meta/history/tag.h"

#include <inttypes.h>

#include "engine/base/os/system.h"
#include "engine/data/text/calendar.h"
#include "engine/data/text/parse.h"

static const char created_key[] = "tagCreateTime";
static const char retained_key[] = "tagTimeRetained";

/* A LocalDateTime as Jackson writes it: [year, month, day, hour, minute, second, nanosecond], of
 * which the last two may be missing. */
static bool parse_local_time(int64_t *millis, const pm_json *list) {
  static const int64_t limits[] = {999999, 12, 31, 23, 59, 59, 999999999};
  int64_t parts[PM_COUNT(limits)] = {0};
  const size_t count = (size_t)cJSON_GetArraySize(list);
  if (!cJSON_IsArray(list) || count < 5 || count > PM_COUNT(limits)) {
    return false;
  }
  size_t i = 0;
  for (const pm_json *part = list->child; part != NULL; part = part->next, i++) {
    if (!pm_parse_int64(&parts[i], pm_slice_of(pm_json_text(part))) || parts[i] < 0 ||
        parts[i] > limits[i]) {
      return false;
    }
  }
  const int64_t days = pm_days_of_date((pm_date){parts[0], (int)parts[1], (int)parts[2]});
  *millis = days * PM_MILLIS_PER_DAY + ((parts[3] * 60 + parts[4]) * 60 + parts[5]) * 1000 +
            parts[6] / PM_NANOS_PER_MILLI;
  return true;
}

/* Parses a Java Duration, which Jackson writes as seconds with a fraction. */
static bool parse_duration(pm_int128 *nanos, const pm_json *number) {
  static const paimon_type nanos_type = {
      .kind = PAIMON_DECIMAL, .layout = PAIMON_LAYOUT_INT128, .precision = 27, .scale = 9};
  pm_value value;
  paimon_error ignored;
  if (pm_value_parse(&value, &nanos_type, pm_slice_of(pm_json_text(number)), &ignored) !=
          PAIMON_OK ||
      value.null) {
    return false;
  }
  *nanos = value.integer;
  return *nanos >= 0;
}

paimon_status pm_tag_term_of(pm_tag_term *out, const pm_snapshot *tag, paimon_error *err) {
  const pm_json *created = pm_json_member(tag->json, created_key);
  const pm_json *retained = pm_json_member(tag->json, retained_key);
  *out = (pm_tag_term){-1, -1};
  return (created == NULL || parse_local_time(&out->created_millis, created)) &&
                 (retained == NULL || parse_duration(&out->retained_nanos, retained))
             ? PAIMON_OK
             : pm_corrupt(err, "its creation time or retention is malformed");
}

static void add_term(pm_json *tag, pm_arena *arena, int64_t retained_millis) {
  const pm_moment now = pm_moment_in_units(pm_wall_clock_millis(), PM_NANOS_PER_MILLI);
  const pm_date date = pm_date_of_days((int64_t)now.days);
  const int64_t second = now.nanos / PM_NANOS_PER_SECOND;
  const int64_t parts[] = {date.year,
                           date.month,
                           date.day,
                           second / 3600,
                           second / 60 % 60,
                           second % 60,
                           now.nanos % PM_NANOS_PER_SECOND};
  pm_json *created = pm_json_add_array(tag, created_key);
  for (size_t i = 0; i < PM_COUNT(parts); i++) {
    pm_json_add_integer(created, NULL, parts[i]);
  }
  pm_json_add_number(tag, retained_key,
                     pm_arena_format(arena, "%" PRId64 ".%03d000000", retained_millis / 1000,
                                     (int)(retained_millis % 1000)));
}

void pm_tag_print(pm_buffer *out, const pm_snapshot *snapshot, int64_t retained_millis) {
  pm_arena arena = {0};
  pm_json *tag = pm_json_new_object(&arena);
  for (const pm_json *member = snapshot->json->child; member != NULL; member = member->next) {
    if (strcmp(member->string, created_key) != 0 && strcmp(member->string, retained_key) != 0) {
      pm_json_add_copy(tag, member->string, member);
    }
  }
  if (retained_millis >= 0) {
    add_term(tag, &arena, retained_millis);
  }
  pm_json_print_indented(out, tag);
  pm_arena_release(&arena);
}
