// Runs Spin on a model, in a temporary folder.
#pragma once

#include "backend/verify/promela.h"

typedef enum Outcome {
  SEARCH_FAILED, // and that was reported
  SEARCH_CLEAN,
  SEARCH_ASSERTION,
  SEARCH_BLOCKED,
  SEARCH_SPINNING, // a polling loop never ends
} Outcome;

// Lines are counted from 0, as in Promela.lines.
typedef struct Search {
  Outcome outcome;
  int64_t states;
  IntList trail;   // the lines that were run, in order; a failed assertion is the last
  int cycle;       // where in the trail the endless part starts
  IntList stopped; // the line at which each process that has not ended stands
  int64_t *counts; // by semaphore: its value at the end of the trail, in its units
} Search;

Search search_model(const Model *model, const Promela *promela);

// Reports what a search found, in source lines.
void report_counterexample(const Model *model, const Promela *promela, const Search *search);
