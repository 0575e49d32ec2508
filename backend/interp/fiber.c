// A fiber and whoever resumes it hand the turn back and forth over two semaphores.
#include "backend/interp/fiber.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

struct Fiber {
  pthread_t thread;
  sem_t resumed, suspended;
  void (*body)(void *context);
  void *context;
  bool has_ended;
};

static void await_turn(sem_t *turn) {
  while (sem_wait(turn) != 0) continue; // a signal handler ran
}

static void *fiber_main(void *argument) {
  Fiber *fiber = argument;
  await_turn(&fiber->resumed);
  fiber->body(fiber->context);
  fiber->has_ended = true;
  sem_post(&fiber->suspended);
  return NULL;
}

Fiber *new_fiber(void (*body)(void *context), void *context, size_t stack_bytes) {
  Fiber *fiber = calloc(1, sizeof *fiber);
  if (!fiber) return NULL;
  fiber->body = body;
  fiber->context = context;
  sem_init(&fiber->resumed, 0, 0);
  sem_init(&fiber->suspended, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  int error = pthread_create(&fiber->thread, &attributes, fiber_main, fiber);
  pthread_attr_destroy(&attributes);
  if (!error) return fiber;
  free(fiber);
  return NULL;
}

void resume_fiber(Fiber *fiber) {
  sem_post(&fiber->resumed);
  await_turn(&fiber->suspended);
}

void suspend_fiber(Fiber *self) {
  sem_post(&self->suspended);
  await_turn(&self->resumed);
}

void finish_fiber(Fiber *fiber) {
  if (!fiber) return;
  while (!fiber->has_ended) resume_fiber(fiber);
  pthread_join(fiber->thread, NULL);
  sem_destroy(&fiber->resumed);
  sem_destroy(&fiber->suspended);
  free(fiber);
}
