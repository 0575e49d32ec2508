// The files of the runtime that pkc carries: its bitcode for each architecture, and peak.h.
#pragma once

#include <stddef.h>

extern const unsigned char peak_runtime_x86_64[], peak_runtime_aarch64[], peak_header[];
extern const size_t peak_runtime_x86_64_size, peak_runtime_aarch64_size;
