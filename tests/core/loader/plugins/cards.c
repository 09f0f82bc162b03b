/* A device backend with two cards on every node, which makes the mistake that its `flaw` names. With the flaw
 * "shares" it also divides shares. */
#include "c_support.h"

typedef struct instance {
  scoria_device device;
  scoria_chip chip;
  const scoria_chip* chips[1];
  scoria_str flaw;
  const scoria_host* host;
} instance;

static int has_flaw(const void* self, const char* flaw) {
  return equals(((const instance*)self)->flaw, flaw);
}

static scoria_status sign(void* self, const scoria_sign_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static scoria_status prepare(void* self, scoria_prepare_args* args) {
  args->is_volatile = (uint32_t)has_flaw(self, "volatile");
  return SCORIA_OK;
}

static scoria_status discover(void* self, scoria_discover_args* args) {
  const int32_t memory = has_flaw(self, "negative") ? -1 : 1024;
  const uint32_t size = SCORIA_SIZE_THROUGH(scoria_card_spec, model);
  args->add_card(args->sink, &(scoria_card_spec){size, 1, SCORIA_STR("card-0"), 4, 1024, 100, 1024, 100});
  args->add_card(args->sink, &(scoria_card_spec){size, 0, SCORIA_STR("card-1"), 4, memory, 100, 1024, 100});
  args->detail = self;
  return has_flaw(self, "refusing") ? SCORIA_REFUSE : SCORIA_OK;
}

static void release_detail(void* self, void* detail) {
  const scoria_host* host = ((const instance*)self)->host;
  if (detail == self) host->log(host->context, SCORIA_LOG_INFO, (scoria_str)SCORIA_STR("released"));
}

static scoria_status least_charge(void* self, scoria_least_charge_args* args) {
  args->memory = has_flaw(self, "negative") ? -1 : 512;
  return has_flaw(self, "status") ? 9 : SCORIA_OK;
}

static scoria_status fit(void* self, const scoria_fit_args* args) {
  for (uint32_t i = 0; i < args->count; ++i) args->scores[i] = has_flaw(self, "negative") ? -1 : 7;
  return SCORIA_OK;
}

static scoria_grant second_grant(const void* self) {
  return (scoria_grant){.container = has_flaw(self, "container") ? 2 : 1,
                        .card = has_flaw(self, "card") ? 2 : 1,
                        .memory = has_flaw(self, "negative") ? -1 : 512};
}

static scoria_status propose(void* self, const scoria_propose_args* args) {
  const scoria_grant grants[] = {
      {.memory = has_flaw(self, "greedy") ? 1025 : 0}, second_grant(self), {.container = 0}};
  args->add_proposal(args->sink, grants, 1);
  args->add_proposal(args->sink, grants, has_flaw(self, "order") ? 3 : 2);
  args->add_proposal(args->sink, grants, 1);
  return SCORIA_OK;
}

static scoria_status encode(void* self, scoria_encode_args* args) {
  args->annotate(args->sink, (scoria_str)SCORIA_STR("cards"),
                 args->inventory->specs[args->grants[0].card]->id);
  args->label(args->sink, (scoria_str)SCORIA_STR("node"), args->inventory->node->name);
  args->needs_quiet_node = 1;
  return has_flaw(self, "refusing") ? SCORIA_REFUSE : SCORIA_OK;
}

static scoria_status decode(void* self, const scoria_decode_args* args) {
  const scoria_grant grant = second_grant(self);
  args->add_grant(args->sink, &grant);
  return SCORIA_OK;
}

static scoria_status handover(void* self, scoria_handover_args* args) {
  args->finished = 1;
  return has_flaw(self, "status") ? 9 : SCORIA_OK;
}

static scoria_status mutate(void* self, const scoria_mutate_args* args) {
  const scoria_str name = SCORIA_STR("a/b");
  /* A restless backend undoes in one round what it did in the last. */
  const int again = has_flaw(self, "restless") && args->pod->annotations != NULL &&
                    ((const scoria_value*)args->pod->annotations->data)->size != 0;
  args->annotate(args->sink, name, (scoria_str){name.data, again ? 0 : name.size});
  args->set_resource(args->sink, has_flaw(self, "container") ? 1 : 0, name,
                     has_flaw(self, "negative") ? -1 : 1);
  return SCORIA_OK;
}

static scoria_status divide(void* self, const scoria_divide_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static scoria_status allow(void* self, scoria_quota_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static const scoria_shaper shaper = {SCORIA_SIZE_THROUGH(scoria_shaper, prepare), sign, prepare};
static const scoria_quota shares = {
    SCORIA_SIZE_THROUGH(scoria_quota, give_back), NULL, NULL, divide, allow, allow};

static scoria_status create(scoria_create_args* args) {
  instance* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  *self = (instance){.device = {SCORIA_SIZE_THROUGH(scoria_device, mutate), 1, self->chips, &shaper, discover,
                                release_detail, least_charge, fit, propose, encode, decode, handover, mutate},
                     .chip = {.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, lock_seconds),
                              .handover_protocol = SCORIA_HANDOVER_TIME_LOCK,
                              .self = self,
                              .name = SCORIA_STR("T1"),
                              .count_resource = argument(args, "count"),
                              .memory_resource = argument(args, "memory"),
                              .lock_annotation = SCORIA_STR("example.com/lock"),
                              .lock_seconds = 300},
                     .chips = {&self->chip},
                     .flaw = argument(args, "flaw"),
                     .host = args->host};
  if (has_flaw(self, "short")) self->device.struct_size = SCORIA_SIZE_THROUGH(scoria_device, decode);
  if (has_flaw(self, "old")) self->device.struct_size = SCORIA_SIZE_THROUGH(scoria_device, handover);
  if (has_flaw(self, "protocol")) self->chip.handover_protocol = 9;
  if (has_flaw(self, "advertised")) {
    self->chip.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, advertised_resource);
    self->chip.advertised_resource = (scoria_str)SCORIA_STR("example.com/other");
  }
  if (has_flaw(self, "stale list")) {
    self->chip.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, stale_list_annotation);
    self->chip.handover_protocol = SCORIA_HANDOVER_FREE;
    self->chip.stale_list_annotation = (scoria_str)SCORIA_STR("example.com/list");
  }
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  if (equals(id, SCORIA_QUOTA) && has_flaw(self, "shares")) return &shares;
  return equals(id, SCORIA_DEVICE) ? &((instance*)self)->device : NULL;
}

static const scoria_argument* const arguments[] = {STRING_ARGUMENT("flaw", "\"\""),
                                                   STRING_ARGUMENT("count", "\"example.com/card\""),
                                                   STRING_ARGUMENT("memory", "\"example.com/memory\"")};
static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                     .abi_major = SCORIA_ABI_MAJOR,
                                     .id = SCORIA_STR(PLUGIN_ID),
                                     .arguments = arguments,
                                     .argument_count = 3,
                                     .create = create,
                                     .destroy = free,
                                     .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? &plugin : NULL;
}
