/* The values that ORC does not give back as they were written. It pads and trims a CHAR, and cuts
 * a VARCHAR to its length. Java passes dates and timestamps through the writer's time zone, and
 * through a calendar that is Julian before 1583. */
#pragma once

#include "engine/format/format.h"

extern const pm_value_changes pm_orc_changes;
