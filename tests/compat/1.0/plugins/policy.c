/* Every function of every hook but the device's. ../scenario/cluster.yaml says what they do. */
#include "support.h"

typedef struct policy {
  const scoria_host* host;
  int64_t cpu_limit;
  int socket_is_on;
} policy;

static int32_t last_digit(const scoria_node* node) {
  return node->name.data[node->name.size - 1] - '0';
}

static scoria_status sign(void* self, const scoria_sign_args* args) {
  called(self, "scoria_shaper.sign");
  args->write_text(args->sink, args->pod->namespace_name);
  args->write_value(args->sink, args->pod->labels);
  return SCORIA_OK;
}

static scoria_status prepare(void* self, scoria_prepare_args* args) {
  called(self, "scoria_shaper.prepare");
  args->prepared = (void*)(uintptr_t)args->pod->namespace_name.data[0];
  return SCORIA_OK;
}

static void release(void* self, void* prepared) {
  (void)prepared;
  called(self, "scoria_shaper.release");
}

static scoria_status filter(void* self, const scoria_filter_args* args) {
  called(self, "scoria_predicate.filter");
  const scoria_host* host = host_of(self);
  for (uint32_t i = 0; i < args->count; ++i) {
    if ((uintptr_t)host->cluster->nodes[args->nodes[i]]->name.data[0] == (uintptr_t)args->prepared) continue;
    args->reasons[i] = host->reason(host->context, TEXT("of another namespace"), 0);
  }
  return SCORIA_OK;
}

static scoria_status score(void* self, const scoria_score_args* args) {
  called(self, "scoria_score.score");
  for (uint32_t i = 0; i < args->count; ++i) {
    args->scores[i] = SCORIA_MAX_SCORE / 10 * last_digit(host_of(self)->cluster->nodes[args->nodes[i]]);
  }
  return SCORIA_OK;
}

static scoria_status rank(void* self, const scoria_rank_args* args) {
  called(self, "scoria_score.rank");
  for (uint32_t i = 0; i < args->count; ++i) args->scores[i] = (int32_t)args->offers[i].grants[0].card;
  return SCORIA_OK;
}

static scoria_status queue_keys(void* self, const scoria_order_args* args) {
  called(self, "scoria_job_order.queue_keys");
  for (uint32_t i = 0; i < args->count; ++i) args->keys[i] = -(int64_t)args->queues[i]->name.size;
  return SCORIA_OK;
}

static scoria_status job_keys(void* self, const scoria_order_args* args) {
  called(self, "scoria_job_order.job_keys");
  for (uint32_t i = 0; i < args->count; ++i) args->keys[i] = -(int64_t)args->jobs[i]->name.size;
  return SCORIA_OK;
}

static scoria_status pod_keys(void* self, const scoria_order_args* args) {
  called(self, "scoria_job_order.pod_keys");
  for (uint32_t i = 0; i < args->count; ++i) args->keys[i] = -(int64_t)args->pods[i]->name.size;
  return SCORIA_OK;
}

static scoria_status viable(void* self, scoria_gang_args* args) {
  called(self, "scoria_gang.viable");
  const scoria_job* job = args->job;
  return job->started + job->waiting >= job->min_member ? SCORIA_OK : refuse(self, TEXT("too few pods"));
}

static scoria_status whole(void* self, scoria_gang_args* args) {
  called(self, "scoria_gang.whole");
  return args->job->min_member <= 1 || args->job->started >= args->job->min_member ? SCORIA_OK
                                                                                   : SCORIA_REFUSE;
}

static scoria_status need(void* self, scoria_gang_args* args) {
  called(self, "scoria_gang.need");
  const int32_t others = args->job->started - (int32_t)args->pod_started;
  args->need = others < args->job->min_member ? SCORIA_NEED_FOR_JOB : SCORIA_NEED_SURPLUS;
  return SCORIA_OK;
}

static scoria_status subgroup(void* self, scoria_subgroup_args* args) {
  called(self, "scoria_gang.subgroup");
  if (member(args->pod->labels, "paired") == NULL) return SCORIA_SKIP;
  args->name = TEXT("pair");
  args->minimum = 2;
  return SCORIA_OK;
}

static scoria_status confines(void* self, scoria_gang_args* args) {
  called(self, "scoria_gang.confines");
  return member(args->pod->labels, "racked") != NULL ? SCORIA_OK : SCORIA_SKIP;
}

