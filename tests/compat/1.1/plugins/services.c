/* Uses each service that the ABI 1.1 adds, and logs the name of each function that 1.1 adds as it is called.
 * It keeps pods off a node for a minute, and then evicts the pod `idle`. */
#include "../../1.0/plugins/support.h"

enum { MINUTE = 60000 };

typedef struct instance {
  const scoria_host* host;
  int64_t opens; /* It is 0 until the plugin has seen the clock. */
  int evictions;
} instance;

static int64_t opening_time(instance* self) {
  const scoria_host* host = self->host;
  if (self->opens == 0) {
    self->opens = host->cluster->now + MINUTE;
    host->set_timer(host->context, self->opens + MINUTE);
    host->state_changed(host->context);
  }
  return self->opens;
}

static scoria_status sign(void* self, const scoria_sign_args* args) {
  (void)self;
  return args->pod->expected_run_time == 10 * MINUTE && args->pod->time_limit == 60 * MINUTE ? SCORIA_OK
                                                                                             : SCORIA_SKIP;
}

static scoria_status prepare(void* opaque, scoria_prepare_args* args) {
  instance* self = opaque;
  (void)args;
  if (self->host->cluster->now >= opening_time(self)) return SCORIA_SKIP;
  self->host->valid_until(self->host->context, self->opens);
  return refuse(self, TEXT("it is too early"));
}

