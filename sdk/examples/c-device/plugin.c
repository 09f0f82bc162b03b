/* The entry point, and the tables through which the host finds everything else. */
#include <stdlib.h>

#include "backend.h"

/* The host checks the types and fills in the defaults. */
static const scoria_argument device_policy = {.struct_size = SCORIA_SIZE_THROUGH(scoria_argument, summary),
                                              .type = SCORIA_ARGUMENT_STRING,
                                              .name = SCORIA_STR("device_policy"),
                                              .default_json = SCORIA_STR("\"spread\""),
                                              .summary = SCORIA_STR("Which card: binpack or spread")};
static const scoria_argument node_policy = {.struct_size = SCORIA_SIZE_THROUGH(scoria_argument, summary),
                                            .type = SCORIA_ARGUMENT_STRING,
                                            .name = SCORIA_STR("node_policy"),
                                            .default_json = SCORIA_STR("\"binpack\""),
                                            .summary = SCORIA_STR("Which node: binpack or spread")};
static const scoria_argument* const arguments[] = {&device_policy, &node_policy};

static const scoria_shaper shaper = {.struct_size = SCORIA_SIZE_THROUGH(scoria_shaper, release),
                                     .sign = cnpu_sign,
                                     .prepare = cnpu_prepare,
                                     .release = cnpu_release};

static bool read_policy(scoria_create_args* args, const scoria_argument* policy, bool* packs) {
  const scoria_str word = text_of(member(args->arguments, policy->name.data));
  *packs = same(word, str("binpack"));
  if (*packs || same(word, str("spread"))) return true;
  args->bad_argument = policy->name;
  args->host->explain(args->host->context, str("must be binpack or spread"));
  return false;
}

static void fill_tables(backend* self) {
  self->chip = (scoria_chip){.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, register_annotation),
                             .handover_protocol = SCORIA_HANDOVER_OWNER_LOCK,
                             .self = self,
                             .name = SCORIA_STR(CHIP_NAME),
                             .count_resource = SCORIA_STR(COUNT_RESOURCE),
                             .memory_resource = SCORIA_STR(MEMORY_RESOURCE),
                             .lock_annotation = SCORIA_STR("hami.io/mutex.lock"),
                             .lock_seconds = 300,
                             .register_annotation = SCORIA_STR(REGISTER_ANNOTATION)};
  self->chips[0] = &self->chip;
  self->device = (scoria_device){.struct_size = SCORIA_SIZE_THROUGH(scoria_device, handover),
                                 .chip_count = 1,
                                 .chips = self->chips,
                                 .shaper = &shaper,
                                 .discover = cnpu_discover,
                                 .least_charge = cnpu_least_charge,
                                 .fit = cnpu_fit,
                                 .propose = cnpu_propose,
                                 .encode = cnpu_encode,
                                 .decode = cnpu_decode,
                                 .handover = cnpu_handover};
}

static scoria_status create(scoria_create_args* args) {
  const scoria_host* host = args->host;
  backend settings = {.host = host};
  if (!read_policy(args, &device_policy, &settings.packs_cards)) return SCORIA_REFUSE;
  if (!read_policy(args, &node_policy, &settings.packs_nodes)) return SCORIA_REFUSE;
  settings.unsuitable = host->reason(host->context, str("with too few healthy cnpu cards of that size"), 0);
  settings.crowded = host->reason(host->context, str("with too little room on their cnpu cards"),
                                  SCORIA_REASON_EVICTION_HELPS);

  backend* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  *self = settings;
  fill_tables(self);
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  return same(id, str(SCORIA_DEVICE)) ? &((backend*)self)->device : NULL;
}

static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                     .abi_major = SCORIA_ABI_MAJOR,
                                     .id = SCORIA_STR("com.example.cnpu"),
                                     .version = SCORIA_STR("1.0.0"),
                                     .summary = SCORIA_STR("Cards shared by memory, in plain C"),
                                     .arguments = arguments,
                                     .argument_count = sizeof arguments / sizeof arguments[0],
                                     .create = create,
                                     .destroy = free,
                                     .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? &plugin : NULL;
}