static scoria_status domains(void* self, scoria_domain_args* args) {
  called(self, "scoria_gang.domains");
  const scoria_cluster* cluster = host_of(self)->cluster;
  for (uint32_t i = 0; i < cluster->node_count; ++i) {
    if (cluster->nodes[i] == NULL || member(cluster->nodes[i]->labels, "rack") == NULL) continue;
    room copy;
    args->offer(args->sink,
                SIZED(&copy, scoria_domain, node_count, .name = TEXT("rack"), .nodes = &i, .node_count = 1));
  }
  args->limit = TEXT("rack");
  return SCORIA_OK;
}

static scoria_status permit(void* self, const scoria_victim_args* args) {
  called(self, "scoria_victim.permit");
  return member(args->pods[0]->labels, "kept") == NULL ? SCORIA_OK : refuse(self, TEXT("it is kept"));
}

static scoria_status check_limit(const policy* self, scoria_quota_args* args) {
  if (amount_of(args->amounts, SCORIA_CPU) <= self->cpu_limit) return SCORIA_OK;
  const scoria_str name = self->host->resource_name(self->host->context, SCORIA_CPU);
  const scoria_str limit = self->host->format_quantity(self->host->context, SCORIA_CPU, self->cpu_limit);
  char why[64];
  const int size =
      snprintf(why, sizeof why, "over %.*s %.*s", (int)limit.size, limit.data, (int)name.size, name.data);
  args->short_of = SCORIA_CPU;
  return refuse(self, (scoria_str){why, (size_t)size});
}

static scoria_status admit(void* self, scoria_quota_args* args) {
  called(self, "scoria_quota.admit");
  return check_limit(self, args);
}

static scoria_status charge(void* self, scoria_quota_args* args) {
  called(self, "scoria_quota.charge");
  return check_limit(self, args);
}

static scoria_status divide(void* self, const scoria_divide_args* args) {
  called(self, "scoria_quota.divide");
  const scoria_cluster* cluster = host_of(self)->cluster;
  for (uint32_t i = 0; i < cluster->queue_count; ++i) {
    args->set_share(args->sink, cluster->queues[i], cluster->queues[i]->deserved);
  }
  return SCORIA_OK;
}

static scoria_status claim(void* self, scoria_quota_args* args) {
  called(self, "scoria_quota.claim");
  return args->job->queue->share->count > 0 ? SCORIA_OK : refuse(self, TEXT("it has no share"));
}

static scoria_status give_back(void* self, scoria_quota_args* args) {
  called(self, "scoria_quota.give_back");
  return args->job->queue->share->count == 0 ? SCORIA_OK : SCORIA_REFUSE;
}

static scoria_status object(void* self, const scoria_object_args* args) {
  called(self, "scoria_observe.object");
  ((policy*)self)->socket_is_on = equals(text_of(member(member(args->object, "spec"), "live")), "true");
  return SCORIA_OK;
}

static scoria_status placement(void* self, const scoria_placement_args* args) {
  if (args->event == SCORIA_POD_EVICTED) called(self, "scoria_observe.placement");
  return SCORIA_OK;
}

static scoria_status arrival(void* self, const scoria_arrival_args* args) {
  if (args->ask_count == 1 && args->asks[0].memory == 700) called(self, "scoria_observe.arrival");
  return SCORIA_OK;
}

static scoria_status departure(void* self, const scoria_departure_args* args) {
  if (equals(args->pod->name, "spare")) called(self, "scoria_observe.departure");
  return SCORIA_OK;
}

static scoria_status begin(void* self, const scoria_bind_begin_args* args) {
  called(self, "scoria_bind.begin");
  return equals(args->node->name, "bind-1") ? SCORIA_OK : SCORIA_SKIP;
}

static scoria_status advance(void* self, const scoria_bind_step_args* args) {
  called(self, "scoria_bind.advance");
  if (equals(args->uid, "faulty")) return refuse(self, TEXT("it blew the fuse"));
  if (((const policy*)self)->socket_is_on) return SCORIA_OK;
  room copy;
  args->write(args->sink, SIZED(&copy, scoria_write, merge_patch, .namespace_name = TEXT("bind"),
                                .name = TEXT("wall"), .merge_patch = TEXT("{\"spec\": {\"live\": true}}")));
  return SCORIA_OK;
}

static scoria_status undo(void* self, const scoria_bind_step_args* args) {
  if (equals(args->uid, "faulty")) called(self, "scoria_bind.undo");
  return SCORIA_OK;
}

