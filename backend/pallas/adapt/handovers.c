// Remote copies between the cores of one chip, which Pallas cannot interpret. The sender copies to
// HBM, which the cores share, and signals. If the bytes are for scratch, the receiver fetches them
// from there when it has waited, so its wait has to tell which part they are for.
#include "backend/pallas/adapt/adapter.h"

enum { FROM, TO, SENT, RECEIVED, DEVICE }; // the arguments of REMOTE_START
enum { COUNTS_LOCAL = 1, COUNTS_SENT = 2, COUNTS_RECEIVED = 4 };

// What is known of a DMA semaphore, or an array of them.
typedef struct Channel {
  int roles;
  const Op *first; // the first remote copy that it receives
  Value *mailbox;
} Channel;

static Channel *channel_of(Adapter *a, Value *old_semaphore) {
  return &a->channels[view_root(old_semaphore)->id];
}

static void survey_copy(Op *op, void *context) {
  Adapter *a = context;
  if (op->code == OP_COPY_START) channel_of(a, op_arg(op, 2))->roles |= COUNTS_LOCAL;
  if (op->code != OP_REMOTE_START) return;
  channel_of(a, op_arg(op, SENT))->roles |= COUNTS_SENT;
  Channel *channel = channel_of(a, op_arg(op, RECEIVED));
  channel->roles |= COUNTS_RECEIVED;
  if (!channel->first) channel->first = op;
}

void find_handovers(Adapter *a) {
  if (core_count(a->r.from) == 1) return;
  a->channels = NEW_ARRAY(a->r.b.c->arena, Channel, a->r.from->value_count);
  walk_ops(a->r.from->body, survey_copy, a);
}

bool receives_handovers(Adapter *a, Value *old) {
  return a->channels && channel_of(a, old)->roles & COUNTS_RECEIVED;
}

// How a view is cut from its root: with numbers, and `#n` for index n of the semaphore. NULL if
// those do not decide it.
static const char *place_of(Arena *arena, Value *view, Value *semaphore) {
  Text place = {.arena = arena};
  text_printf(&place, "%d", view_root(view)->id);
  if (view == view_root(view)) return text_string(&place);
  const Op *slice = view->op, *pick = semaphore == view_root(semaphore) ? NULL : semaphore->op;
  if (op_arg(slice, 0) != view_root(view) || (pick && op_arg(pick, 0) != view_root(semaphore)))
    return NULL;
  for (int i = 1; i < slice->args.count; i++) {
    int index = pick && i <= slice->ints.count ? pick->ints.count - 1 : -1;
    while (index >= 0 && !same_expression(op_arg(slice, i), slice_start(pick, index))) index--;
    if (index < 0 && !is_constant(op_arg(slice, i))) return NULL;
    text_printf(&place, index < 0 ? " %lld" : " #%lld",
                (long long)(index < 0 ? constant_int(op_arg(slice, i)) : index));
  }
  VEC_EACH (step, slice->ints) text_printf(&place, ":%lld", (long long)*step);
  return text_string(&place);
}

static bool is_shared(const Adapter *a, Value *old_view) {
  VEC_EACH (operand, a->r.from->operands)
    if (operand->value == view_root(old_view)) return true;
  return false;
}

static bool has_one_destination(Adapter *a, Value *view, Value *semaphore) {
  Arena *arena = a->r.b.c->arena;
  const Op *first = channel_of(a, semaphore)->first;
  if (is_shared(a, op_arg(first, TO))) return is_shared(a, view);
  const char *ours = place_of(arena, view, semaphore);
  const char *theirs = place_of(arena, op_arg(first, TO), op_arg(first, RECEIVED));
  return ours && theirs && same_string(ours, theirs) && view_root(view)->type->rank < MAX_RANK;
}

