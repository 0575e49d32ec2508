// A pass asks for the lines that it will read in the next step, one for each that it reads now.
#include "backend/host/tiles/loops/prefetch.h"

static bool is_first_of_storage(const Formula *f, int index) {
  for (int i = 0; i < index; i++)
    if (term_at(f, i)->storage == term_at(f, index)->storage) return false;
  return true;
}

void prefetch_ahead(Pass *pass, Points points) {
  Builder *b = pass->l->b;
  for (int index = 0; index < pass->target && pass->lanes > 1; index++) {
    const Term *term = term_at(pass->f, index);
    int bytes = elem_bytes(term->elem);
    if (!is_plain_memory(term) || !term->storage || !term->storage->ahead ||
        !is_int(term->strides[pass->lane_axis], bytes) || !is_first_of_storage(pass->f, index))
      continue;
    int vectors_in_line = (int)larger(1, CACHE_LINE_BYTES / (bytes * pass->lanes));
    for (int i = 0; i < points.count; i += vectors_in_line)
      m_prefetch(b, m_offset(b, points.items[i].at[index], term->storage->ahead), 2, false);
  }
}
