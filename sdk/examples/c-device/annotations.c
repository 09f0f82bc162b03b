/* What passes between the backend and the node plugin. Anyone who can edit a node or pod can write these
 * texts, so every reader checks them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend.h"

enum { LONGEST_ID = 128, LONGEST_DEVICE = LONGEST_ID + sizeof "," CHIP_NAME ",2147483647,0:" };

/* Go programs leave out a field that is zero. */
static int32_t number_in(const scoria_value* entry, const char* name) {
  const scoria_value* field = member(entry, name);
  return field != NULL ? read_number(text_of(field)) : 0;
}

/* Device lists name cards by id, and have no escaping. */
static bool has_usable_id(const scoria_value* entries, uint32_t index) {
  const scoria_str id = text_of(member(item(entries, index), "id"));
  if (id.size == 0 || id.size > LONGEST_ID) return false;
  if (has_char(id, ',') || has_char(id, ':') || has_char(id, ';') || has_char(id, '\0')) return false;
  for (uint32_t i = 0; i < index; ++i) {
    if (same(id, text_of(member(item(entries, i), "id")))) return false;
  }
  return true;
}

scoria_status cnpu_discover(void* self, scoria_discover_args* args) {
  const scoria_host* host = ((const backend*)self)->host;
  const scoria_value* annotation = member(args->node->annotations, REGISTER_ANNOTATION);
  if (annotation == NULL) return SCORIA_OK; /* A plain device plugin. */

  const scoria_value* entries = host->parse_json(host->context, text_of(annotation));
  if (item_count(entries) == 0 || item_count(entries) > MOST_CARDS) {
    return refuse(self, REGISTER_ANNOTATION " is not a JSON array of 1 to 64 cards");
  }
  for (uint32_t i = 0; i < item_count(entries); ++i) {
    const scoria_value* entry = item(entries, i);
    const scoria_card_spec card = {.struct_size = SCORIA_SIZE_THROUGH(scoria_card_spec, model),
                                   .id = text_of(member(entry, "id")),
                                   .slots = number_in(entry, "count"),
                                   .memory = number_in(entry, "devmem"),
                                   .healthy = same(text_of(member(entry, "health")), str("true")),
                                   .memory_worth = number_in(entry, "devmem"),
                                   .index = number_in(entry, "index"),
                                   .model = text_of(member(entry, "type"))};
    if (!has_usable_id(entries, i)) return refuse(self, REGISTER_ANNOTATION " has a bad or repeated id");
    if (card.slots < 0 || card.memory < 0 || card.index < 0) {
      return refuse(self, REGISTER_ANNOTATION " has a bad count, devmem or index");
    }
    args->add_card(args->sink, &card);
  }
  return SCORIA_OK;
}

/* "id,name,memory,cores:" for each grant, and ";" after each container. The caller frees it. */
static char* device_list(const scoria_encode_args* args) {
  const uint32_t containers = container_count(args->pod);
  char* list = malloc(args->grant_count * LONGEST_DEVICE + containers + 1);
  if (list == NULL) return NULL;
  char* end = list;
  size_t next = 0;
  for (uint32_t container = 0; container < containers; ++container) {
    for (; next < args->grant_count && args->grants[next].container == container; ++next) {
      const scoria_grant* grant = &args->grants[next];
      const scoria_str id = args->inventory->specs[grant->card]->id;
      end += snprintf(end, LONGEST_DEVICE, "%.*s," CHIP_NAME ",%" PRId32 ",0:", (int)id.size, id.data,
                      grant->memory);
    }
    *end++ = ';';
  }
  *end = '\0';
  return list;
}

scoria_status cnpu_encode(void* self, scoria_encode_args* args) {
  char* list = device_list(args);
  if (list == NULL) return SCORIA_FAULT;
  args->annotate(args->sink, str(ALLOCATED_ANNOTATION), str(list));
  args->annotate(args->sink, str(TO_ALLOCATE_ANNOTATION), str(list));
  free(list);

  /* Hooks read the host's clock, so that equal inputs give equal outputs. */
  char seconds[24];
  snprintf(seconds, sizeof seconds, "%" PRId64, ((const backend*)self)->host->cluster->now / 1000);
  args->annotate(args->sink, str("hami.io/vgpu-node"), args->inventory->node->name);
  args->annotate(args->sink, str("hami.io/bind-time"), str(seconds));
  args->annotate(args->sink, str("hami.io/bind-phase"), str("allocating"));
  return SCORIA_OK;
}

/* False if it is malformed. A card that the node no longer has is passed over. */
static bool decode_device(const scoria_host* host, const scoria_decode_args* args, uint32_t container,
                          scoria_str device) {
  const scoria_str id = take_piece(&device, ',');
  take_piece(&device, ',');
  const int32_t memory = read_number(take_piece(&device, ','));
  if (memory < 0) return false;
  for (uint32_t card = 0; card < args->inventory->card_count; ++card) {
    if (!same(id, args->inventory->specs[card]->id)) continue;
    args->add_grant(args->sink,
                    &(scoria_grant){.container = container, .card = card, .slots = 1, .memory = memory});
    return true;
  }
  host->log(host->context, SCORIA_LOG_WARNING, str(ALLOCATED_ANNOTATION " names a card that its node lacks"));
  if (args->struct_size >= SCORIA_SIZE_THROUGH(scoria_decode_args, skip_card)) args->skip_card(args->sink);
  return true;
}

scoria_status cnpu_decode(void* self, const scoria_decode_args* args) {
  scoria_str list = text_of(member(args->annotations, ALLOCATED_ANNOTATION));
  for (uint32_t container = 0; list.size > 0; ++container) {
    for (scoria_str devices = take_piece(&list, ';'); devices.size > 0;) {
      if (!decode_device(((const backend*)self)->host, args, container, take_piece(&devices, ':'))) {
        return refuse(self, ALLOCATED_ANNOTATION " is not a list of id,name,memory,cores");
      }
    }
  }
  return SCORIA_OK;
}

/* The node's next pod is bound only after this one is finished. */
scoria_status cnpu_handover(void* self, scoria_handover_args* args) {
  (void)self;
  const scoria_value* left = member(args->pod->annotations, TO_ALLOCATE_ANNOTATION);
  const bool served = left != NULL && !has_char(text_of(left), ',');
  const bool failed = same(text_of(member(args->pod->annotations, "hami.io/bind-phase")), str("failed"));
  /* The kubelet reports on containers only after it has allocated all their devices. */
  const bool admitted = item_count(member(member(args->pod->object, "status"), "containerStatuses")) > 0;
  args->finished = served || failed || admitted;
  return SCORIA_OK;
}
