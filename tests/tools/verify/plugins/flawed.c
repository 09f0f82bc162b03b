/* A backend with a predicate, a score, a job order, a quota and upkeep. It makes the one mistake that the
 * macro FLAW names, so each build is a plugin that `scoria plugin verify` must catch, or with SOUND one that
 * must pass.
 */
#include <signal.h>
#include <stdio.h>
#include <threads.h>

#include "core/loader/plugins/c_support.h"

/* CMakeLists.txt makes a build for each line of this list. */
enum Flaw {
  SOUND,
  EXTRA_EXPORT,
  UNIQUE_SYMBOL,
  OTHER_RUNTIME,
  UNDEFINED_SYMBOL,
  CRASH_AT_LOAD,
  HANG_AT_LOAD,
  ANY_MAJOR,
  ONE_MINOR,
  ID_BY_PREFIX,
  RAGGED_TABLE,
  EXACT_SIZE,
  TRUSTS_ARGUMENT,
  FEW_INSTANCES,
  GLOBAL_SETTING,
  ONE_WORD_OF_NODES,
  HANG_IN_FILTER,
  EXIT_IN_SCORE,
  SCORE_TOO_HIGH,
  RELATIVE_SCORE,
  WRITES_PAST_END,
  WRITES_ARGUMENTS,
  WRITES_USAGE,
  COUNTS_CALLS,
  SIGNS_TOO_LITTLE,
  READS_OTHER_NODES,
  FIRST_KEY_ONLY,
  AGEING_KEYS,
  AGEING_FILTER,
  AGEING_SCORE,
  EXPIRES_LATE,
  QUOTA_WRAPS,
  NEEDS_A_NODE,
  TIMER_TAKES_A_DELAY,
  STATE_IS_NO_JSON,
  RESTORE_FORGETS,
  RESTORE_ADDS,
  SAVES_TOO_LITTLE,
  CHANGES_SILENTLY,
  TRUSTS_STATE,
  REFUSES_TOO_LATE,
  BAD_METRIC_NAME,
  REPEATS_SAMPLE,
  COUNTER_FALLS,
  EVENTS_COUNT,
  PROPOSES_IN_TRIAL,
  TRUSTS_POLL,
  FIT_IGNORES_ROOM,
  OVERCOMMITS,
  RECORD_LOSES_MEMORY,
  LEAST_TOO_HIGH,
  TRUSTS_REGISTER,
  TRUSTS_RECORD,
  CARD_POLICIES_SWAPPED,
  NODE_POLICIES_SWAPPED,
};

static int has(enum Flaw flaw) {
  return flaw == FLAW;
}

#ifdef IS_EXTRA_EXPORT
int helper_count;
#endif
#ifdef IS_UNIQUE_SYMBOL
__asm__(".pushsection .data\n.type shared_static, %gnu_unique_object\nshared_static: .long 0\n.popsection");
#endif
#ifdef IS_UNDEFINED_SYMBOL
void nowhere_defined(void);
void rarely_called(void) {
  nowhere_defined();
}
#endif

static void hang(void) {
  for (;;) thrd_sleep(&(struct timespec){.tv_sec = 1}, NULL);
}

__attribute__((constructor)) static void initialise(void) {
  if (has(CRASH_AT_LOAD)) raise(SIGSEGV);
  if (has(HANG_AT_LOAD)) hang();
}

#define COUNT "example.com/card"
#define MEMORY "example.com/card-memory"
#define REGISTER "example.com/register"
#define RECORD "example.com/granted"
#define RACK "example.com/rack"

typedef struct instance {
  const scoria_host* host;
  scoria_device device;
  scoria_chip chip;
  const scoria_chip* chips[1];
  int packs_cards;
  int packs_nodes;
  int64_t step;
  int32_t ticks; /* How often the timer has fired. */
  int32_t bonus; /* Every score has it. */
} instance;

enum { HOUR = 3600000 };

/* Returns the number of the hour, and tells the host when that changes. */
static int64_t hour_of(const instance* self, int tells) {
  const int64_t hour = self->host->cluster->now / HOUR;
  if (tells) self->host->valid_until(self->host->context, (hour + 1) * HOUR + (has(EXPIRES_LATE) ? 5000 : 0));
  return hour;
}

