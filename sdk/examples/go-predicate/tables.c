/* The entry point and the tables. The host keeps pointers to them, so they cannot be in Go's memory. */
#include <string.h>

#include "hooks.h"

static const scoria_shaper shaper = {.struct_size = SCORIA_SIZE_THROUGH(scoria_shaper, release),
                                     .sign = hook_sign,
                                     .prepare = hook_prepare,
                                     .release = hook_release};

static const scoria_predicate predicate = {
    .struct_size = SCORIA_SIZE_THROUGH(scoria_predicate, filter), .shaper = &shaper, .filter = hook_filter};

static const void* extension(void* self, scoria_str id) {
  (void)self;
  const size_t size = strlen(SCORIA_PREDICATE);
  return id.size == size && memcmp(id.data, SCORIA_PREDICATE, size) == 0 ? &predicate : NULL;
}

static const scoria_argument node_label = {
    .struct_size = SCORIA_SIZE_THROUGH(scoria_argument, imported_from),
    .type = SCORIA_ARGUMENT_STRING,
    .name = SCORIA_STR("node_label"),
    .default_json = SCORIA_STR("\"example.com/driver\""),
    .summary = SCORIA_STR("The label that holds the version of a node's driver")};
static const scoria_argument* const arguments[] = {&node_label};

static const scoria_plugin plugin = {
    .struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
    .abi_major = SCORIA_ABI_MAJOR,
    .id = SCORIA_STR("com.example.min-driver"),
    .version = SCORIA_STR("0.1.0"),
    .summary = SCORIA_STR("Keeps pods off nodes whose driver is too old for them"),
    .arguments = arguments,
    .argument_count = sizeof arguments / sizeof arguments[0],
    .create = hook_create,
    .destroy = hook_destroy,
    .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? &plugin : NULL;
}
