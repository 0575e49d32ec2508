// Looks for the best combination of an entry's tunes and alternatives. Which choices there are
// depends on those that were made, so each attempt tells the search what it met.
#pragma once

#include "frontend/frontend.h"

enum { MAX_EXHAUSTIVE = 64 };

// Compiles with these choices, and the first candidate wherever they say nothing. Gives a score,
// of which less is better: INFINITY if the combination is not valid, NAN to end the search.
// `progress` runs from 0 to 1.
typedef double (*Scorer)(void *context, ChoiceList choices, double progress,
                         ChoicePointList *points);

// Scores every combination, or past MAX_EXHAUSTIVE those that a search picks within `seconds`. With
// 0 seconds that search is one pass over the declarations, moving all call sites of each together.
// Gives whether every combination was scored.
bool search_choices(Arena *arena, Scorer scorer, void *context, double seconds);

// A copy that outlives the compilation that met the points.
ChoicePointList lasting_points(Arena *arena, ChoicePointList points);
// The candidates in force at these points.
ChoiceList choices_in_force(Arena *arena, ChoicePointList points);
