// The frontend: reads `.pk` files, and turns one entry at a time into IR. Every fault goes to the
// compiler's diagnostics; a fault of the request itself, such as a bad `-D` value, is [usage].
#pragma once

#include "ir/ir.h"

// A parsed file, with all that it imports.
typedef struct Module Module;

// `path` is a file, "-" for standard input, or "std:MODULE". `folders` are searched for imports.
// NULL after a fault.
Module *load_module(Compiler *c, const char *path, StringList folders);
// The same for bytes that are already in memory; `path` names them.
Module *load_module_bytes(Compiler *c, const char *path, const char *bytes, size_t length,
                          StringList folders);

// The files on disk that it was read from, imports included.
StringList module_files(const Module *module);
// Its own kernels and programs in source order, without the extern ones.
StringList module_entries(const Module *module);
// The names that may follow `std:`.
StringList standard_modules(Arena *arena);

typedef enum Role {
  ROLE_NONE,
  ROLE_SIZE,
  ROLE_SETTING, // a const, tune or type, or a top-level const
  ROLE_PARAM,
  ROLE_IN,
  ROLE_OUT,
  ROLE_INOUT
} Role;

// What an entry's header declares `name` as, told from the syntax alone: an operand counts whether
// or not its `if` holds. It sorts a command line before the entry can be elaborated.
Role role_of_name(const Module *module, const char *entry, const char *name);

// The names that have a role in the entry.
StringList header_names(const Module *module, const char *entry);

// `-D NAME=VALUE`. One that no entry has a use for is left with `used` false.
typedef struct Define {
  const char *name, *value;
  bool used;
} Define;

// `--at NAME=N`: the size takes this value only if it turns out to be static.
typedef struct SizeHint {
  const char *name;
  int64_t value;
} SizeHint;

// An array given for an `in` or `inout` operand, with a mesh's device axes in front.
typedef struct InputShape {
  const char *name;
  const char *origin; // its file, for messages; may be NULL
  Elem elem;
  IntList dims;
} InputShape;

// A decision of the tuner. A key is the path of calls that leads to it, then its own name, as in
// `BM`, `linalg.matmul(h)/BM` or `choose(y)`; the brackets hold what the call is assigned to.
// A value is a tune's candidate as scalar_text gives it, or an alternative's name.
typedef struct Choice {
  const char *key, *value;
} Choice;

// What an extern kernel's query gave for these `int64_t` arguments.
typedef struct ExternNeed {
  const char *symbol;
  IntList arguments;
  int64_t bytes;
} ExternNeed;

typedef VEC(Define) DefineList;
typedef VEC(SizeHint) SizeHintList;
typedef VEC(InputShape) InputShapeList;
typedef VEC(Choice) ChoiceList;
typedef VEC(ExternNeed) ExternNeedList;

// All but `entry` may be left zero.
typedef struct Request {
  const char *entry;
  DefineList defines; // their `used` is set in place
  SizeHintList at;
  // Types and static sizes are read off these; the caller checks the rest. Those with no name stand
  // for the inputs in order.
  InputShapeList inputs;
  bool verifying; // the value of the builtin of that name
  bool checking;  // a static size with no value is a note, not [size-needed]
  ChoiceList choices;
  bool refuse_stale_choices; // a choice whose tune or candidate is gone is [tuning]
  ExternNeedList needs;
} Request;

// A `tune` or `choose` that the entry reaches and that neither a call nor `-D` fixes.
typedef struct ChoicePoint {
  const char *key;
  Loc loc;
  bool is_choose;
  StringList candidates;
  int chosen; // the candidate in force
} ChoicePoint;

typedef VEC(ChoicePoint) ChoicePointList;

typedef struct Elaboration {
  // NULL after an error, and when checking an entry whose static sizes have no value.
  Function *function;
  // Once for each call site, in source order. Only the alternative in force shows its own.
  ChoicePointList points;
} Elaboration;

// `c` may be a copy of the compiler that loaded the module, with other diagnostics.
Elaboration elaborate(Compiler *c, const Module *module, const Request *request);

// Checks the top-level consts and that each `dce` rule names a kernel: what `check` owes a file
// besides its entries. Marks the defines that it uses.
void check_top_level(Compiler *c, const Module *module, DefineList defines);
