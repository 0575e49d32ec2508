// The source with each line's cost. A short file is shown whole; of a long one, the lines around
// those that cost something.
#include "driver/reports/html.h"

#include <limits.h>
#include <string.h>

enum {
  WHOLE_FILE_LINES = 80,
  CONTEXT_LINES = 4,
  HEADER_LINES = 24,
  MAX_ROWS = 3000,
  MAX_CALLS = 1000,
  MAX_LINE_BYTES = 400
};

// The costs of one file's lines, in order.
typedef struct Listing {
  const Cost *cost;
  const Source *source;
  const LineCost *next, *end;
  int last_costly;
  int first_call, last_call; // the lines between which the entry's calls lie
  bool whole;
} Listing;

static bool is_short(const Source *source) {
  int lines = 0;
  for (size_t i = 0; i < source->length && lines <= WHOLE_FILE_LINES; i++)
    lines += source->text[i] == '\n';
  return lines <= WHOLE_FILE_LINES;
}

// What the calls on a line cost in all. They are charged to their callees' lines too.
static LineCost called_on(const Listing *l, int line) {
  LineCost sum = {0};
  if (line < l->first_call || line > l->last_call) return sum;
  for (int i = 0; i < l->cost->calls.count && i < MAX_CALLS; i++) {
    const Cost *call = l->cost->calls.items[i];
    if (call->loc.source != l->source || call->loc.line != line) continue;
    sum.line = line;
    sum.flops = figure_sum(sum.flops, call->figures[FIGURE_FLOPS]);
    sum.transcendentals = figure_sum(sum.transcendentals, call->figures[FIGURE_TRANSCENDENTALS]);
  }
  return sum;
}

static bool is_shown(const Listing *l, int line) {
  Loc entry = l->cost->f->loc;
  if (l->whole || (l->last_costly && line <= l->last_costly + CONTEXT_LINES)) return true;
  if (entry.source == l->source && line >= entry.line && line < entry.line + HEADER_LINES)
    return true;
  if (called_on(l, line).line) return true;
  return l->next < l->end && line >= l->next->line - CONTEXT_LINES;
}

static void write_costs(Text *out, const Listing *l, const char *kind, const LineCost *line) {
  text_printf(out,
              "<tr class=\"%s\" style=\"--share:%.3f\"><td class=\"number\">%s</td><td "
              "class=\"number\">%s</td>",
              kind, line_share(l->cost, line), line_count_text(out->arena, line->flops),
              line_count_text(out->arena, line->transcendentals));
}

static void write_row(Text *out, Listing *l, int line, const char *text, size_t length) {
  Arena *arena = out->arena;
  LineCost called = called_on(l, line);
  if (l->next < l->end && l->next->line == line) {
    write_costs(out, l, "costly", l->next);
    l->last_costly = l->next++->line;
  } else if (called.line) {
    write_costs(out, l, "calling", &called);
    l->last_costly = line;
  } else {
    text_put(out, "<tr><td></td><td></td>");
  }
  text_printf(out, "<td class=\"number soft\">%d</td><td class=\"code\">%s%s</td></tr>\n", line,
              escaped_bytes(arena, text, length < MAX_LINE_BYTES ? length : MAX_LINE_BYTES),
              length > MAX_LINE_BYTES ? "&hellip;" : "");
}

static void write_file(Text *out, Listing l) {
  if (!l.source || !l.source->text) return;
  l.whole = is_short(l.source);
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
  Listing l = {.cost = cost, .source = source, .first_call = INT_MAX};
  VEC_EACH (call, cost->calls) {
    Loc loc = (*call)->loc;
    if (loc.source == source && loc.line < l.first_call) l.first_call = loc.line;
    if (loc.source == source && loc.line > l.last_call) l.last_call = loc.line;
  }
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