static int64_t last_step;

static const scoria_value* member(const scoria_value* object, const char* key) {
  if (object == NULL || object->kind != SCORIA_OBJECT) return NULL;
  const scoria_value* members = object->data;
  for (uint32_t i = 0; i < object->size; ++i) {
    if (equals((scoria_str){members[i].key, members[i].key_size}, key)) return &members[i];
  }
  return NULL;
}

static scoria_str text_of(const scoria_value* value) {
  if (value == NULL || value->kind == SCORIA_NULL || value->kind >= SCORIA_ARRAY) return (scoria_str){"", 0};
  return (scoria_str){value->data, value->size};
}

/* -1 unless it is from 0 to 999,999,999. */
static int32_t number_in(scoria_str digits) {
  int32_t number = 0;
  if (digits.size == 0 || digits.size > 9) return -1;
  for (size_t i = 0; i < digits.size; ++i) {
    if (digits.data[i] < '0' || digits.data[i] > '9') return -1;
    number = number * 10 + (digits.data[i] - '0');
  }
  return number;
}

static int32_t number_at(const scoria_value* object, const char* key) {
  return number_in(text_of(member(object, key)));
}

static scoria_reason reason(const instance* self, const char* words) {
  return self->host->reason(self->host->context, (scoria_str){words, strlen(words)}, 0);
}

static void release(void* self, void* prepared) {
  (void)self;
  free(prepared);
}

