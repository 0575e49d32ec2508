#include "driver/cli/option_table.h"

const CommandSpec command_specs[COMMAND_NONE] = {
    [COMMAND_CHECK] = {"check", "FILE", "parse, type-check and prove; writes nothing",
                       "An entry whose static sizes have no value is checked as far as it can be.",
                       "  pkc check matmul.pk\n"
                       "  pkc check matmul.pk --target tpu-v5e -D BM=256\n"},
    [COMMAND_BUILD] = {"build", "FILE -o OUT", "compile",
                       "The suffix of OUT picks the product:\n"
                       "  host  .so .a .o  code, with a header of the same stem beside it\n"
                       "        .s .ll     assembly, LLVM IR\n"
                       "  TPU   .json      the target description, which `pkc run` can simulate\n"
                       "        .py        a Pallas module\n"
                       "  any   .pkir      Peak's IR as text",
                       "  pkc build matmul.pk -o matmul.so\n"
                       "  pkc build std:nn -k softmax -D N=1024 --cpu x86-64-v3 -o softmax.a\n"},
    [COMMAND_RUN] =
        {"run", "FILE NAME=VALUE ...", "compile and run on .npy files",
         "An `in` is read from its file and an `out` is written to its file; an `inout` "
         "is\nx=IN.npy:OUT.npy, and a param is eps=1e-6. An output that is not named "
         "is summarised.",
         "  pkc run matmul.pk a=a.npy b=b.npy c=c.npy\n"
         "  pkc run matmul.pk --random 1 -D M=64 -D N=64 -D K=64\n"},
    [COMMAND_COST] = {"cost", "FILE [NAME=VALUE ...]", "report flops, traffic, memory and time",
                      "Tables and params may be given as for `run`; what depends only on them is "
                      "then exact.",
                      "  pkc cost matmul.pk --at M=4096 --at N=4096 --at K=4096 --target tpu-v5e\n"
                      "  pkc cost gmm.pk rows=rows.npy --format html > gmm.html\n"},
    [COMMAND_BENCH] = {"bench", "FILE [NAME=VALUE ...]", "time it, beside the estimate",
                       "Inputs that are not named are made up.",
                       "  pkc bench matmul.pk --at M=1024 --at N=1024 --at K=1024 --threads 1\n"},
    [COMMAND_TUNE] = {"tune", "FILE -o CHOICES.json [NAME=VALUE ...]",
                      "try the `tune` candidates and `choose` alternatives",
                      "The host times each combination, and a TPU target ranks them by its time "
                      "model.\nPast 64 combinations it searches. Pass the result to --tuning.",
                      "  pkc tune matmul.pk --at M=1024 --at N=1024 --at K=1024 -o choices.json\n"},
    [COMMAND_VERIFY] = {"verify", "FILE [NAME=VALUE ...]",
                        "model-check copies and semaphores; test rules and alternatives",
                        "Spin searches every interleaving. Each `dce` rule and `choose` "
                        "alternative is run\nagainst the original, on made-up inputs where none "
                        "are named.",
                        "  pkc verify all_reduce.pk -D M=8 -D N=128\n"},
    [COMMAND_SIGNATURE] = {"signature", "FILE", "describe each entry's sizes, params and operands",
                           "Prints JSON, for programs that call built kernels.",
                           "  pkc signature std:nn -k softmax --shape 'x=f32[8,1024]'\n"},
    [COMMAND_TARGETS] = {"targets", "[NAME]", "list the targets, or print one as JSON",
                         "A printed target may be edited, and passed to --target.",
                         "  pkc targets tpu-v5e > my-chip.json\n"
                         "  pkc targets host --measure > this-machine.json\n"},
};

enum {
  BUILD = 1 << COMMAND_BUILD,
  RUN = 1 << COMMAND_RUN,
  COST = 1 << COMMAND_COST,
  BENCH = 1 << COMMAND_BENCH,
  TUNE = 1 << COMMAND_TUNE,
  VERIFY = 1 << COMMAND_VERIFY,
  SIGNATURE = 1 << COMMAND_SIGNATURE,
  TARGETS = 1 << COMMAND_TARGETS,
  RUNNING = RUN | BENCH | TUNE | VERIFY,
  COMPILING = 1 << COMMAND_CHECK | BUILD | COST | SIGNATURE | RUNNING,
  EVERY = COMPILING | TARGETS,
  BARE = 1 << COMMAND_NONE,
};