static void refuse(Adapter *a, const Op *op, const char *what) {
  add_help(report_error(a->r.b.c->diagnostics, CODE_UNSUPPORTED, op->loc,
                        "under a `core` mesh axis, the Pallas export has no `remote_copy` %s",
                        what),
           "copy to an operand in @hbm, and then `signal`");
}

// The part of that core's mailbox that stands for the view.
static Value *mailbox_part(Adapter *a, Channel *channel, Value *view, Value *core) {
  Builder *b = &a->r.b;
  Range ranges[MAX_RANK];
  if (view != mapped(&a->r, view_root(op_arg(channel->first, TO)))) {
    for (int axis = 0; axis < view->op->ints.count; axis++)
      ranges[axis] = slice_range(view->op, axis);
    return slice_view(b, mailbox_part(a, channel, op_arg(view->op, 0), core), ranges);
  }
  int64_t dims[MAX_RANK] = {core_count(b->f)};
  for (int axis = 0; axis < view->type->rank; axis++) {
    dims[1 + axis] = view->type->dims[axis];
    ranges[1 + axis] = whole_range(b->c, view, axis);
  }
  if (!channel->mailbox)
    channel->mailbox =
        add_scratch(a, "mailbox", view->type->elem, SPACE_HBM, 1 + view->type->rank, dims);
  ranges[0] = single_position(b->c, core);
  return build_slice(b, channel->mailbox, ranges);
}

static Value *bytes_of(Builder *b, const Value *view) {
  Value *bytes = index_constant(b->c, elem_bytes(view->type->elem));
  for (int axis = 0; axis < view->type->rank; axis++)
    bytes = build_binary(b, OP_MUL, view->dims[axis], bytes);
  return bytes;
}

static void send(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  Channel *channel = channel_of(a, op_arg(op, RECEIVED));
  if (device_count(b->f) > 1) {
    refuse(a, op, "in a mesh of several chips");
  } else if (channel->roles != COUNTS_RECEIVED ||
             channel_of(a, op_arg(op, SENT))->roles != COUNTS_SENT) {
    refuse(a, op, "whose semaphores also count something else");
  } else if (!has_one_destination(a, op_arg(op, TO), op_arg(op, RECEIVED))) {
    refuse(a, op, "whose semaphore does not tell where it lands");
  } else {
    Value *to = mapped(&a->r, op_arg(op, TO)), *core = mapped(&a->r, op_arg(op, DEVICE));
    if (!is_shared(a, op_arg(op, TO))) to = mailbox_part(a, channel, to, core);
    add_transfer(a, OP_COPY, VALUES(mapped(&a->r, op_arg(op, FROM)), to));
    APPEND(b, OP_REMOTE_SIGNAL, mapped(&a->r, op_arg(op, RECEIVED)), bytes_of(b, to),
           index_constant(b->c, 0), core);
  }
}

static void receive(Adapter *a, const Op *op) {
  Builder *b = &a->r.b;
  Channel *channel = channel_of(a, op_arg(op, 0));
  Value *view = mapped(&a->r, op_arg(op, 1));
  APPEND(b, OP_WAIT, mapped(&a->r, op_arg(op, 0)), bytes_of(b, view));
  if (is_shared(a, op_arg(channel->first, TO))) return;
  if (has_one_destination(a, op_arg(op, 1), op_arg(op, 0)))
    add_transfer(a, OP_COPY, VALUES(mailbox_part(a, channel, view, own_core(a)), view));
  else
    refuse(a, op, "whose semaphore does not tell where it lands");
}

bool adapt_handover(Adapter *a, const Op *op) {
  if (!a->channels || (op->code != OP_REMOTE_START && op->code != OP_WAIT_BYTES)) return false;
  if (op->code == OP_REMOTE_START) {
    send(a, op);
    return true;
  }
  int roles = channel_of(a, op_arg(op, 0))->roles;
  if (roles & COUNTS_RECEIVED) receive(a, op);
  return roles & (COUNTS_SENT | COUNTS_RECEIVED); // what was sent has left already
}
