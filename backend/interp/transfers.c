// A copy's two sides are accesses that begin when it starts and are over when a wait orders it.
#include "backend/interp/transfers.h"

#include "backend/interp/faults.h"
#include "backend/interp/observe.h"
#include "backend/interp/races.h"
#include "backend/interp/scratch.h"

typedef struct Transfer {
  const Op *op;
  View *from, *to; // NULL once nothing more will be learned of it
  int read, write; // its accesses
  int waits_left;  // one, or for a remote copy, one at each end
  bool has_landed;
} Transfer;

static bool check_shapes(Frame *frame, const Op *op) {
  return check_same_dims(frame, op->loc, "the copy's destination",
                         &view_of(frame, op_arg(op, 1))->shape,
                         &view_of(frame, op_arg(op, 0))->shape);
}

// Within one memory both sides are under way at once, so that an overlap shows as a race.
static bool touch_both(Core *core, const View *from, const View *to, const Loc *loc) {
  if (from->memory != to->memory)
    return touch(core, from, ACCESS_COPY_FROM, loc) && touch(core, to, ACCESS_COPY_TO, loc);
  int read = 0, write = 0;
  if (!begin_access(core, from, ACCESS_COPY_FROM, loc, &read) ||
      !begin_access(core, to, ACCESS_COPY_TO, loc, &write))
    return false;
  finish_access(core, read);
  finish_access(core, write);
  return true;
}

bool run_sync_copy(Frame *frame, const Op *op) {
  const View *from = view_of(frame, op_arg(op, 0)), *to = view_of(frame, op_arg(op, 1));
  if (!check_shapes(frame, op) || !touch_both(frame->core, from, to, &op->loc)) return false;
  store_elements(frame->run->arena, to, from, &op->loc);
  trace_wait(frame->core, "sync_copy", observe_copy(frame, op, view_bytes(from)));
  return true;
}

// Takes over `to`, which is a view on the core `receiver`, as is `received`.
static bool start_transfer(Frame *frame, const Op *op, View *to, Core *receiver,
                           const View *received) {
  Core *core = frame->core;
  Launch *launch = core->launch;
  bool is_remote = op->code == OP_REMOTE_START;
  Transfer *transfer = NEW(&launch->arena, Transfer);
  *transfer = (Transfer){.op = op,
                         .from = retain_view(view_of(frame, op_arg(op, 0))),
                         .to = to,
                         .waits_left = is_remote ? 2 : 1};
  VEC_PUSH(&launch->arena, launch->transfers, transfer);
  if (!begin_access(core, transfer->from, ACCESS_COPY_FROM, &op->loc, &transfer->read) ||
      !begin_access(core, to, ACCESS_COPY_TO, &op->loc, &transfer->write))
    return false;
  Arrival arrival = {.amount = view_bytes(to), .op = op, .transfer = transfer};
  arrival.time = observe_copy(frame, op, arrival.amount);
  if (!add_arrival(frame, receiver, received, arrival)) return false;
  arrival.is_send = true;
  return !is_remote || add_arrival(frame, core, view_of(frame, op_arg(op, 2)), arrival);
}

bool run_copy_start(Frame *frame, const Op *op) {
  if (!check_shapes(frame, op)) return false;
  if (op->code == OP_COPY_START)
    return start_transfer(frame, op, retain_view(view_of(frame, op_arg(op, 1))), frame->core,
                          view_of(frame, op_arg(op, 2)));
  Core *peer = named_peer(frame, op);
  View *received = peer ? view_on_peer(frame, op, op_arg(op, 3), peer) : NULL;
  View *to = received ? view_on_peer(frame, op, op_arg(op, 1), peer) : NULL;
  bool ok = to && start_transfer(frame, op, to, peer, received);
  release_view(received);
  return ok;
}

static void let_go(Transfer *transfer) {
  release_view(transfer->from);
  release_view(transfer->to);
  transfer->from = transfer->to = NULL;
}

// Scratch whose scope has ended may be another buffer's memory by now.
static bool check_still_there(Frame *frame, const Op *wait, const Transfer *transfer,
                              const Memory *memory) {
  if (!memory->is_released) return true;
  Diagnostic *race =
      fault(frame, CODE_RACE, transfer->op->loc,
            "this copy is still in flight when the scope of `%s` ends", memory->name);
  add_note(race, wait->loc, "only this wait orders it");
  add_help(race, "wait inside the scope, or declare `%s` in an outer one", memory->name);
  return false;
}

bool complete_transfer(Frame *frame, const Op *wait, const Arrival *arrival) {
  Transfer *transfer = arrival->transfer;
  bool started_here = arrival->is_send || transfer->op->code == OP_COPY_START;
  if (!check_still_there(frame, wait, transfer, transfer->to->memory) ||
      (started_here && !check_still_there(frame, wait, transfer, transfer->from->memory)))
    return false;
  if (!transfer->has_landed)
    store_elements(frame->run->arena, transfer->to, transfer->from, &transfer->op->loc);
  transfer->has_landed = true;
  finish_access(frame->core, transfer->read);
  if (!arrival->is_send) finish_access(frame->core, transfer->write);
  if (--transfer->waits_left == 0) let_go(transfer);
  return true;
}

void drop_transfers(Launch *launch) {
  VEC_EACH (transfer, launch->transfers) let_go(*transfer);
}
