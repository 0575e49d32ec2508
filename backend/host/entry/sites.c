// The table of a module's checks. Code that fails records only a position in it and a few numbers;
// the words are put together when a caller asks for them.
#include "backend/host/entry/parts.h"

#include <string.h>

int add_site(Emitter *e, FaultSite site) {
  VEC_PUSH(e->c->arena, e->sites, site);
  return e->sites.count - 1;
}

int add_entry_sites(Emitter *e, const Function *entry) {
  static const struct {
    Code code;
    int value_count;
    const char *message;
  } sites[PK_ENTRY_SITES] = {
      [PK_SITE_THREADS] = {CODE_INPUT, 1, "a call cannot have {} threads"},
      [PK_SITE_CPU] = {CODE_UNSUPPORTED, 0,
                       "this CPU lacks instructions that the code was built with; build it with "
                       "another --cpu"},
      [PK_SITE_TOO_LARGE] = {CODE_LIMIT, 0, "at these sizes the workspace has over 2^63 bytes"},
      [PK_SITE_WORKSPACE] = {CODE_INPUT, 2, "the workspace has {} bytes, and the call needs {}"},
      [PK_SITE_MEMORY] = {CODE_LIMIT, 1, "there is no memory for a workspace of {} bytes"},
      [PK_SITE_NO_THREADS] = {CODE_LIMIT, 1, "the system refuses a thread for each of {} cores"},
      [PK_SITE_DEVICES] = {CODE_INPUT, 2, "the mesh has {} devices, and the call has {}"},
      [PK_SITE_OTHER_RELEASE] = {CODE_INPUT, 0,
                                 "the device was made by the library of another release of Peak"},
      [PK_SITE_OTHER_SIZES] = {CODE_INPUT, 0,
                               "the devices were not all given the same entry and sizes"},
      [PK_SITE_OTHER_KERNEL] = {CODE_DEADLOCK, 0,
                                "the devices do not all call the same mesh kernels, with the same "
                                "sizes"},
      [PK_SITE_PEER] = {CODE_DEADLOCK, 0, "another device failed"},
      [PK_SITE_PEER_STUCK] = {CODE_DEADLOCK, 0, "another device waits for what cannot come"},
  };
  e->first_entry_site = e->sites.count;
  for (int i = 0; i < PK_ENTRY_SITES; i++)
    add_site(e, (FaultSite){sites[i].code, entry->loc, sites[i].message, sites[i].value_count});
  return e->first_entry_site;
}

typedef struct Strings {
  Text *table;
  Map offsets;
} Strings;

static int32_t string_offset(Strings *strings, const char *string) {
  int32_t *offset = map_get_string(&strings->offsets, string);
  if (offset) return *offset;
  map_put_string(&strings->offsets, string, offset = NEW(strings->table->arena, int32_t));
  *offset = (int32_t)strings->table->length;
  text_append(strings->table, string, strlen(string) + 1);
  return *offset;
}

void finish_module(Emitter *e) {
  Arena *arena = e->c->arena;
  size_t site_bytes = (size_t)e->sites.count * sizeof(PkSite);
  PkSite *sites = NEW_ARRAY(arena, PkSite, e->sites.count + 1);
  Text table = {.arena = arena};
  text_append(&table, sites, site_bytes);
  Strings strings = {&table, {.arena = arena}};
  for (int i = 0; i < e->sites.count; i++) {
    const FaultSite *site = &e->sites.items[i];
    sites[i] = (PkSite){
        .line = site->loc.line, .column = site->loc.column, .value_count = site->value_count};
    sites[i].code = string_offset(&strings, code_name(site->code));
    sites[i].message = string_offset(&strings, site->message);
    if (site->loc.source) sites[i].file = string_offset(&strings, site->loc.source->path);
  }
  text_append(&table, &(PkSlot){0}, SLOT_BYTES - table.length % SLOT_BYTES);
  memcpy(table.bytes, sites, site_bytes);
  set_function_result(&e->site_table, constant_record(&e->site_table, table.bytes, table.length));
}
