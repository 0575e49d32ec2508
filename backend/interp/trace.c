// Writes the timeline in the Trace Event format: a process for each device, and in it a thread for
// each track of each core. Times are whole nanoseconds, so that slices nest exactly.
#include "backend/interp/observe.h"
#include "ir/query.h"

#include <math.h>
#include <stdlib.h>

// Past this, a trace is too large to open; the rest is left out, and the file says so.
enum { MAX_TRACE_EVENTS = 2000000 };

static void put_event(Run *run, json_t *event) {
  char *text = json_dumps(event, JSON_COMPACT | JSON_REAL_PRECISION(15));
  if (text) text_printf(run->options->trace, "%s\n%s", run->trace_events++ ? "," : "", text);
  free(text);
  json_decref(event);
}

void begin_trace(Run *run) {
  if (run->options->trace) text_put(run->options->trace, "{\"traceEvents\":[");
}

void end_trace(Run *run) {
  if (!run->options->trace) return;
  text_printf(run->options->trace,
              "\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"cut_short\":%s}}\n",
              run->trace_events >= MAX_TRACE_EVENTS ? "true" : "false");
}

static void put_name(Run *run, const char *kind, int process, int thread, const char *name) {
  put_event(run, json_pack("{ss ss si si s{ss}}", "ph", "M", "name", kind, "pid", process, "tid",
                           thread, "args", "name", name));
}

static void name_track(Run *run, int device, int sibling, Track track, int process, int thread) {
  static const char *const names[TRACK_COUNT] = {"steps", "matrix unit", "vector unit", "memory",
                                                 "link"};
  int key[2] = {process, thread};
  if (map_get(&run->tracks, key, sizeof key)) return;
  map_put(&run->tracks, key, sizeof key, run);
  if (track == TRACK_STEPS && sibling == 0)
    put_name(run, "process_name", process, thread, arena_printf(run->arena, "device %d", device));
  put_name(run, "thread_name", process, thread,
           arena_printf(run->arena, "core %d: %s", sibling, names[track]));
}

void trace_slice(Core *core, Track track, const char *name, double start, double end,
                 const Loc *loc, int64_t bytes) {
  Run *run = core->launch->run;
  if (!run->options->trace || run->trace_events >= MAX_TRACE_EVENTS) return;
  const Call *call = core->frame.call;
  int device = call->device->index, sibling = core->index % (int)core_count(call->f);
  int process = device + 1, thread = sibling * TRACK_COUNT + (int)track + 1; // 0 means idle
  name_track(run, device, sibling, track, process, thread);
  json_t *details = json_object();
  if (loc) json_object_set_new(details, "line", json_integer(loc->line));
  if (bytes) json_object_set_new(details, "bytes", json_integer(bytes));
  double from = round(start * 1e9), to = round(end * 1e9);
  put_event(run, json_pack("{ss ss si si sf sf so}", "ph", "X", "name", name, "pid", process, "tid",
                           thread, "ts", from / 1e3, "dur", (to - from) / 1e3, "args", details));
}

double trace_now(Core *core) {
  CoreTimes *times = &core->times;
  return times->now = fmax(times->now, fmax(times->matrix, times->vector));
}

void trace_wait(Core *core, const char *name, double time) {
  if (!core->launch->run->options->trace || time <= trace_now(core)) return;
  trace_slice(core, TRACK_STEPS, name, core->times.now, time, NULL, 0);
  core->times.now = time;
}
