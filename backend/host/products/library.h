// Turns an object file into the libraries that `pkc build` writes.
#pragma once

#include "backend/host/machine/cpu.h"
#include "ir/compiler.h"
#include "ir/support/text.h"

// Appends the bytes of a static library that holds `object`, which defines `symbols`.
void make_archive(Text *out, const Text *object, StringList symbols);

// Appends the bytes of a shared library that needs `libraries`. It runs the system's C compiler.
// False after reporting an error.
bool link_shared_library(Compiler *c, const Cpu *cpu, const Text *object, StringList libraries,
                         Text *out);