#define FIELD(name) offsetof(Options, name)

const OptionSpec option_specs[] = {
    {"-o", "OUT", OPTION_STRING, FIELD(output), BUILD | TUNE, "the file to write"},
    {"--cost-report", "FILE", OPTION_STRING, FIELD(cost_report), BUILD,
     "also write the cost report (.json, .html, else text)"},
    {"--depfile", "FILE", OPTION_STRING, FIELD(depfile), BUILD, "also write Make dependencies"},
    {"--prefix", "P", OPTION_STRING, FIELD(prefix), BUILD, "put P before each C symbol"},
    {"--skip-unknown", NULL, OPTION_FLAG, FIELD(skip_unknown), BUILD,
     "pass over names in -D, --at and --keep that the source lacks"},
    {"--random", "SEED", OPTION_SEED, FIELD(seed), RUNNING,
     "make up the inputs that are not named, from this seed"},
    {"--cast", NULL, OPTION_FLAG, FIELD(cast), RUNNING | COST,
     "convert inputs to their operands' types"},
    {"--stats", "FILE", OPTION_STRING, FIELD(stats), RUN,
     "write what the interpreter counted, as a cost report"},
    {"--trace", "FILE", OPTION_STRING, FIELD(trace), RUN,
     "write the interpreter's timeline, for Perfetto"},
    {"--mpi", NULL, OPTION_FLAG, FIELD(mpi), RUN, "under mpirun, give each device a rank"},
    {"--seconds", "N", OPTION_SECONDS, FIELD(seconds), BENCH | TUNE,
     "time for each entry's runs (default 0.5) or search (default 60)"},
    {"--shape", "NAME=TYPE", OPTION_ASSIGNMENT, FIELD(shapes), SIGNATURE | BUILD,
     "read types and static sizes off an input such as x=f32[8,128]"},
    {"--measure", NULL, OPTION_FLAG, FIELD(measure), TARGETS, "measure the host's rates"},
    {"-k", "NAME", OPTION_LIST, FIELD(entries), COMPILING, "this entry only; may repeat"},
    {"-D", "NAME=VALUE", OPTION_ASSIGNMENT, FIELD(defines), COMPILING,
     "fix a size, const, tune or type"},
    {"--at", "NAME=N", OPTION_ASSIGNMENT, FIELD(at), COMPILING,
     "give a size a value, leaving it a run-time size in the code"},
    {"--target", "T", OPTION_STRING, FIELD(target), COMPILING,
     "host (default), interp, a TPU (see `pkc targets`) or a JSON file"},
    {"--cpu", "NAME", OPTION_STRING, FIELD(cpu), EVERY,
     "native (default), or an LLVM name such as x86-64-v3"},
    {"--triple", "TRIPLE", OPTION_STRING, FIELD(triple), EVERY,
     "cross-compile, as for aarch64-linux-gnu"},
    {"--keep", "A,B", OPTION_NAMES, FIELD(keep), COMPILING, "the other outputs are dead"},
    {"--tuning", "FILE", OPTION_STRING, FIELD(tuning), COMPILING,
     "use the choices that `pkc tune` wrote; -D wins over them"},
    {"--link", "LIB", OPTION_LIST, FIELD(libraries), COMPILING,
     "a shared library that defines extern kernels; may repeat"},
    {"-I", "DIR", OPTION_LIST, FIELD(folders), COMPILING, "look for imports here too; may repeat"},
    {"--threads", "N", OPTION_THREADS, FIELD(threads), EVERY,
     "default: PK_THREADS, else the CPUs that may be used"},
    {"--format", "FORMAT", OPTION_FORMAT, FIELD(format), EVERY,
     "text (default) or json; `cost` also has html"},
    {"-Werror", NULL, OPTION_FLAG, FIELD(warnings_are_errors), COMPILING,
     "treat warnings as errors"},
    {"--help", NULL, OPTION_FLAG, FIELD(help), EVERY | BARE, "print this help"},
    {"--version", NULL, OPTION_FLAG, FIELD(version), EVERY | BARE, "print the version"},
};

const int option_spec_count = COUNT_OF(option_specs);

bool command_takes(Command command, const OptionSpec *option) {
  return option->commands & 1U << command;
}

bool command_takes_values(Command command) { return (RUNNING | COST) & 1U << command; }
