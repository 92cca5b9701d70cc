/* The same CRC-32 as zlib's, but much faster on processors with carry-less multiplication. */
#pragma once

#include "engine/base/bytes.h"

uint32_t pm_crc32(pm_slice bytes);
