/* The CRC-32 of zlib, at the speed of memory where the processor has carry-less multiplication. */
#ifndef PAIMON_IO_CRC32_H
#define PAIMON_IO_CRC32_H

#include "engine/base/bytes.h"

uint32_t pm_crc32(pm_slice bytes);

#endif
