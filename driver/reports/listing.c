// The source with each line's cost. A short file is shown whole; of a long one, the lines around
// those that cost something.
#include "driver/reports/html.h"

#include <string.h>

enum {
  WHOLE_FILE_LINES = 80,
  CONTEXT_LINES = 4,
  HEADER_LINES = 24,
  MAX_ROWS = 3000,
  MAX_LINE_BYTES = 400
};

// The costs of one file's lines, in order.
typedef struct Listing {
  const Cost *cost;
  const Source *source;
  const LineCost *next, *end;
  int last_costly;
  bool whole;
} Listing;

static int count_lines(const Source *source) {
  int lines = 0;
  for (size_t i = 0; i < source->length; i++) lines += source->text[i] == '\n';
  return lines;
}

static bool is_shown(const Listing *l, int line) {
  Loc entry = l->cost->f->loc;
  if (l->whole || (l->last_costly && line <= l->last_costly + CONTEXT_LINES)) return true;
  if (entry.source == l->source && line >= entry.line && line < entry.line + HEADER_LINES)
    return true;
  return l->next < l->end && line >= l->next->line - CONTEXT_LINES;
}

static void write_row(Text *out, Listing *l, int line, const char *text, size_t length) {
  Arena *arena = out->arena;
  if (l->next < l->end && l->next->line == line) {
    text_printf(out,
                "<tr class=\"costly\" style=\"--share:%.3f\"><td class=\"number\">%s</td><td "
                "class=\"number\">%s</td>",
                line_share(l->cost, l->next), line_count_text(arena, l->next->flops),
                line_count_text(arena, l->next->transcendentals));
    l->last_costly = l->next++->line;
  } else {
    text_put(out, "<tr><td></td><td></td>");
  }
  text_printf(out, "<td class=\"number soft\">%d</td><td class=\"code\">%s%s</td></tr>\n", line,
              escaped_bytes(arena, text, length < MAX_LINE_BYTES ? length : MAX_LINE_BYTES),
              length > MAX_LINE_BYTES ? "&hellip;" : "");
}

static void write_file(Text *out, Listing l) {
  if (!l.source || !l.source->text) return;
  l.whole = count_lines(l.source) <= WHOLE_FILE_LINES;
  text_printf(
      out,
      "<h4>%s</h4>\n<div class=\"scroll\"><table class=\"listing\">\n<tr class=\"head\"><td "
      "class=\"number\">flops</td>"
      "<td class=\"number\" title=\"transcendentals\">transc.</td><td></td><td></td></tr>\n",
      escaped(out->arena, l.source->path));
  const char *at = l.source->text, *end = at + l.source->length;
  for (int line = 1, rows = 0, last_shown = 0; at < end && rows < MAX_ROWS; line++) {
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    if (!line_end) line_end = end;
    if (is_shown(&l, line)) {
      if (last_shown && last_shown + 1 < line)
        text_put(out, "<tr><td colspan=\"3\"></td><td class=\"soft\">&vellip;</td></tr>\n");
      write_row(out, &l, line, at, (size_t)(line_end - at));
      last_shown = line;
      rows++;
    }
    at = line_end + 1;
  }
  text_put(out, "</table></div>\n");
}

// The lines of `source`, which lie together.
static Listing listing_of(const Cost *cost, const Source *source) {
  Listing l = {.cost = cost, .source = source};
  VEC_EACH (line, cost->lines) {
    if (line->source != source || line->line < 1) continue;
    if (!l.next) l.next = line;
    l.end = line + 1;
  }
  return l;
}

void write_listing(Text *out, const Cost *cost) {
  const Source *own = cost->f->loc.source, *previous = NULL;
  text_put(out, "<div class=\"card wide\">\n<h3>Source</h3>\n");
  write_file(out, listing_of(cost, own));
  VEC_EACH (line, cost->lines) {
    if (line->source != own && line->source != previous)
      write_file(out, listing_of(cost, line->source));
    previous = line->source;
  }
  text_put(out, "</div>\n");
}
