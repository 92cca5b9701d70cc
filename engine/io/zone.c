/* A TZif file (RFC 8536) has a list of transitions, and then a POSIX TZ rule for later times. */
#include "engine/io/zone.h"

#include <stdio.h>

#include "engine/base/os/file.h"
#include "engine/data/text/calendar.h"
#include "engine/io/fs.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MAX_OFFSET = 26 * HOUR, MAX_NAME = 100 };

/* The calendar, weekdays included, repeats after 400 years. */
#define CYCLE ((int64_t)PM_DAYS_PER_CYCLE * DAY)
#define YEAR_1900 ((int64_t)-2208988800)

/* When in a year the clocks change. */
typedef struct change {
  /* As in a POSIX rule. 'M' is a weekday of a month. 'J' is a day of the year from 1, not counting
   * 29 February. 'D' is one from 0, counting it. */
  char form;
  int month;
  int week; /* 5 means the last week of the month. */
  int day;
  int32_t time; /* Seconds since midnight, in the local time before the change. */
} change;

typedef struct transition {
  int64_t instant;
  int32_t offset;
} transition;

struct pm_zone {
  pm_object object;
  int32_t first_offset; /* The offset before the first transition. */
  int32_t standard;     /* The standard offset after the last transition. */
  int32_t summer;
  bool has_summer;
  change summer_start;
  change summer_end;
  size_t count;
  transition transitions[];
};

/* ---- The POSIX rule ---- */

static bool accept(pm_input *in, char wanted) {
  return in->left > 0 && *in->next == (uint8_t)wanted && pm_input_byte(in) != 0;
}

static void expect(pm_input *in, char wanted) {
  if (!accept(in, wanted)) {
    pm_input_fail(in);
  }
}

static bool at_digit(const pm_input *in) {
  return in->left > 0 && *in->next >= '0' && *in->next <= '9';
}

