// The automaton that Lemon makes of parser.y. It is only ever fed a token that it accepts, so that
// on a fault its state still tells what was expected.
#pragma once

#include "grammar/actions.h"

typedef struct yyParser Engine;

Engine *new_engine(Parser *p);
void free_engine(Engine *engine);
bool engine_accepts(const Engine *engine, int kind);
void engine_feed(Engine *engine, Token token);
// Forgets the last token or phrase that it holds.
void engine_drop(Engine *engine);
