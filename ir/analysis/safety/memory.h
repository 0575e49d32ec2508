// Which elements of a buffer can hold a defined value when they are read. A buffer is anything that
// keeps values over time: scratch, an output's block, a loop's carried value, the random state.
#pragma once

#include "ir/analysis/safety/prover.h"

typedef struct Access Access;

// The elements of a value that are undefined whenever it is computed, over the indices around it
// and its coordinates; NULL when there are none. `origin` is the load that first met them.
typedef struct Taint {
  isl_set *set;
  const Access *origin;
} Taint;

typedef struct Buffer {
  const Value *root;
  const Window *window; // or NULL; each of its blocks is then memory of its own
  Scope *home;          // it starts afresh each time this scope runs
  VEC(Access *) stores;
  int depth; // the most loops between `home` and an access
  bool starts_defined;
  bool opaque; // written in ways that are not followed, so never known to be undefined
  bool reported;

  // A store of defined values over the whole buffer has run before each site up to this one.
  int filled_until;
  // Elements, with times, that are certain to be overwritten by undefined values; or NULL.
  isl_set *spoiled;
  isl_map *earlier; // from an element at one time to itself at any later one
} Buffer;

struct Access {
  Buffer *buffer;
  const Value *view; // the buffer's root, or a slice of it
  Scope *scope;
  int site; // END_OF_LIFE for the read that writes a block back
  Loc loc;
  bool is_store;
  isl_set *touched; // elements and times, for the indices and coordinates; built on demand
  bool exact;       // `touched` is no overestimate

  // Of a store.
  bool has_run; // in this round of the analysis; until then it counts as storing nothing defined
  Taint stored; // a draw keeps here where it finds no seed
  isl_set *defines; // elements and times at which it may store a defined value; built on demand
};

enum { END_OF_LIFE = INT32_MAX };

// Ties an access that is filled in to its buffer.
void add_access(Prover *p, Access *access);
void free_access(Access *access);
void free_buffer(Buffer *buffer);

// Forgets what the stores stored.
void restart_buffer(Buffer *buffer);
// Consumes the taint. True when the store now defines more than it did.
bool record_store(Access *store, Taint taint);
// The part of `among` that no defined value reaches. Consumes it; NULL for nothing.
isl_set *undefined_part(Prover *p, Access *load, isl_set *among);
// The part of `among` that no store at all reaches.
isl_set *unstored_part(Prover *p, Access *load, isl_set *among);
// Updates `spoiled` from the stores. True when it grew.
bool find_spoiled(Prover *p, Buffer *buffer);

bool covers_buffer(const Access *access);
