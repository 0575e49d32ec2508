// The memory map: for each space, a bar with the buffers that are live at its peak.
#include "driver/reports/html.h"

enum { COLOURS = 8, MAX_BUFFERS = 24, MAX_COPIES_DRAWN = 8 };

static void write_bar(Text *out, const BufferList *buffers, int64_t peak, int64_t limit) {
  // A limit far above the peak would leave nothing to see.
  bool to_scale = limit > peak && limit / 8 <= peak;
  double whole = (double)(to_scale ? limit : peak);
  text_put(out, "<div class=\"map\">");
  for (int i = 0; i < buffers->count && i < MAX_BUFFERS; i++) {
    const Buffer *buffer = buffers->items[i];
    int parts = buffer->copies <= MAX_COPIES_DRAWN ? buffer->copies : 1;
    for (int part = 0; part < parts; part++)
      text_printf(out, "<span class=\"c%d\" style=\"width:%.2f%%\" title=\"%s\">%s</span>",
                  i % COLOURS, 100 * (double)buffer_total(buffer) / parts / whole,
                  escaped(out->arena, buffer->name), escaped(out->arena, buffer->name));
  }
  if (limit > 0 && peak > limit)
    text_printf(out, "<i style=\"left:%.2f%%\" title=\"the limit\"></i>",
                100 * (double)limit / whole);
  text_put(out, "</div>\n");
}

static void write_legend(Text *out, const BufferList *buffers) {
  Arena *arena = out->arena;
  text_put(out, "<div class=\"scroll\"><table class=\"buffers\">\n");
  for (int i = 0; i < buffers->count && i < MAX_BUFFERS; i++) {
    const Buffer *buffer = buffers->items[i];
    text_printf(out,
                "<tr><th><span class=\"key c%d\"></span>%s</th><td class=\"number\">%s</td><td "
                "class=\"soft\">%s %s, at %s</td></tr>\n",
                i % COLOURS, escaped(arena, buffer->name), bytes_text(arena, buffer_total(buffer)),
                buffer_kind_name(buffer->kind), buffer_shape_text(arena, buffer),
                bytes_text(arena, buffer->offset));
  }
  text_put(out, "</table></div>\n");
  if (buffers->count > MAX_BUFFERS)
    text_printf(out, "<p class=\"soft\">%d smaller buffers take the rest.</p>\n",
                buffers->count - MAX_BUFFERS);
}

static void write_space(Text *out, const Report *report, const Cost *cost, Space space) {
  Arena *arena = out->arena;
  const MemoryPlan *plan = cost->memory, *call = plan;
  int64_t peak = plan->peak[space], limit = space_limit(report, cost, space);
  while (call->peak_call[space]) call = call->peak_call[space];
  text_printf(out, "<h4>%s <span class=\"%s\">%s",
              space == SPACE_HBM ? "intermediates" : space_name(space),
              limit > 0 && peak > limit ? "over" : "soft", bytes_text(arena, peak));
  if (limit > 0) text_printf(out, " of %s", bytes_text(arena, limit));
  if (call != plan) text_printf(out, ", during %s", escaped(arena, call->f->name));
  text_put(out, "</span></h4>\n");
  BufferList buffers = buffers_at_peak(arena, plan, space);
  write_bar(out, &buffers, peak, limit);
  write_legend(out, &buffers);
}

void write_memory_map(Text *out, const Report *report, const Cost *cost) {
  bool any = false;
  text_put(out, "<div class=\"card wide\">\n<h3>Memory at its peak</h3>\n");
  for (Space space = SPACE_VMEM; space <= SPACE_HBM; space++) {
    if (cost->memory->peak[space] == 0) continue;
    write_space(out, report, cost, space);
    any = true;
  }
  text_printf(out, "%s</div>\n", any ? "" : "<p class=\"soft\">It needs no buffers.</p>\n");
}