static bool is_letter(uint8_t byte) {
  return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static int parse_number(pm_input *in, int low, int high) {
  int value = at_digit(in) ? 0 : -1;
  while (at_digit(in) && value <= high) {
    value = value * 10 + pm_input_byte(in) - '0';
  }
  if (value < low || value > high) {
    pm_input_fail(in);
    return low;
  }
  return value;
}

static int32_t parse_time(pm_input *in, int max_hours) {
  const bool negative = !accept(in, '+') && accept(in, '-');
  int32_t time = parse_number(in, 0, max_hours) * HOUR;
  for (int unit = MINUTE; unit > 0 && accept(in, ':'); unit /= MINUTE) {
    time += parse_number(in, 0, 59) * unit;
  }
  return negative ? -time : time;
}

static void skip_abbreviation(pm_input *in) {
  const bool quoted = accept(in, '<');
  while (in->left > 0 && (quoted ? *in->next != '>' : is_letter(*in->next))) {
    pm_input_byte(in);
  }
  if (quoted) {
    expect(in, '>');
  }
}

static change parse_change(pm_input *in) {
  change when = {.form = 'D'};
  expect(in, ',');
  if (accept(in, 'M')) {
    when.form = 'M';
    when.month = parse_number(in, 1, 12);
    expect(in, '.');
    when.week = parse_number(in, 1, 5);
    expect(in, '.');
    when.day = parse_number(in, 0, 6);
  } else if (accept(in, 'J')) {
    when.form = 'J';
    when.day = parse_number(in, 1, 365);
  } else {
    when.day = parse_number(in, 0, 365);
  }
  when.time = accept(in, '/') ? parse_time(in, 167) : 2 * HOUR;
  return when;
}

/* POSIX offsets are positive west of UTC, the opposite of ours. */
static void parse_rule(pm_zone *zone, pm_input *in) {
  expect(in, '\n');
  if (accept(in, '\n')) {
    return;
  }
  skip_abbreviation(in);
  zone->standard = -parse_time(in, 24);
  if (accept(in, '\n')) {
    return;
  }
  skip_abbreviation(in);
  zone->has_summer = true;
  zone->summer = in->left > 0 && *in->next == ',' ? zone->standard + HOUR : -parse_time(in, 24);
  zone->summer_start = parse_change(in);
  zone->summer_end = parse_change(in);
  expect(in, '\n');
}

static int64_t month_start(int64_t year, int month) {
  return pm_days_of_date((pm_date){year, month, 1});
}

static int64_t change_instant(const change *when, int64_t year, int32_t offset_before) {
  int64_t day = month_start(year, 1) + when->day;
  if (when->form == 'J') {
    day = when->day < 60 ? day - 1 : month_start(year, 3) + when->day - 60;
  } else if (when->form == 'M') {
    const int64_t first = month_start(year, when->month);
    /* 1 January 1970, which is day 0, was a Thursday. */
    day = first + ((when->day - 4 - first) % 7 + 7) % 7 + (when->week - 1) * 7;
    day -= day - first >= pm_days_in_month(year, when->month) ? 7 : 0;
  }
  return day * DAY + when->time - offset_before;
}

static int64_t add_clamped(int64_t instant, int64_t distance) {
  int64_t sum;
  if (__builtin_add_overflow(instant, distance, &sum)) {
    return distance < 0 ? INT64_MIN : INT64_MAX;
  }
  return sum;
}

static pm_zone_span rule_span(const pm_zone *zone, int64_t instant) {
  pm_zone_span span = {INT64_MIN, INT64_MAX, zone->standard};
  if (!zone->has_summer) {
    return span;
  }
  const int64_t near = instant % CYCLE;
  const int64_t about = 1970 + near / (CYCLE / 400);
  for (int64_t year = about - 3; year <= about + 2; year++) {
    const transition changes[] = {
        {change_instant(&zone->summer_start, year, zone->standard), zone->summer},
        {change_instant(&zone->summer_end, year, zone->summer), zone->standard}};
    for (size_t i = 0; i < PM_COUNT(changes); i++) {
      if (changes[i].instant > near) {
        span.end = PM_MIN(span.end, changes[i].instant);
      } else if (changes[i].instant >= span.start) {
        span.start = changes[i].instant;
        span.offset = changes[i].offset;
      }
    }
  }
  span.start = add_clamped(instant, span.start - near);
  span.end = add_clamped(instant, span.end - near);
  return span;
}

/* ---- Looking up ---- */

pm_zone_span pm_zone_at(const pm_zone *zone, int64_t instant) {
  const transition *list = zone->transitions;
  size_t passed = 0;
  for (size_t high = zone->count; passed < high;) {
    const size_t middle = (passed + high) / 2;
    if (list[middle].instant <= instant) {
      passed = middle + 1;
    } else {
      high = middle;
    }
  }
  const transition last =
      passed > 0 ? list[passed - 1] : (transition){INT64_MIN, zone->first_offset};
  if (passed < zone->count) {
    return (pm_zone_span){last.instant, list[passed].instant, last.offset};
  }
  pm_zone_span span = rule_span(zone, instant);
  span.start = PM_MAX(span.start, last.instant);
  return span;
}

pm_zone_span pm_zone_at_like_java(const pm_zone *zone, int64_t instant) {
  if (instant < YEAR_1900) {
    /* Java's standard offset is the winter one, even where the database calls summer standard time
     * and gives winter a negative daylight saving, as for Ireland. */
    const bool swapped = zone->has_summer && zone->summer < zone->standard;
    return (pm_zone_span){INT64_MIN, YEAR_1900, swapped ? zone->summer : zone->standard};
  }
  pm_zone_span span = pm_zone_at(zone, instant);
  span.start = PM_MAX(span.start, YEAR_1900);
  return span;
}

/* ---- TZif ---- */

enum { TYPE_SIZE = 6 };

typedef struct zone_tables {
  bool has_second; /* Whether 64-bit tables and a rule follow the 32-bit tables. */
  size_t time_size;
  pm_slice times;
  pm_slice type_indexes;
  pm_slice types;
} zone_tables;

static zone_tables read_tables(pm_input *in, size_t time_size) {
  zone_tables tables = {.time_size = time_size};
  const bool magic = pm_slice_is(pm_input_bytes(in, 4), "TZif");
  tables.has_second = pm_input_byte(in) != 0;
  pm_input_bytes(in, 15);
  uint64_t unused = pm_input_be32(in);
  unused += pm_input_be32(in);
  const uint32_t leap_seconds = pm_input_be32(in);
  const uint64_t times = pm_input_be32(in);
  const uint64_t types = pm_input_be32(in);
  unused += pm_input_be32(in);
  tables.times = pm_input_bytes(in, times * time_size);
  tables.type_indexes = pm_input_bytes(in, times);
  tables.types = pm_input_bytes(in, types * TYPE_SIZE);
  pm_input_bytes(in, unused);
  /* A file with leap seconds is refused, because our instants do not count them. */
  if (!magic || types == 0 || leap_seconds > 0) {
    pm_input_fail(in);
  }
  return tables;
}

static bool load_offset(int32_t *out, const zone_tables *tables, size_t type) {
  if (type >= tables->types.size / TYPE_SIZE) {
    return false;
  }
  *out = (int32_t)pm_load_be32(tables->types.data + type * TYPE_SIZE);
  return *out >= -MAX_OFFSET && *out <= MAX_OFFSET;
}

static bool load_transitions(pm_zone *zone, const zone_tables *tables) {
  bool valid = load_offset(&zone->first_offset, tables, 0);
  zone->standard = zone->first_offset;
  zone->count = tables->type_indexes.size;
  for (size_t i = 0; valid && i < zone->count; i++) {
    transition *next = &zone->transitions[i];
    const uint8_t *time = tables->times.data + i * tables->time_size;
    next->instant =
        tables->time_size == 8 ? (int64_t)pm_load_be64(time) : (int32_t)pm_load_be32(time);
    valid = load_offset(&next->offset, tables, tables->type_indexes.data[i]) &&
            (i == 0 || next[-1].instant < next->instant);
    zone->standard = next->offset;
  }
  return valid;
}

paimon_status pm_zone_parse(pm_zone **out, pm_slice bytes, paimon_error *err) {
  pm_input in = pm_input_of(bytes);
  zone_tables tables = read_tables(&in, 4);
  if (tables.has_second) {
    tables = read_tables(&in, 8);
  }
  *out = NULL;
  pm_zone *zone = pm_object_new(sizeof *zone + tables.type_indexes.size * sizeof(transition), NULL);
  PM_ALLOCATED(zone);
  const bool valid = !in.failed && load_transitions(zone, &tables);
  if (valid && tables.time_size == 8) {
    parse_rule(zone, &in);
  }
  if (!valid || in.failed) {
    pm_release(zone);
    return pm_corrupt(err, "not a valid time-zone file");
  }
  *out = zone;
  return PAIMON_OK;
}

/* ---- Names ---- */

bool pm_zone_is_utc(const char *name) {
  static const char *const names[] = {"UTC",   "GMT",       "UCT",       "GMT0", "GMT+0",
                                      "GMT-0", "Universal", "Greenwich", "Zulu"};
  name += strncmp(name, "Etc/", 4) == 0 ? 4 : 0;
  for (size_t i = 0; i < PM_COUNT(names); i++) {
    if (strcmp(name, names[i]) == 0) {
      return true;
    }
  }
  return false;
}

/* Translates Java's three-letter ids, which the database lacks or defines differently. */
static const char *expand_short_id(const char *name) {
  static const struct {
    char id[4];
    const char *zone;
  } ids[] = {
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "GMT-05:00"},
      {"HST", "GMT-10:00"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "GMT-07:00"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"},
  };
  for (size_t i = 0; i < PM_COUNT(ids); i++) {
    if (strcmp(name, ids[i].id) == 0) {
      return ids[i].zone;
    }
  }
  return name;
}

static bool parse_fixed(int32_t *offset, const char *name) {
  *offset = 0;
  if (strncmp(name, "GMT+", 4) != 0 && strncmp(name, "GMT-", 4) != 0) {
    return pm_zone_is_utc(name);
  }
  pm_input in = pm_input_of(pm_slice_of(name + 3));
  *offset = parse_time(&in, 23);
  return !in.failed && in.left == 0;
}

/* Whether `name` may be looked up as a file. It has no dots, so it stays inside the database. It
 * starts with a capital, so it is not "localtime" or another entry that is not a zone. */
static bool is_database_name(const char *name) {
  size_t size = 0;
  while (is_letter((uint8_t)name[size]) ||
         (name[size] != '\0' && strchr("0123456789/_+-", name[size]) != NULL)) {
    size++;
  }
  return name[size] == '\0' && size <= MAX_NAME && name[0] >= 'A' && name[0] <= 'Z';
}

static paimon_status load_from_database(pm_zone **out, const char *name, paimon_error *err) {
  pm_buffer bytes = {0};
  paimon_status status = PAIMON_NOT_FOUND;
  for (size_t i = 0; status == PAIMON_NOT_FOUND && pm_os_zone_directories[i] != NULL; i++) {
    char path[PM_PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", pm_os_zone_directories[i], name);
    status = pm_fs_read_all(&bytes, &pm_local_fs, path, err);
  }
  if (status == PAIMON_OK) {
    status = pm_zone_parse(out, pm_buffer_slice(&bytes), err);
  }
  pm_buffer_release(&bytes);
  return status;
}

paimon_status pm_zone_load(pm_zone **out, const char *name, paimon_error *err) {
  const char *id = expand_short_id(name);
  int32_t offset;
  *out = NULL;
  if (parse_fixed(&offset, id)) {
    PM_ALLOCATED(*out = pm_object_new(sizeof **out, NULL));
    (*out)->standard = offset;
    return PAIMON_OK;
  }
  const paimon_status status =
      is_database_name(id) ? load_from_database(out, id, err) : PAIMON_NOT_FOUND;
  if (status == PAIMON_OK || status == PAIMON_NO_MEMORY) {
    return status;
  }
  return pm_unsupported(
      err, "time zone '%.100s' cannot be loaded from the system's database (package tzdata)", name);
}
