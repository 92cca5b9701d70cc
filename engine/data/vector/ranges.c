#include "engine/data/vector/ranges.h"

void pm_ranges_add(pm_ranges *ranges, int64_t start, int64_t end) {
  const size_t count = pm_ranges_count(ranges);
  pm_range *last = count > 0 ? PM_ITEMS(ranges->buffer, pm_range) + count - 1 : NULL;
  if (start >= end) {
    return;
  }
  if (last != NULL && start <= last->end) {
    last->end = PM_MAX(last->end, end);
  } else {
    pm_buffer_append(&ranges->buffer, &(pm_range){start, end}, sizeof(pm_range));
  }
}

static paimon_status replace(pm_ranges *ranges, pm_ranges result, const pm_ranges *other,
                             paimon_error *err) {
  result.buffer.failed |= ranges->buffer.failed || other->buffer.failed;
  pm_ranges_release(ranges);
  *ranges = result;
  return pm_buffer_check(&ranges->buffer, err);
}

paimon_status pm_ranges_intersect(pm_ranges *ranges, const pm_ranges *other, paimon_error *err) {
  pm_ranges result = {0};
  for (size_t i = 0, j = 0; i < pm_ranges_count(ranges) && j < pm_ranges_count(other);) {
    const pm_range a = pm_ranges_at(ranges, i);
    const pm_range b = pm_ranges_at(other, j);
    pm_ranges_add(&result, PM_MAX(a.start, b.start), PM_MIN(a.end, b.end));
    i += a.end <= b.end;
    j += b.end <= a.end;
  }
  return replace(ranges, result, other, err);
}

paimon_status pm_ranges_unite(pm_ranges *ranges, const pm_ranges *other, paimon_error *err) {
  pm_ranges result = {0};
  for (size_t i = 0, j = 0; i < pm_ranges_count(ranges) || j < pm_ranges_count(other);) {
    const bool own = j == pm_ranges_count(other) ||
                     (i < pm_ranges_count(ranges) &&
                      pm_ranges_at(ranges, i).start < pm_ranges_at(other, j).start);
    const pm_range next = own ? pm_ranges_at(ranges, i++) : pm_ranges_at(other, j++);
    pm_ranges_add(&result, next.start, next.end);
  }
  return replace(ranges, result, other, err);
}

int64_t pm_ranges_rows(const pm_ranges *ranges) {
  int64_t rows = 0;
  for (size_t i = 0; i < pm_ranges_count(ranges); i++) {
    rows += pm_ranges_at(ranges, i).end - pm_ranges_at(ranges, i).start;
  }
  return rows;
}

void pm_ranges_release(pm_ranges *ranges) {
  pm_buffer_release(&ranges->buffer);
}
