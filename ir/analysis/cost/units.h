// Quantities as people read them, in messages and reports.
#pragma once

#include "ir/support/arena.h"

#include <stdint.h>

// `512 B`, `1.5 KiB`, `22.5 MiB`
const char *bytes_text(Arena *arena, int64_t bytes);
// `1,048,576`
const char *count_text(Arena *arena, int64_t count);
// `12 flop`, `2.15 Gflop`, `820 GB/s`
const char *metric_text(Arena *arena, double amount, const char *unit);
// `340 ns`, `1.25 ms`, `3.2 s`, `1.5 h`
const char *seconds_text(Arena *arena, double seconds);
// `[8, 128]`, with `?` for a negative length.
const char *dims_text(Arena *arena, int rank, const int64_t *dims);