static void end(void* self, scoria_str uid) {
  if (equals(uid, "faulty")) called(self, "scoria_bind.end");
}

static const scoria_api_kind sockets = {SCORIA_STR("example.com/v1"), SCORIA_STR("Socket"),
                                        SCORIA_STR("sockets")};

typedef struct instance {
  policy state;
  room shaper, predicate, score, order, gang, victim, quota, observe, bind;
} instance;

static scoria_status create(scoria_create_args* args) {
  const scoria_host* host = args->host;
  int64_t limit = 0;
  const scoria_str spelling = text_of(member(args->arguments, "cpu_limit"));
  if (host->parse_quantity(host->context, SCORIA_CPU, spelling, &limit) != SCORIA_OK) {
    args->bad_argument = TEXT("cpu_limit");
    return refuse(&host, TEXT("is not a quantity"));
  }
  instance* self = malloc(sizeof *self);
  if (self == NULL) return SCORIA_FAULT;
  self->state = (policy){.host = host, .cpu_limit = limit};
  const scoria_shaper* shaper =
      SIZED(&self->shaper, scoria_shaper, release, .sign = sign, .prepare = prepare, .release = release);
  (void)SIZED(&self->predicate, scoria_predicate, filter, .shaper = shaper, .filter = filter);
  (void)SIZED(&self->score, scoria_score, rank, .shaper = shaper, .score = score, .rank = rank);
  (void)SIZED(&self->order, scoria_job_order, pod_keys, .queue_keys = queue_keys, .job_keys = job_keys,
              .pod_keys = pod_keys);
  (void)SIZED(&self->gang, scoria_gang, domains, .viable = viable, .whole = whole, .need = need,
              .subgroup = subgroup, .confines = confines, .domains = domains);
  (void)SIZED(&self->victim, scoria_victim, permit, .permit = permit);
  (void)SIZED(&self->quota, scoria_quota, give_back, .admit = admit, .charge = charge, .divide = divide,
              .claim = claim, .give_back = give_back);
  (void)SIZED(&self->observe, scoria_observe, departure, .kind_count = 1, .kinds = &sockets, .object = object,
              .placement = placement, .arrival = arrival, .departure = departure);
  (void)SIZED(&self->bind, scoria_bind, end, .begin = begin, .advance = advance, .undo = undo, .end = end);
  args->self = self;
  called(self, "scoria_plugin.create");
  return SCORIA_OK;
}

static void destroy(void* self) {
  called(self, "scoria_plugin.destroy");
  free(self);
}

static const void* extension(void* self, scoria_str id) {
  called(self, "scoria_plugin.extension");
  const instance* own = self;
  if (equals(id, SCORIA_PREDICATE)) return &own->predicate;
  if (equals(id, SCORIA_SCORE)) return &own->score;
  if (equals(id, SCORIA_JOB_ORDER)) return &own->order;
  if (equals(id, SCORIA_GANG)) return &own->gang;
  if (equals(id, SCORIA_VICTIM)) return &own->victim;
  if (equals(id, SCORIA_QUOTA)) return &own->quota;
  if (equals(id, SCORIA_OBSERVE)) return &own->observe;
  return equals(id, SCORIA_BIND) ? &own->bind : NULL;
}

static const scoria_plugin* plugin;

__attribute__((constructor)) static void describe(void) {
  static const scoria_str rules[] = {SCORIA_STR(SCORIA_RULE_GANG), SCORIA_STR(SCORIA_QUEUE_DESERVED)};
  static const scoria_argument* arguments[1];
  static room copies[2];
  arguments[0] =
      SIZED(&copies[0], scoria_argument, imported_from, .type = SCORIA_ARGUMENT_STRING,
            .name = TEXT("cpu_limit"), .default_json = TEXT("\"1\""), .imported_from = TEXT("limit"));
  plugin = SIZED(&copies[1], scoria_plugin, extension, .abi_major = SCORIA_ABI_MAJOR,
                 .id = TEXT("com.example.policy"), .arguments = arguments, .argument_count = 1,
                 .implements = rules, .implements_count = 2, .create = create, .destroy = destroy,
                 .extension = extension);
}

const scoria_plugin* scoria_plugin_entry(uint32_t host_major, uint32_t host_minor) {
  (void)host_minor;
  return host_major == SCORIA_ABI_MAJOR ? plugin : NULL;
}
