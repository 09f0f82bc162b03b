/* Every function of the device hook, for pods that have one container and want part of one card. */
#include "support.h"

#define REGISTER "example.com/register"
#define RECORD "hami.io/npu-devices-allocated"
#define MEMORY "example.com/npu-memory"

typedef struct backend {
  const scoria_host* host;
  const scoria_chip* chips[1];
  room shaper, chip, device;
} backend;

static int32_t number_in(const void* self, const scoria_value* entry, const char* key) {
  int64_t number = 0;
  host_of(self)->parse_quantity(host_of(self)->context, SCORIA_PODS, text_of(member(entry, key)), &number);
  return (int32_t)number;
}

static scoria_status discover(void* self, scoria_discover_args* args) {
  called(self, "scoria_device.discover");
  const scoria_str json = text_of(member(args->node->annotations, REGISTER));
  const scoria_value* list = host_of(self)->parse_json(host_of(self)->context, json);
  if (list == NULL || list->kind != SCORIA_ARRAY) return refuse(self, TEXT("no list of cards"));
  for (uint32_t i = 0; i < list->size; ++i) {
    const scoria_value* entry = (const scoria_value*)list->data + i;
    const int32_t memory = number_in(self, entry, "devmem");
    room copy;
    args->add_card(args->sink,
                   SIZED(&copy, scoria_card_spec, model, .healthy = 1, .id = text_of(member(entry, "id")),
                         .slots = number_in(self, entry, "count"), .memory = memory, .memory_worth = memory,
                         .index = (int32_t)i, .model = TEXT("N1")));
  }
  args->detail = self;
  return SCORIA_OK;
}

static void release_detail(void* self, void* detail) {
  if (detail == self) called(self, "scoria_device.release_detail");
}

static scoria_status sign(void* self, const scoria_sign_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

/* The memory that it wants stands in for a pointer. */
static scoria_status prepare(void* self, scoria_prepare_args* args) {
  const scoria_value* container = member(args->pod->spec, "containers")->data;
  args->prepared = (void*)(intptr_t)number_in(self, member(member(container, "resources"), "limits"), MEMORY);
  return SCORIA_OK;
}

static int32_t memory_of(const void* prepared) {
  return (int32_t)(intptr_t)prepared;
}

static int has_room(const scoria_card* card, const void* prepared) {
  return card->healthy && card->used_slots < card->slots &&
         card->used_memory + memory_of(prepared) <= card->memory;
}

static scoria_status least_charge(void* self, scoria_least_charge_args* args) {
  called(self, "scoria_device.least_charge");
  args->memory = memory_of(args->prepared);
  return SCORIA_OK;
}

static scoria_status fit(void* self, const scoria_fit_args* args) {
  called(self, "scoria_device.fit");
  const scoria_host* host = host_of(self);
  for (uint32_t i = 0; i < args->count; ++i) {
    args->reasons[i] =
        host->reason(host->context, TEXT("with too little " MEMORY), SCORIA_REASON_EVICTION_HELPS);
    for (uint32_t card = 0; card < args->inventories[i]->card_count; ++card) {
      if (has_room(&args->inventories[i]->cards[card], args->prepared)) args->reasons[i] = 0;
    }
  }
  return SCORIA_OK;
}

static scoria_status propose(void* self, const scoria_propose_args* args) {
  called(self, "scoria_device.propose");
  for (uint32_t card = 0, left = args->limit; card < args->inventory->card_count && left > 0; ++card) {
    if (!has_room(&args->inventory->cards[card], args->prepared)) continue;
    args->add_proposal(args->sink,
                       &(scoria_grant){.card = card, .slots = 1, .memory = memory_of(args->prepared)}, 1);
    --left;
  }
  return SCORIA_OK;
}

static scoria_status encode(void* self, scoria_encode_args* args) {
  called(self, "scoria_device.encode");
  const scoria_str id = args->inventory->specs[args->grants[0].card]->id;
  char record[64];
  const int size =
      snprintf(record, sizeof record, "%.*s,NPU,%d,0:;", (int)id.size, id.data, args->grants[0].memory);
  args->annotate(args->sink, TEXT(RECORD), (scoria_str){record, (size_t)size});
  args->label(args->sink, TEXT("hami.io/vgpu-node"), args->inventory->node->name);
  return SCORIA_OK;
}

static scoria_status decode(void* self, const scoria_decode_args* args) {
  called(self, "scoria_device.decode");
  const scoria_str text = text_of(member(args->annotations, RECORD));
  char record[64];
  char id[32];
  int memory = 0;
  snprintf(record, sizeof record, "%.*s", (int)text.size, text.data);
  if (sscanf(record, "%31[^,],NPU,%d", id, &memory) != 2) return refuse(self, TEXT("a malformed record"));
  for (uint32_t card = 0; card < args->inventory->card_count; ++card) {
    if (!equals(args->inventory->specs[card]->id, id)) continue;
    args->add_grant(args->sink, &(scoria_grant){.card = card, .slots = 1, .memory = memory});
  }
  return SCORIA_OK;
}

static scoria_status handover(void* self, scoria_handover_args* args) {
  called(self, "scoria_device.handover");
  args->finished = 1;
  return SCORIA_OK;
}

static scoria_status mutate(void* self, const scoria_mutate_args* args) {
  called(self, "scoria_device.mutate");
  args->set_env(args->sink, 0, TEXT("NPU_DRIVER"), TEXT("1"));
  return SCORIA_OK;
}

static scoria_status create(scoria_create_args* args) {
  backend* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  self->host = args->host;
  self->chips[0] =
      SIZED(&self->chip, scoria_chip, register_annotation, .handover_protocol = SCORIA_HANDOVER_IN_TURN,
            .self = self, .name = TEXT("NPU"), .count_resource = TEXT("example.com/npu"),
            .memory_resource = TEXT(MEMORY), .lock_seconds = 60, .register_annotation = TEXT(REGISTER));
  const scoria_shaper* shaper =
      SIZED(&self->shaper, scoria_shaper, release, .sign = sign, .prepare = prepare);
  (void)SIZED(&self->device, scoria_device, mutate, .chip_count = 1, .chips = self->chips, .shaper = shaper,
              .discover = discover, .release_detail = release_detail, .least_charge = least_charge,
              .fit = fit, .propose = propose, .encode = encode, .decode = decode, .handover = handover,
              .mutate = mutate);
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  return equals(id, SCORIA_DEVICE) ? &((const backend*)self)->device : NULL;
}

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                       .abi_major = SCORIA_ABI_MAJOR,
                                       .id = SCORIA_STR("com.example.backend"),
                                       .create = create,
                                       .destroy = free,
                                       .extension = extension};
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? &plugin : NULL;
}
