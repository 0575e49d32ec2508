// Keeps the free gaps of a memory space, none of which touches another or the top.
#include "ir/analysis/cost/heap.h"

enum { WIDEST_ELEMENT = 8 };

static Wide aligned(Wide bytes) {
  return (bytes + WIDEST_ELEMENT - 1) / WIDEST_ELEMENT * WIDEST_ELEMENT;
}

Wide take_room(Heap *heap, Wide bytes) {
  bytes = aligned(bytes);
  VEC_EACH (gap, heap->gaps) {
    if (gap->end - gap->start < bytes) continue;
    Wide offset = gap->start;
    gap->start += bytes;
    if (gap->start == gap->end) *gap = heap->gaps.items[--heap->gaps.count];
    return offset;
  }
  heap->top += bytes;
  return heap->top - bytes;
}

void return_room(Arena *arena, Heap *heap, Wide offset, Wide bytes) {
  if (bytes == 0) return;
  Gap freed = {offset, offset + aligned(bytes)};
  for (int i = heap->gaps.count - 1; i >= 0; i--) {
    Gap gap = heap->gaps.items[i];
    if (gap.end != freed.start && gap.start != freed.end) continue;
    freed = gap.end == freed.start ? (Gap){gap.start, freed.end} : (Gap){freed.start, gap.end};
    heap->gaps.items[i] = heap->gaps.items[--heap->gaps.count];
  }
  if (freed.end == heap->top)
    heap->top = freed.start;
  else
    VEC_PUSH(arena, heap->gaps, freed);
}
