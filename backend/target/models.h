// The two time models. Each prices single operations for the count, and then turns the load of a
// kernel, an extern kernel or a program's own copies into its time.
#pragma once

#include "backend/target/estimate.h"

Prices tpu_prices(const Target *chip);
Time tpu_time(const Target *chip, const Cost *cost);

Prices host_prices(const Target *cpu);
// `cost` is the entry's, or that of one of its calls.
Time host_time(const Target *cpu, const Cost *cost, const Cost *entry, int threads);
// What that many threads together can stream from memory.
double host_memory_rate(const Target *cpu, double threads);

// The part of a kernel's work that falls to the busiest of `workers`, when chains are dealt out.
double busiest_share(const Cost *cost, double workers);
// `length` up to a multiple of `unit`.
double padded_length(int64_t length, int64_t unit);
// The figure, or 0 when it is null.
double known_figure(const Cost *cost, Figure figure);
// Where a hint stands in for trips that data decides, what scales the one trip that was priced.
double hint_scale(const Cost *cost);
