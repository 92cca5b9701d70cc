/* The CRC-32 of zlib, at the speed of memory where the processor has carry-less multiplication. */
#pragma once

#include "engine/base/bytes.h"

uint32_t pm_crc32(pm_slice bytes);
