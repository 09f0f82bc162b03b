#include "core/engine/placement/probe_pod.hpp"

namespace scoria::host {
namespace {

PodObject pod_with_one_card(const ResourceTable& resources, Resource count) {
  DocumentBuilder builder;
  builder.begin_object().key("spec").begin_object().key("containers").begin_array().begin_object();
  builder.key("name").string("main").key("resources").begin_object();
  for (const std::string_view list : {"limits", "requests"})
    builder.key(list).begin_object().key(resources.name(count)).string("1").end();
  PodObject object{.meta = {.document = builder.end().end().end().end().end().finish()},
                   .containers = {ContainerKind::Main}};
  object.request.add(SCORIA_PODS, Quantity(1));
  object.request.add(count, Quantity(1));
  return object;
}

}  // namespace

ProbePod::ProbePod(const Cluster& cluster, PodObject object, const Job* job) {
  pod_.object = std::move(object);
  pod_.publish();
  // A backend may rely on the job of any pod that it prepares.
  job_ = {.struct_size = SCORIA_SIZE_THROUGH(scoria_job, subgroups),
          .id = std::numeric_limits<uint64_t>::max(),
          .namespace_name = pod_.view.namespace_name,
          .name = pod_.view.name,
          .queue = job != nullptr ? &job->queue->view : &cluster.queues.root().view,
          .min_member = 1,
          .role_count = 1,
          .roles = &role_,
          .allocated = nothing_.raw(),
          .namespace_reserved = nothing_.raw()};
  pod_.view.job = &job_;
}

bool takes_whole_cards(const Ask& ask, Quantity count) {
  if (ask.memory.positive()) return false;
  return ask.memory_percent > 0 ? Quantity(ask.memory_percent) >= count * 100 : ask.whole_cards;
}

bool whole_by_default(EngineContext& context, ChipIndex chip) {
  const Cluster& cluster = context.cluster;
  const ProbePod probe(cluster, pod_with_one_card(cluster.resources, cluster.chips[chip].count), nullptr);
  ChipHook& hook = *context.hooks.chips[chip];
  const Preparation preparation = hook.prepare(probe.pod());
  Ask ask;
  return preparation.status.kind == Status::Yes && hook.ask(preparation.data.get(), ask).ok() &&
         takes_whole_cards(ask, Quantity(1));
}

}  // namespace scoria::host
