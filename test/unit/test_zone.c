#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/data/text/calendar.h"
#include "engine/io/fs.h"
#include "engine/io/zone.h"

enum { HOUR = 3600 };

static paimon_error err;

static int64_t utc(int64_t year, int month, int day, int hour) {
  return pm_days_of_date((pm_date){year, month, day}) * PM_SECONDS_PER_DAY + hour * HOUR;
}

static pm_zone *load(const char *name) {
  pm_zone *zone;
  assert_int_equal(pm_zone_load(&zone, name, &err), PAIMON_OK);
  return zone;
}

/* A version 2 file with no transitions, so that its rule says everything. */
static paimon_status parse_rule(pm_zone **out, const char *rule) {
  pm_buffer file = {0};
  for (int copy = 0; copy < 2; copy++) {
    pm_buffer_text(&file, "TZif2");
    pm_buffer_zeros(&file, 15 + 4 * 4);
    pm_buffer_append(&file, "\0\0\0\1\0\0\0\1", 8);
    pm_buffer_zeros(&file, 6 + 1);
  }
  pm_buffer_format(&file, "\n%s\n", rule);
  const paimon_status status = pm_zone_parse(out, pm_buffer_slice(&file), &err);
  pm_buffer_release(&file);
  return status;
}

static pm_zone *of_rule(const char *rule) {
  pm_zone *zone;
  assert_int_equal(parse_rule(&zone, rule), PAIMON_OK);
  return zone;
}

/* Releases `zone`. */
static void assert_change(pm_zone *zone, int64_t instant, int32_t before, int32_t after) {
  assert_int_equal(pm_zone_at(zone, instant - 1).offset, before);
  assert_int_equal(pm_zone_at(zone, instant - 1).end, instant);
  assert_int_equal(pm_zone_at(zone, instant).offset, after);
  assert_int_equal(pm_zone_at(zone, instant).start, instant);
  pm_release(zone);
}

static void transitions_come_from_the_database(void **state) {
  (void)state;
  setenv("TZ", "Asia/Tokyo", 1);
  assert_change(load("America/New_York"), utc(1974, 1, 6, 7), -5 * HOUR, -4 * HOUR);
  assert_change(load("America/New_York"), utc(2026, 11, 1, 6), -4 * HOUR, -5 * HOUR);
  assert_change(load("America/New_York"), utc(2500, 3, 14, 7), -5 * HOUR, -4 * HOUR);
  assert_change(load("Pacific/Apia"), utc(2011, 12, 30, 10), -10 * HOUR, 14 * HOUR);
  assert_change(load("PST"), utc(2015, 3, 8, 10), -8 * HOUR, -7 * HOUR);
}

static void rules_take_every_form(void **state) {
  (void)state;
  const char *paris = "CET-1CEST,M3.5.0,M10.5.0/3";
  assert_change(of_rule(paris), utc(2040, 3, 25, 1), HOUR, 2 * HOUR);
  assert_change(of_rule(paris), utc(2041, 3, 31, 1), HOUR, 2 * HOUR);
  assert_change(of_rule(paris), utc(1640, 10, 28, 1), 2 * HOUR, HOUR);
  assert_change(of_rule("<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"), utc(2040, 3, 31, 15), 11 * HOUR,
                10 * HOUR + 1800);
  assert_change(of_rule("<-02>2<-01>,M3.5.0/-1,M10.5.0/0"), utc(2040, 3, 25, 1), -2 * HOUR, -HOUR);
  assert_change(of_rule("AAA0BBB,J60/0,300"), utc(2040, 3, 1, 0), 0, HOUR);
  assert_change(of_rule("AAA0BBB,59/0,J300"), utc(2040, 2, 29, 0), 0, HOUR);

  pm_zone *zone = of_rule("EST5EDT,0/0,J365/25");
  assert_int_equal(pm_zone_at(zone, utc(2040, 1, 1, 5)).offset, -4 * HOUR);
  assert_int_equal(pm_zone_at(zone, INT64_MAX).end, INT64_MAX);
  assert_int_equal(pm_zone_at(zone, INT64_MIN).start, INT64_MIN);
  pm_release(zone);
}

static void java_ignores_the_time_before_1900(void **state) {
  (void)state;
  pm_zone *zone = load("Asia/Shanghai");
  const int32_t mean_time = 8 * HOUR + 5 * 60 + 43;
  assert_int_equal(pm_zone_at(zone, utc(1899, 6, 1, 0)).offset, mean_time);
  assert_int_equal(pm_zone_at_like_java(zone, utc(1899, 6, 1, 0)).offset, 8 * HOUR);
  assert_int_equal(pm_zone_at_like_java(zone, utc(1900, 6, 1, 0)).offset, mean_time);
  pm_release(zone);
}

static void fixed_offsets_count_eastwards(void **state) {
  (void)state;
  const struct {
    const char *name;
    int32_t offset;
  } cases[] = {{"GMT+08:00", 8 * HOUR}, {"GMT-03:30", -3 * HOUR - 1800},
               {"GMT+5", 5 * HOUR},     {"Etc/GMT+5", -5 * HOUR},
               {"Etc/UTC", 0},          {"EST", -5 * HOUR}};
  for (size_t i = 0; i < PM_COUNT(cases); i++) {
    pm_zone *zone = load(cases[i].name);
    assert_int_equal(pm_zone_at(zone, utc(2026, 7, 1, 0)).offset, cases[i].offset);
    pm_release(zone);
  }
}

static void other_names_are_refused(void **state) {
  (void)state;
  const char *names[] = {
      "Mars/Olympus", "",          "Europe",    "Europe/../UTC", "/usr/share/zoneinfo/UTC",
      "localtime",    "right/UTC", "GMT+25:00", "GMT+08:00x"};
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    pm_zone *zone;
    assert_int_equal(pm_zone_load(&zone, names[i], &err), PAIMON_UNSUPPORTED);
    assert_null(zone);
    assert_non_null(strstr(err.message, names[i]));
  }
}

static void damaged_files_are_refused(void **state) {
  (void)state;
  pm_zone *zone;
  const char *rules[] = {"CET", "CET-1CEST", "CET-1CEST,M13.5.0,M10.5.0", "<+01", "A99999999999"};
  for (size_t i = 0; i < PM_COUNT(rules); i++) {
    assert_int_equal(parse_rule(&zone, rules[i]), PAIMON_CORRUPT);
  }
  pm_buffer file = {0};
  assert_int_equal(pm_fs_read_all(&file, &pm_local_fs, "/usr/share/zoneinfo/Europe/Paris", &err),
                   PAIMON_OK);
  for (size_t i = 0; i < file.size; i++) {
    assert_int_equal(pm_zone_parse(&zone, (pm_slice){file.data, i}, &err), PAIMON_CORRUPT);
    file.data[i] ^= 0x85;
    if (pm_zone_parse(&zone, pm_buffer_slice(&file), &err) == PAIMON_OK) {
      const pm_zone_span span = pm_zone_at(zone, 0);
      assert_true(span.start <= 0 && span.end > 0 && abs(span.offset) <= 26 * HOUR);
      pm_release(zone);
    }
    file.data[i] ^= 0x85;
  }
  pm_buffer_release(&file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(transitions_come_from_the_database),
      cmocka_unit_test(rules_take_every_form),
      cmocka_unit_test(java_ignores_the_time_before_1900),
      cmocka_unit_test(fixed_offsets_count_eastwards),
      cmocka_unit_test(other_names_are_refused),
      cmocka_unit_test(damaged_files_are_refused),
  };
  return cmocka_run_group_tests_name("zone", tests, NULL, NULL);
}
