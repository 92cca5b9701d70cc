/* Measures how much memory strings and lists take once they are copied out of their dictionaries,
 * as a merge or an export may do. */
#pragma once

#include "engine/data/vector/vector.h"

/* The bytes of the strings and of the lists' items in `vector`, at any depth. Values of fixed width
 * outside lists do not count. Dictionary strings of up to 64 bytes may count as that long. */
size_t pm_vector_flat_size(const paimon_vector *vector);
