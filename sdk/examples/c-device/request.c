/* What a pod asks for. */
#include <stdlib.h>

#include "backend.h"

/* The limit, or else the request. 0 if there is neither, and -1 if it is out of range. */
static int32_t amount_in(const scoria_host* host, const scoria_value* container, const char* name) {
  const scoria_value* resources = member(container, "resources");
  const scoria_value* given = member(member(resources, "limits"), name);
  if (given == NULL) given = member(member(resources, "requests"), name);
  if (given == NULL) return 0;
  /* The API server turns 20000 into 20k, so this is a quantity and not a plain number. */
  int64_t amount = 0;
  const scoria_resource resource = host->resource(host->context, str(name));
  if (host->parse_quantity(host->context, resource, text_of(given), &amount) != SCORIA_OK) return -1;
  return amount >= 0 && amount <= INT32_MAX ? (int32_t)amount : -1;
}

static demand demand_of(const scoria_host* host, const scoria_pod* pod, uint32_t index) {
  const scoria_value* inits = member(pod->spec, "initContainers");
  const bool is_init = index < item_count(inits);
  const scoria_value* container =
      is_init ? item(inits, index) : item(member(pod->spec, "containers"), index - item_count(inits));
  return (demand){.container = index,
                  .count = amount_in(host, container, COUNT_RESOURCE),
                  .memory = amount_in(host, container, MEMORY_RESOURCE),
                  .transient = is_init && !same(text_of(member(container, "restartPolicy")), str("Always"))};
}

/* A refusal becomes the pod's reason to wait. */
static scoria_status read_request(const backend* self, const scoria_pod* pod, request* wanted) {
  int64_t grants = 0;
  for (uint32_t i = 0; i < container_count(pod); ++i) {
    const demand next = demand_of(self->host, pod, i);
    if (next.count == 0 && next.memory == 0) continue;
    grants += next.count;
    if (next.count < 0 || grants > MOST_GRANTS) return refuse(self, COUNT_RESOURCE " is out of range");
    if (next.memory < 0) return refuse(self, MEMORY_RESOURCE " is out of range: write a plain number of MiB");
    if (next.count == 0) return refuse(self, MEMORY_RESOURCE " needs a limit for " COUNT_RESOURCE " too");
    wanted->demands[wanted->size++] = next;
  }
  return wanted->size > 0 ? SCORIA_OK : SCORIA_SKIP;
}

/* The host signs each container's kind and resources. If `prepare` read more, such as an annotation, that
 * would have to be written here. */
scoria_status cnpu_sign(void* self, const scoria_sign_args* args) {
  (void)self;
  (void)args;
  return SCORIA_OK;
}

scoria_status cnpu_prepare(void* self, scoria_prepare_args* args) {
  request* wanted = calloc(1, sizeof(request) + container_count(args->pod) * sizeof(demand));
  if (wanted == NULL) return SCORIA_FAULT;
  const scoria_status status = read_request(self, args->pod, wanted);
  if (status == SCORIA_OK) {
    args->prepared = wanted;
  } else {
    free(wanted);
  }
  return status;
}

void cnpu_release(void* self, void* prepared) {
  (void)self;
  free(prepared);
}

/* With this the host checks quota before it looks at nodes. Too little is safe, since the real charge follows
 * from the grants. Too much would keep a pod waiting. */
scoria_status cnpu_least_charge(void* self, scoria_least_charge_args* args) {
  (void)self;
  const request* wanted = args->prepared;
  args->whole_cards = 1;
  for (size_t i = 0; i < wanted->size; ++i) {
    const demand* each = &wanted->demands[i];
    if (each->memory > 0) args->whole_cards = 0;
    if (each->transient) continue;
    args->memory += (int64_t)each->count * each->memory;
    if (each->memory == 0) args->memory_percent += (int64_t)each->count * 100;
  }
  return SCORIA_OK;
}
