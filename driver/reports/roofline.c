// The roofline plot, as inline SVG: flops a second against flops a byte, both in powers of ten,
// under the roofs of the target's memory and arithmetic.
#include "driver/reports/html.h"

#include <math.h>

enum { WIDTH = 440, HEIGHT = 290, LEFT = 52, RIGHT = 14, TOP = 18, BOTTOM = 42 };
enum { MAX_POINTS = 200, MAX_TICKS = 7 };

// In powers of ten.
typedef struct Point {
  const Cost *cost;
  double intensity, rate;
} Point;

typedef struct Plot {
  VEC(Point) points;
  double peak, bandwidth;
  int left, right, bottom, top;
} Plot;

static double x_of(const Plot *p, double intensity) {
  return LEFT + (WIDTH - LEFT - RIGHT) * (intensity - p->left) / (p->right - p->left);
}

static double y_of(const Plot *p, double rate) {
  return TOP + (HEIGHT - TOP - BOTTOM) * (p->top - rate) / (p->top - p->bottom);
}

static void add_point(Arena *arena, Plot *p, const Cost *cost) {
  double flops = cost->time.flops, bytes = cost->time.bytes;
  if (!has_time(cost) || flops <= 0 || bytes <= 0 || cost->time.seconds <= 0 ||
      p->points.count >= MAX_POINTS)
    return;
  VEC_PUSH(arena, p->points,
           (Point){cost, log10(flops / bytes), log10(flops / cost->time.seconds)});
}

static void fit_axes(Plot *p) {
  double ridge = p->peak - p->bandwidth, left = ridge - 1.5, right = ridge + 0.5,
         bottom = p->peak - 2, top = p->peak;
  VEC_EACH (point, p->points) {
    left = fmin(left, point->intensity - 0.2);
    right = fmax(right, point->intensity + 0.2);
    bottom = fmin(bottom, point->rate - 0.2);
    top = fmax(top, point->rate);
  }
  p->left = (int)floor(left);
  p->right = (int)ceil(right);
  p->bottom = (int)floor(fmin(bottom, p->left + p->bandwidth));
  p->top = (int)ceil(top + 0.15);
}

static const char *tick_text(Arena *arena, int power) {
  return power < 0 ? arena_printf(arena, "%g", pow(10, power))
                   : metric_text(arena, pow(10, power), "");
}

static void write_axes(Text *out, const Plot *p) {
  for (int power = p->left; power <= p->right; power += (p->right - p->left) / MAX_TICKS + 1)
    text_printf(out,
                "<path class=\"grid\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\" "
                "text-anchor=\"middle\">%s</text>\n",
                x_of(p, power), TOP, HEIGHT - BOTTOM, x_of(p, power), HEIGHT - BOTTOM + 16,
                tick_text(out->arena, power));
  for (int power = p->bottom; power <= p->top; power += (p->top - p->bottom) / MAX_TICKS + 1)
    text_printf(out,
                "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" "
                "text-anchor=\"end\">%s</text>\n",
                LEFT, y_of(p, power), WIDTH - RIGHT, LEFT - 6, y_of(p, power) + 4,
                tick_text(out->arena, power));
  text_printf(out,
              "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">flops a byte</text>\n"
              "<text x=\"%d\" y=\"11\">flops a second</text>\n",
              (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6, LEFT);
}

static void write_roofs(Text *out, const Plot *p) {
  double x = x_of(p, p->left), y = y_of(p, p->left + p->bandwidth);
  double ridge_x = x_of(p, p->peak - p->bandwidth), ridge_y = y_of(p, p->peak);
  text_printf(out, "<path class=\"under\" d=\"M%.1f %dV%.1fL%.1f %.1fH%dV%dz\"/>\n", x,
              HEIGHT - BOTTOM, y, ridge_x, ridge_y, WIDTH - RIGHT, HEIGHT - BOTTOM);
  text_printf(out, "<path class=\"roof\" d=\"M%.1f %.1fL%.1f %.1fH%d\"/>\n", x, y, ridge_x, ridge_y,
              WIDTH - RIGHT);
  text_printf(out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n", WIDTH - RIGHT,
              ridge_y - 7, metric_text(out->arena, pow(10, p->peak), "flop/s"));
  text_printf(out,
              "<text transform=\"translate(%.1f %.1f) rotate(%.1f)\" y=\"-8\" "
              "text-anchor=\"middle\">%s</text>\n",
              (x + ridge_x) / 2, (y + ridge_y) / 2, atan2(ridge_y - y, ridge_x - x) * 180 / M_PI,
              metric_text(out->arena, pow(10, p->bandwidth), "B/s"));
}

static void write_point(Text *out, const Plot *p, const Point *point, bool is_entry) {
  Arena *arena = out->arena;
  double x = x_of(p, point->intensity), y = y_of(p, point->rate);
  const char *name = escaped(arena, point->cost->name);
  text_printf(out,
              "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"><title>%s: %s, %s a "
              "byte</title></circle>\n",
              is_entry ? "entry" : "call", x, y, is_entry ? 6 : 4, name,
              metric_text(arena, pow(10, point->rate), "flop/s"),
              metric_text(arena, pow(10, point->intensity), "flop"));
  bool leftward = 3 * x > 2 * WIDTH;
  if (is_entry)
    text_printf(out, "<text class=\"name\" x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n",
                x + (leftward ? -4 : 4), fmin(y + 19, HEIGHT - BOTTOM - 3),
                leftward ? "end" : "start", name);
}

void write_roofline(Text *out, const Report *report, const Cost *cost) {
  Plot p = {.peak = log10(peak_flops_per_second(report->target, report->threads)),
            .bandwidth = log10(peak_bytes_per_second(report->target, report->threads))};
  add_point(out->arena, &p, cost);
  CallRows rows = list_calls(out->arena, cost);
  VEC_EACH (row, rows)
    if (row->call->calls.count == 0) add_point(out->arena, &p, row->call);
  fit_axes(&p);
  text_printf(out,
              "<div class=\"card\">\n<h3>Roofline</h3>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" "
              "aria-label=\"Roofline plot\">\n",
              WIDTH, HEIGHT);
  write_axes(out, &p);
  write_roofs(out, &p);
  for (int i = p.points.count - 1; i >= 0; i--)
    write_point(out, &p, &p.points.items[i], p.points.items[i].cost == cost);
  text_put(out, "</svg>\n");
  if (p.points.count == 0)
    text_put(out, "<p class=\"soft\">A point needs both flops and traffic.</p>\n");
  else if (p.points.count > 1)
    text_put(out, "<p class=\"soft\">The small points are the calls.</p>\n");
  text_put(out, "</div>\n");
}
