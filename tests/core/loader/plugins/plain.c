/* A job order in plain C11, whose table has the size that an older or newer SDK would give it. */
#include "c_support.h"

#ifndef BUILT_FOR_MAJOR
#define BUILT_FOR_MAJOR SCORIA_ABI_MAJOR
#endif
#ifndef SERVED_MAJOR
#define SERVED_MAJOR SCORIA_ABI_MAJOR
#endif

typedef struct instance {
  scoria_job_order order;
  void (*later_additions[4])(void);
  const char* hook;
} instance;

static scoria_status job_keys(void* self, const scoria_order_args* args) {
  (void)self;
  for (uint32_t i = 0; i < args->count; ++i) args->keys[i] = -args->jobs[i]->priority;
  return SCORIA_OK;
}

static scoria_status pod_keys(void* self, const scoria_order_args* args) {
  (void)self;
  for (uint32_t i = 0; i < args->count; ++i) args->keys[i] = (int64_t)args->pods[i]->name.size;
  return SCORIA_OK;
}

static scoria_status create(scoria_create_args* args) {
  const scoria_str table = argument(args, "table");
  instance* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  *self = (instance){.order = {SCORIA_SIZE_THROUGH(scoria_job_order, pod_keys), NULL, job_keys, pod_keys},
                     .later_additions = {abort, abort, abort, abort},
                     .hook = equals(table, "later revision") ? "scoria.job-order/2" : SCORIA_JOB_ORDER};
  if (equals(table, "short")) self->order.struct_size = SCORIA_SIZE_THROUGH(scoria_job_order, job_keys);
  if (equals(table, "ragged")) self->order.struct_size -= 2;
  if (equals(table, "long")) self->order.struct_size = SCORIA_SIZE_THROUGH(instance, later_additions);
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  const instance* own = self;
  return equals(id, own->hook) ? &own->order : NULL;
}

static const scoria_argument* const arguments[] = {STRING_ARGUMENT("table", "\"exact\"")};
static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                     .abi_major = BUILT_FOR_MAJOR,
                                     .id = SCORIA_STR(PLUGIN_ID),
                                     .version = SCORIA_STR("1.2.3"),
                                     .arguments = arguments,
                                     .argument_count = 1,
                                     .create = create,
                                     .destroy = free,
                                     .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SERVED_MAJOR ? &plugin : NULL;
}
