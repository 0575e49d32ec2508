#include "ir/support/process.h"

#include "ir/support/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_OUTPUT = 64 << 20, QUOTED_OUTPUT = 2000, POLL_MILLISECONDS = 50 };

double monotonic_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// In the forked child. `verdict` closes on a successful exec, and else carries the errno value.
static _Noreturn void become(Process process, int output, int verdict) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  signal(SIGPIPE, SIG_DFL);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (!process.folder || chdir(process.folder) == 0)
    execvp(process.argv[0], (char *const *)process.argv);
  int failure = errno;
  write_bytes(verdict, &failure, sizeof failure);
  _exit(127);
}

// Returns 0 or an errno value. `child` is to be waited for whenever it is positive.
static int start(Process process, int output, pid_t *child) {
  int verdict[2];
  if (pipe2(verdict, O_CLOEXEC) != 0) return errno;
  *child = fork();
  if (*child == 0) become(process, output, verdict[1]);
  int failure = *child < 0 ? errno : 0;
  close(verdict[1]);
  while (read(verdict[0], &failure, sizeof failure) < 0 && errno == EINTR) continue;
  close(verdict[0]);
  return failure;
}

// False when the deadline passes first.
static bool collect_output(int file, double deadline, Text *output) {
  while (monotonic_seconds() < deadline) {
    if (poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0) continue;
    char piece[1 << 16];
    ssize_t got = read(file, piece, sizeof piece);
    if (got == 0 || (got < 0 && errno != EINTR)) return true;
    if (got > 0 && output->length < MAX_OUTPUT) text_append(output, piece, (size_t)got);
  }
  return false;
}

bool run_process(Arena *arena, Process process, ProcessResult *result) {
  *result = (ProcessResult){.output = {.arena = arena}};
  double deadline = process.seconds > 0 ? monotonic_seconds() + process.seconds : INFINITY;
  int output[2];
  if (pipe2(output, O_CLOEXEC) != 0) {
    result->start_failure = errno;
    return false;
  }
  pid_t child = -1;
  result->start_failure = start(process, output[1], &child);
  close(output[1]);
  result->timed_out = !collect_output(output[0], deadline, &result->output);
  close(output[0]);
  if (child < 0) return false;
  if (result->timed_out) kill(child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  result->status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  return status == 0 && !result->timed_out;
}

const char *process_failure(Arena *arena, const ProcessResult *result) {
  if (result->start_failure == ENOENT) return "is not installed, or not on the PATH";
  if (result->start_failure)
    return arena_printf(arena, "could not be started: %s", strerror(result->start_failure));
  if (result->timed_out) return "ran out of time";
  if (result->signal) return arena_printf(arena, "was stopped: %s", strsignal(result->signal));
  const char *said = text_string(&result->output);
  int length = (int)strnlen(said, QUOTED_OUTPUT);
  while (length > 0 && said[length - 1] == '\n') length--;
  return arena_printf(arena, "failed with status %d%s%.*s", result->status, length ? ": " : "",
                      length, said);
}
