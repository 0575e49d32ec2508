// A pass asks for the lines that it will read in the next step, one for each that it reads now.
// When several passes read a block, the one with the most arithmetic to hide the wait behind does
// it.
#include "backend/host/tiles/loops/prefetch.h"

#include "backend/host/tiles/loops/access.h"

#include <string.h>

typedef struct Request {
  Block *block;
  const Op *op;
} Request;

typedef struct Prefetches {
  int work;
  const Term *terms; // of the formula that makes them
  VEC(Request) requests;
} Prefetches;

static void withdraw(Prefetches *prefetches) {
  VEC_EACH (request, prefetches->requests) {
    Op **ops = request->block->ops.items;
    int count = --request->block->ops.count, at = count;
    while (ops[at] != request->op) at--;
    memmove(ops + at, ops + at + 1, (size_t)(count - at) * sizeof(Op *));
  }
  prefetches->requests.count = 0;
}

// Whether this pass is the busiest so far to read the storage.
static bool takes_over(Pass *pass, Storage *storage) {
  if (!storage->prefetches) storage->prefetches = NEW(pass->l->arena, Prefetches);
  Prefetches *prefetches = storage->prefetches;
  if (prefetches->terms == pass->f->terms.items) return true;
  int work = formula_work(pass->f);
  if (work < prefetches->work) return false;
  withdraw(prefetches);
  prefetches->work = work;
  prefetches->terms = pass->f->terms.items;
  return true;
}

static bool is_first_of_storage(const Formula *f, int index) {
  for (int i = 0; i < index; i++)
    if (term_at(f, i)->storage == term_at(f, index)->storage) return false;
  return true;
}

static void request(Pass *pass, Storage *storage, Value *pointer) {
  Builder *b = pass->l->b;
  prefetch_place(pass->l, storage, pointer);
  Request made = {b->block, VEC_LAST(b->block->ops)};
  VEC_PUSH(pass->l->arena, storage->prefetches->requests, made);
}

static void prefetch_term(Pass *pass, Points points, int index) {
  const Term *term = term_at(pass->f, index);
  Storage *storage = term->storage;
  if (pass->lanes == 1 || !is_plain_memory(term) || !storage || !storage->ahead) return;
  int bytes = elem_bytes(term->elem) * small_step(term->strides[pass->lane_axis], term->elem);
  if (bytes <= 0 || !is_first_of_storage(pass->f, index) || !takes_over(pass, storage)) return;
  int vectors_in_line = (int)larger(1, CACHE_LINE_BYTES / (bytes * pass->lanes));
  // Points that lie in the gaps between the lanes of the first need no lines of their own.
  int count = bytes > elem_bytes(term->elem) && !points.is_along_lanes ? 1 : points.count;
  for (int i = 0; i < count; i++) {
    bool shares_line = i % vectors_in_line && points.is_along_lanes;
    for (int at = 0; !shares_line && at < bytes * points.items[i].active; at += CACHE_LINE_BYTES)
      request(pass, storage, m_offset_by(pass->l->b, points.items[i].at[index], at));
  }
}

void prefetch_ahead(Pass *pass, Points points) {
  for (int index = 0; index < pass->target; index++) prefetch_term(pass, points, index);
}

void prefetch_stores(Pass *pass, Points points) { prefetch_term(pass, points, pass->target); }

void prefetch_place(Lowering *l, const Storage *storage, Value *pointer) {
  if (storage && storage->ahead)
    m_prefetch(l->b, m_offset(l->b, pointer, storage->ahead), 2, false);
}