static scoria_status sign_nothing(void* self, const scoria_sign_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

/* The predicate: a pod that names a rack runs only there. */

static scoria_status sign_rack(void* self, const scoria_sign_args* args) {
  (void)self;
  if (!has(SIGNS_TOO_LITTLE)) args->write_value(args->sink, member(args->pod->annotations, RACK));
  return SCORIA_OK;
}

static scoria_status prepare_rack(void* self, scoria_prepare_args* args) {
  (void)self;
  int32_t* rack = malloc(sizeof *rack);
  if (rack == NULL) return SCORIA_FAULT;
  *rack = number_at(args->pod->annotations, RACK);
  args->prepared = rack;
  if (has(WRITES_ARGUMENTS)) args->pod = NULL;
  return SCORIA_OK;
}

static scoria_status filter(void* opaque, const scoria_filter_args* args) {
  const instance* self = opaque;
  const int32_t rack = *(const int32_t*)args->prepared;
  if (has(HANG_IN_FILTER)) hang();
  if (has(ONE_WORD_OF_NODES) && args->count > 64) abort();
  if (has(EXACT_SIZE) && args->struct_size != sizeof *args) return SCORIA_FAULT;
  for (uint32_t i = 0; i < args->count; ++i) {
    const scoria_node* node = self->host->cluster->nodes[args->nodes[i]];
    if (has(AGEING_FILTER) && hour_of(self, 0) % 24 >= 8) args->reasons[i] = reason(self, "closed by day");
    if (rack >= 0 && number_at(node->labels, RACK) != rack)
      args->reasons[i] = reason(self, "in another rack");
  }
  if (has(WRITES_PAST_END)) args->reasons[args->count] = 0;
  return SCORIA_OK;
}

/* The score: each pod on a node adds `step`. */

static scoria_status prepare_nothing(void* self, scoria_prepare_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static scoria_status score(void* opaque, const scoria_score_args* args) {
  static int32_t calls;
  const instance* self = opaque;
  const scoria_cluster* cluster = self->host->cluster;
  const int64_t* pods = cluster->used[SCORIA_PODS];
  int64_t base = has(SCORE_TOO_HIGH) ? SCORIA_MAX_SCORE + 1 : 0;
  if (has(EXIT_IN_SCORE)) exit(0);
  if (has(COUNTS_CALLS)) base = ++calls;
  if (has(RELATIVE_SCORE)) base = args->count;
  base += self->bonus + hour_of(self, !has(AGEING_SCORE)) % 24;
  for (uint32_t i = 0; has(READS_OTHER_NODES) && i < cluster->node_count; ++i) base += pods[i];
  for (uint32_t i = 0; i < args->count; ++i) {
    args->scores[i] = (int32_t)(base + pods[args->nodes[i]] * (has(GLOBAL_SETTING) ? last_step : self->step));
    if (has(WRITES_USAGE)) ++((int64_t*)cluster->allocatable[SCORIA_CPU])[args->nodes[i]];
  }
  return SCORIA_OK;
}

/* The order and the quota. */

static scoria_status job_keys(void* opaque, const scoria_order_args* args) {
  const int64_t now = has(AGEING_KEYS) ? ((const instance*)opaque)->host->cluster->now : 0;
  for (uint32_t i = 0; i < (has(FIRST_KEY_ONLY) ? 1 : args->count); ++i)
    args->keys[i] = args->jobs[i]->created - now;
  return SCORIA_OK;
}

static scoria_status charge(void* self, scoria_quota_args* args) {
  (void)self;
  if (has(NEEDS_A_NODE) && args->node == NULL) return SCORIA_REFUSE;
  if (args->node != NULL && args->node->pod_count > 50) return SCORIA_REFUSE;
  for (size_t i = 0; i < args->amounts->count; ++i) {
    const scoria_amount amount = args->amounts->items[i];
    const int64_t value = has(QUOTA_WRAPS) ? (uint16_t)amount.value : amount.value;
    if (amount.resource == SCORIA_PODS && value > 100) return SCORIA_REFUSE;
  }
  return SCORIA_OK;
}

/* Upkeep: each hour after the first, the scores rise, the first node gets an event, and loses a pod. */

static scoria_status timer(void* opaque, const scoria_timer_args* args) {
  instance* self = opaque;
  const scoria_host* host = self->host;
  const int64_t period = has(EVENTS_COUNT) ? 1000 : HOUR;
  (void)args;
  host->set_timer(host->context, has(TIMER_TAKES_A_DELAY) ? period : host->cluster->now + period);
  if (!has(CHANGES_SILENTLY)) host->state_changed(host->context);
  const scoria_node* node = host->cluster->node_count > 0 ? host->cluster->nodes[0] : NULL;
  if (++self->ticks == 1 || node == NULL || node->object == NULL) return SCORIA_OK;
  if (self->ticks % 4 == 0) {
    self->bonus = self->ticks % 1000;
    host->score_again(host->context, SCORIA_EVERY_NODE);
  }
  char message[32];
  const int size = snprintf(message, sizeof message, "tick %d", has(EVENTS_COUNT) ? self->ticks : 0);
  host->event(host->context, &(scoria_event){SCORIA_SIZE_THROUGH(scoria_event, message),
                                             0,
                                             node->object,
                                             SCORIA_STR("v1"),
                                             SCORIA_STR("Node"),
                                             SCORIA_STR("Ticked"),
                                             {message, (size_t)size}});
  if (node->pod_count > 0)
    host->propose_eviction(host->context, node->pods[0], (scoria_str)SCORIA_STR("its turn"));
  return SCORIA_OK;
}

static scoria_status save(void* opaque, const scoria_save_args* args) {
  const instance* self = opaque;
  char json[64];
  const int size = snprintf(json, sizeof json, "{\"ticks\":%d,\"bonus\":%d}", self->ticks,
                            has(SAVES_TOO_LITTLE) ? 0 : self->bonus);
  args->write(args->sink, (scoria_str){json, (size_t)(size - has(STATE_IS_NO_JSON))});
  return SCORIA_OK;
}

static scoria_status restore(void* opaque, const scoria_restore_args* args) {
  instance* self = opaque;
  const int32_t ticks = number_at(args->state, "ticks");
  const int32_t bonus = number_at(args->state, "bonus");
  if (has(REFUSES_TOO_LATE)) self->ticks = 0;
  if (ticks < 0 || bonus < 0 || bonus >= 1000) {
    if (has(TRUSTS_STATE)) abort();
    return SCORIA_REFUSE;
  }
  if (!has(RESTORE_FORGETS)) self->ticks = ticks + (has(RESTORE_ADDS) ? self->ticks : 0);
  self->bonus = bonus;
  self->host->set_timer(self->host->context, args->saved + HOUR);
  return SCORIA_OK;
}

static scoria_status report(void* opaque, const scoria_report_args* args) {
  const instance* self = opaque;
  scoria_metric metric = {.struct_size = SCORIA_SIZE_THROUGH(scoria_metric, value),
                          .is_counter = 1,
                          .name = SCORIA_STR("ticks_total"),
                          .value = has(COUNTER_FALLS) ? self->ticks % 3 : self->ticks};
  if (has(BAD_METRIC_NAME)) metric.name = (scoria_str)SCORIA_STR("ticks-total");
  args->add(args->sink, &metric);
  if (has(REPEATS_SAMPLE)) args->add(args->sink, &metric);
  return SCORIA_OK;
}

static scoria_status observe_object(void* self, const scoria_object_args* args) {
  (void)self;
  if (member(args->object, "body") != NULL || args->object == NULL) return SCORIA_OK;
  if (has(TRUSTS_POLL)) abort();
  return SCORIA_REFUSE;
}

static scoria_status observe_placement(void* opaque, const scoria_placement_args* args) {
  const scoria_host* host = ((const instance*)opaque)->host;
  if (has(PROPOSES_IN_TRIAL) && args->trial && args->event == SCORIA_POD_PLACED)
    host->propose_eviction(host->context, args->pod, (scoria_str)SCORIA_STR("it is crowded"));
  return SCORIA_OK;
}

/* The backend: one container of a pod gets some memory of one card. */

static scoria_status discover(void* opaque, scoria_discover_args* args) {
  const scoria_host* host = ((const instance*)opaque)->host;
  const scoria_value* annotation = member(args->node->annotations, REGISTER);
  if (annotation == NULL) return SCORIA_OK;
  const scoria_value* list = host->parse_json(host->context, text_of(annotation));
  if (list == NULL || list->kind != SCORIA_ARRAY) return SCORIA_REFUSE;
  for (uint32_t i = 0; i < list->size; ++i) {
    const scoria_value* entry = (const scoria_value*)list->data + i;
    const scoria_card_spec card = {.struct_size = SCORIA_SIZE_THROUGH(scoria_card_spec, model),
                                   .healthy = (uint32_t)equals(text_of(member(entry, "health")), "true"),
                                   .id = text_of(member(entry, "id")),
                                   .slots = number_at(entry, "count"),
                                   .memory = number_at(entry, "devmem"),
                                   .memory_worth = number_at(entry, "devmem")};
    if (card.id.size == 0 || card.slots < 0 || card.memory < 0) {
      if (has(TRUSTS_REGISTER)) abort();
      return SCORIA_REFUSE;
    }
    args->add_card(args->sink, &card);
  }
  return SCORIA_OK;
}

/* What is prepared is the grant, but for its card. */
static scoria_status prepare_grant(void* self, scoria_prepare_args* args) {
  (void)self;
  scoria_grant grant = {0};
  uint32_t container = 0;
  const char* const lists[] = {"initContainers", "containers"};
  for (size_t kind = 0; kind < 2; ++kind) {
    const scoria_value* list = member(args->pod->spec, lists[kind]);
    for (uint32_t i = 0; list != NULL && i < list->size; ++i, ++container) {
      const scoria_value* limits = member(member((const scoria_value*)list->data + i, "resources"), "limits");
      if (member(limits, COUNT) == NULL && member(limits, MEMORY) == NULL) continue;
      if (grant.slots > 0 || number_at(limits, COUNT) != 1 || number_at(limits, MEMORY) < 1)
        return SCORIA_REFUSE;
      grant = (scoria_grant){.container = container, .slots = 1, .memory = number_at(limits, MEMORY)};
    }
  }
  if (grant.slots == 0) return SCORIA_SKIP;
  args->prepared = malloc(sizeof grant);
  if (args->prepared == NULL) return SCORIA_FAULT;
  memcpy(args->prepared, &grant, sizeof grant);
  return SCORIA_OK;
}

static scoria_status least_charge(void* self, scoria_least_charge_args* args) {
  (void)self;
  args->memory = ((const scoria_grant*)args->prepared)->memory + has(LEAST_TOO_HIGH);
  return SCORIA_OK;
}

static int has_room(const scoria_card* card, const scoria_grant* grant) {
  const int32_t free_memory = card->memory - (has(OVERCOMMITS) ? 0 : card->used_memory);
  return card->healthy && card->used_slots < card->slots && grant->memory <= free_memory;
}

static scoria_status fit(void* opaque, const scoria_fit_args* args) {
  const instance* self = opaque;
  for (uint32_t i = 0; i < args->count; ++i) {
    const scoria_inventory* inventory = args->inventories[i];
    int fits = inventory->card_count == 0 || has(FIT_IGNORES_ROOM);
    int32_t tenants = 0;
    for (uint32_t card = 0; card < inventory->card_count; ++card) {
      fits |= has_room(&inventory->cards[card], args->prepared);
      tenants += (int32_t)inventory->cards[card].tenant_count;
    }
    args->scores[i] = self->packs_nodes ? tenants : SCORIA_MAX_SCORE - tenants;
    if (!fits) args->reasons[i] = reason(self, "with no room on a card");
  }
  return SCORIA_OK;
}

/* Cards in use go before idle ones, or after them. */
static scoria_status propose(void* opaque, const scoria_propose_args* args) {
  const instance* self = opaque;
  scoria_grant grant = *(const scoria_grant*)args->prepared;
  for (int round = 0; round < 2; ++round) {
    const int takes_used = self->packs_cards ? round == 0 : round == 1;
    for (grant.card = 0; grant.card < args->inventory->card_count; ++grant.card) {
      const scoria_card* card = &args->inventory->cards[grant.card];
      if ((card->used_slots > 0) == takes_used && has_room(card, &grant))
        args->add_proposal(args->sink, &grant, 1);
    }
  }
  return SCORIA_OK;
}

static scoria_status encode(void* self, scoria_encode_args* args) {
  (void)self;
  const scoria_grant* grant = args->grants;
  char record[96];
  const int size =
      snprintf(record, sizeof record, "{\"container\":%u,\"card\":%u,\"memory\":%d}", grant->container,
               grant->card, has(RECORD_LOSES_MEMORY) ? grant->memory / 1024 * 1024 : grant->memory);
  args->annotate(args->sink, (scoria_str)SCORIA_STR(RECORD), (scoria_str){record, (size_t)size});
  return SCORIA_OK;
}

static scoria_status decode(void* opaque, const scoria_decode_args* args) {
  const scoria_host* host = ((const instance*)opaque)->host;
  const scoria_value* record = host->parse_json(host->context, text_of(member(args->annotations, RECORD)));
  if (record == NULL || number_at(record, "container") < 0 || number_at(record, "memory") < 0)
    return SCORIA_REFUSE;
  const scoria_grant grant = {.container = (uint32_t)number_at(record, "container"),
                              .card = (uint32_t)number_at(record, "card"),
                              .slots = 1,
                              .memory = number_at(record, "memory")};
  if (grant.card < args->inventory->card_count || has(TRUSTS_RECORD)) args->add_grant(args->sink, &grant);
  return SCORIA_OK;
}

static scoria_status handover(void* self, scoria_handover_args* args) {
  (void)self;
  args->finished = 1;
  return SCORIA_OK;
}

/* The tables. */

#define SHAPER(sign, prepare)                                           \
  &(const scoria_shaper) {                                              \
    SCORIA_SIZE_THROUGH(scoria_shaper, release), sign, prepare, release \
  }

static const scoria_shaper* const device_shaper = SHAPER(sign_nothing, prepare_grant);
static const scoria_predicate predicate = {SCORIA_SIZE_THROUGH(scoria_predicate, filter),
                                           SHAPER(sign_rack, prepare_rack), filter};
static const scoria_score scorer = {SCORIA_SIZE_THROUGH(scoria_score, rank),
                                    SHAPER(sign_nothing, prepare_nothing), score};
static const scoria_job_order order = {
    SCORIA_SIZE_THROUGH(scoria_job_order, pod_keys) - (FLAW == RAGGED_TABLE), NULL, job_keys};
static const scoria_quota quota = {
    .struct_size = SCORIA_SIZE_THROUGH(scoria_quota, padding), .charge = charge, .wants_placement = 1};
static const scoria_upkeep upkeep = {SCORIA_SIZE_THROUGH(scoria_upkeep, report), timer, save, restore,
                                     report};
/* Nothing polls in `verify`. */
static const scoria_source* const sources[] = {&(const scoria_source){
    SCORIA_SIZE_THROUGH(scoria_source, url), 60, SCORIA_STR("flawed"), SCORIA_STR("http://source.invalid/")}};
static const scoria_api_kind kinds[] = {SCORIA_POLLED_KIND};
static const scoria_observe observe = {.struct_size = SCORIA_SIZE_THROUGH(scoria_observe, source_count),
                                       .kind_count = 1,
                                       .kinds = kinds,
                                       .object = observe_object,
                                       .placement = observe_placement,
                                       .sources = sources,
                                       .source_count = 1};

static scoria_status create(scoria_create_args* args) {
  static int made;
  if (has(FEW_INSTANCES) && ++made > 8) return SCORIA_FAULT;
  const int32_t step = number_in(argument(args, "step"));
  if (step < 1 || step > 1000) {
    if (has(TRUSTS_ARGUMENT)) raise(SIGFPE);
    args->bad_argument = (scoria_str)SCORIA_STR("step");
    return SCORIA_REFUSE;
  }
  /* This must not spoil the report. */
  if (step == 999) puts("created");

  instance* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  *self = (instance){
      .host = args->host,
      .device = {SCORIA_SIZE_THROUGH(scoria_device, mutate), 1, self->chips, device_shaper, discover, NULL,
                 least_charge, fit, propose, encode, decode, handover},
      .chip = {.struct_size = SCORIA_SIZE_THROUGH(scoria_chip, register_annotation),
               .self = self,
               .name = SCORIA_STR("Example"),
               .count_resource = SCORIA_STR(COUNT),
               .memory_resource = SCORIA_STR(MEMORY),
               .register_annotation = SCORIA_STR(REGISTER)},
      .chips = {&self->chip},
      .packs_cards =
          equals(argument(args, "device_policy"), has(CARD_POLICIES_SWAPPED) ? "spread" : "binpack"),
      .packs_nodes = equals(argument(args, "node_policy"), has(NODE_POLICIES_SWAPPED) ? "spread" : "binpack"),
      .step = step};
  last_step = step;
  args->host->set_timer(args->host->context, 1);
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  if (has(ID_BY_PREFIX) && id.size > strlen(SCORIA_QUOTA)) {
    if (equals((scoria_str){id.data, strlen(SCORIA_QUOTA)}, SCORIA_QUOTA)) return &quota;
  }
  if (equals(id, SCORIA_PREDICATE)) return &predicate;
  if (equals(id, SCORIA_SCORE)) return &scorer;
  if (equals(id, SCORIA_JOB_ORDER)) return &order;
  if (equals(id, SCORIA_QUOTA)) return &quota;
  if (equals(id, SCORIA_UPKEEP)) return &upkeep;
  if (equals(id, SCORIA_OBSERVE)) return &observe;
  return equals(id, SCORIA_DEVICE) ? &((instance*)self)->device : NULL;
}

static const scoria_argument* const arguments[] = {
    STRING_ARGUMENT("device_policy", "\"spread\""), STRING_ARGUMENT("node_policy", "\"binpack\""),
    &(const scoria_argument){SCORIA_SIZE_THROUGH(scoria_argument, default_json), SCORIA_ARGUMENT_INTEGER,
                             SCORIA_STR("step"), SCORIA_STR("10")}};
static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                     .abi_major = SCORIA_ABI_MAJOR,
                                     .id = SCORIA_STR("com.example.flawed"),
                                     .arguments = arguments,
                                     .argument_count = 3,
                                     .create = create,
                                     .destroy = free,
                                     .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  if (has(ONE_MINOR) && host_minor != SCORIA_ABI_MINOR) return NULL;
  return host_major == SCORIA_ABI_MAJOR || has(ANY_MAJOR) ? &plugin : NULL;
}
