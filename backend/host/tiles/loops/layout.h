// Chooses the axis that a pass's vectors lie along, and transposes the memory that runs across it.
#pragma once

#include "backend/host/tiles/loops/sweep.h"

// Sets the pass's lanes, and first copies each term that lies across them into a buffer that does
// not. `lane_tax` gives the instructions that each row adds, by axis, if the lanes lie along it.
void choose_lanes(Pass *pass, Formula *f, const int *lane_tax);
// The axis that the term's elements are neighbours along, if blocks of it are best transposed for
// vectors along `lane_axis`; else NO_AXIS.
int crossing_axis(const Formula *f, const Term *term, int lane_axis);
// Writes a pass whose target lies across its lanes.
void write_transposed(Pass *pass, int target_axis);
// The short axis, such as the channels of a pixel, whose elements fill the gaps between the term's
// lanes; or NO_AXIS.
int interleaved_axis(const Formula *f, const Term *term, int lane_axis);
// Writes a pass whose target has such an axis, in whole vectors.
void write_interleaved(Pass *pass, int axis);
// A buffer for the formula's elements of `term`, with neighbours along `axis`, as a term.
Term buffer_along(const Formula *f, const Term *term, int axis);
