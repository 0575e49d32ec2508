// The modules of the standard library, which the build embeds from the .pk files of this folder.
#pragma once

typedef struct EmbeddedModule {
  const char *name, *text;
} EmbeddedModule;

// In order of name, and ended by one with none.
extern const EmbeddedModule embedded_modules[];