static scoria_status filter(void* self, const scoria_filter_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static scoria_status queue_keys(void* self, const scoria_order_args* args) {
  (void)self;
  for (uint32_t i = 0; i < args->count; ++i)
    args->keys[i] = equals(args->queues[i]->name, "favoured") ? 0 : 1;
  return SCORIA_OK;
}

static scoria_status charge(void* self, scoria_quota_args* args) {
  if (args->node == NULL || args->offer_count == 0 || !equals(args->node->name, "hot")) return SCORIA_OK;
  return refuse(self, TEXT("the node is too hot for another card"));
}

static scoria_status permit(void* self, const scoria_victim_args* args) {
  return args->kind == SCORIA_EVICT_PROPOSAL ? SCORIA_OK : refuse(self, TEXT("nobody proposed it"));
}

static scoria_status movable(void* self, const scoria_movable_args* args) {
  called(self, "scoria_victim.movable");
  return equals(args->pod->name, "nomad") ? SCORIA_OK : SCORIA_SKIP;
}

static scoria_status object(void* self, const scoria_object_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

static scoria_status placement(void* opaque, const scoria_placement_args* args) {
  instance* self = opaque;
  const scoria_host* host = self->host;
  if (args->event != SCORIA_POD_EVICTED || args->eviction != SCORIA_EVICT_PROPOSAL) return SCORIA_OK;
  ++self->evictions;
  host->event(host->context, &(scoria_event){SCORIA_SIZE_THROUGH(scoria_event, message), 1,
                                             args->node->object, SCORIA_STR("v1"), SCORIA_STR("Node"),
                                             SCORIA_STR("Freed"), SCORIA_STR("an idle pod has left")});
  return SCORIA_OK;
}

static scoria_status timer(void* opaque, const scoria_timer_args* args) {
  const instance* self = opaque;
  const scoria_host* host = self->host;
  called(self, "scoria_upkeep.timer");
  if (args->due > host->cluster->now) return SCORIA_FAULT;
  host->order_again(host->context, NULL);
  for (uint32_t i = 0; i < host->cluster->node_count; ++i) {
    const scoria_node* node = host->cluster->nodes[i];
    for (uint32_t pod = 0; node != NULL && pod < node->pod_count; ++pod) {
      if (equals(node->pods[pod]->name, "idle"))
        host->propose_eviction(host->context, node->pods[pod], TEXT("it is idle"));
    }
  }
  return SCORIA_OK;
}

static scoria_status save(void* opaque, const scoria_save_args* args) {
  const instance* self = opaque;
  char json[32];
  args->write(args->sink,
              (scoria_str){json, (size_t)snprintf(json, sizeof json, "%lld", (long long)self->opens)});
  return SCORIA_OK;
}

static scoria_status restore(void* opaque, const scoria_restore_args* args) {
  instance* self = opaque;
  char digits[16] = "";
  if (args->state->kind != SCORIA_NUMBER || args->state->size >= sizeof digits)
    return refuse(self, TEXT("it is no time"));
  memcpy(digits, args->state->data, args->state->size);
  self->opens = strtoll(digits, NULL, 10);
  return SCORIA_OK;
}

static scoria_status report(void* opaque, const scoria_report_args* args) {
  const instance* self = opaque;
  static const scoria_str labels[] = {SCORIA_STR("cause"), SCORIA_STR("idle")};
  args->add(args->sink,
            &(scoria_metric){SCORIA_SIZE_THROUGH(scoria_metric, value), 1, SCORIA_STR("evictions_total"),
                             SCORIA_STR("Pods that were evicted"), labels, 1, self->evictions});
  return SCORIA_OK;
}

static const scoria_shaper shaper = {SCORIA_SIZE_THROUGH(scoria_shaper, release), sign, prepare, NULL};
static const scoria_predicate predicate = {SCORIA_SIZE_THROUGH(scoria_predicate, filter), &shaper, filter};
static const scoria_job_order order = {.struct_size = SCORIA_SIZE_THROUGH(scoria_job_order, padding),
                                       .queue_keys = queue_keys,
                                       .orders_queues_first = 1};
static const scoria_quota quota = {
    .struct_size = SCORIA_SIZE_THROUGH(scoria_quota, padding), .charge = charge, .wants_placement = 1};
static const scoria_victim victim = {SCORIA_SIZE_THROUGH(scoria_victim, movable), permit, movable};
static const scoria_upkeep upkeep = {SCORIA_SIZE_THROUGH(scoria_upkeep, report), timer, save, restore,
                                     report};
static const scoria_api_kind kinds[] = {SCORIA_POLLED_KIND};
/* Only `scoria run` polls, and no test runs this plugin there. */
static const scoria_source* const sources[] = {
    &(const scoria_source){.struct_size = SCORIA_SIZE_THROUGH(scoria_source, ca_file),
                           .interval_seconds = 60,
                           .name = SCORIA_STR("heat"),
                           .url = SCORIA_STR("http://source.invalid/")}};
static const scoria_observe observe = {.struct_size = SCORIA_SIZE_THROUGH(scoria_observe, source_count),
                                       .kind_count = 1,
                                       .kinds = kinds,
                                       .object = object,
                                       .placement = placement,
                                       .sources = sources,
                                       .source_count = 1};

static scoria_status create(scoria_create_args* args) {
  if (args->host->struct_size < SCORIA_SIZE_THROUGH(scoria_host, propose_eviction)) return SCORIA_FAULT;
  instance* self = calloc(1, sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  self->host = args->host;
  args->self = self;
  return SCORIA_OK;
}

static const void* extension(void* self, scoria_str id) {
  (void)self;
  if (equals(id, SCORIA_PREDICATE)) return &predicate;
  if (equals(id, SCORIA_JOB_ORDER)) return &order;
  if (equals(id, SCORIA_QUOTA)) return &quota;
  if (equals(id, SCORIA_VICTIM)) return &victim;
  if (equals(id, SCORIA_OBSERVE)) return &observe;
  return equals(id, SCORIA_UPKEEP) ? &upkeep : NULL;
}

static const scoria_plugin plugin = {.struct_size = SCORIA_SIZE_THROUGH(scoria_plugin, extension),
                                     .abi_major = SCORIA_ABI_MAJOR,
                                     .id = SCORIA_STR("test.services"),
                                     .create = create,
                                     .destroy = free,
                                     .extension = extension};

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? &plugin : NULL;
}
