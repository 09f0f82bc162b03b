#include "core/hooks/bind_steps.hpp"

namespace scoria::host {
namespace {

BindStep gather_steps(const Hooks& hooks, const Bind& bind, BindStep (BindHook::*ask)(std::string_view)) {
  BindStep all;
  for (const uint32_t hook : bind.preparers) {
    BindStep step = (*hooks.binds[hook].*ask)(bind.pod.uid);
    if (all.status.ok()) all.status = std::move(step.status);
    if (all.awaited.empty()) all.awaited = std::move(step.awaited);
    std::ranges::move(step.writes, std::back_inserter(all.writes));
  }
  return all;
}

/// RFC 7386. Members keep their order, so a patch that changes nothing gives an equal document.
void build_merged(DocumentBuilder& builder, Value target, Value patch) {
  if (!patch.is_object()) {
    builder.copy(patch);
    return;
  }
  builder.begin_object();
  for (const Value member : target.is_object() ? target : Value()) {
    const Value change = patch[member.key()];
    if (change.raw() == nullptr) builder.key(member.key()).copy(member);
    if (change) build_merged(builder.key(member.key()), member, change);
  }
  for (const Value change : patch) {
    if (change && target[change.key()].raw() == nullptr) build_merged(builder.key(change.key()), {}, change);
  }
  builder.end();
}

}  // namespace

BindStep next_steps(const Hooks& hooks, const Bind& bind) {
  return gather_steps(hooks, bind, &BindHook::advance);
}

BindStep undo_steps(const Hooks& hooks, const Bind& bind) {
  return gather_steps(hooks, bind, &BindHook::undo);
}

void end_steps(const Hooks& hooks, Bind& bind) {
  for (const uint32_t hook : std::exchange(bind.preparers, {})) hooks.binds[hook]->end(bind.pod.uid);
}

std::string key_of(const ObjectWrite& write) {
  return ObservedObject::key_of(write.kind.api_version, write.kind.kind, write.namespace_name, write.name);
}

std::string title_of(const ObjectWrite& write) {
  return concat(write.kind.kind, " ", write.namespace_name, write.namespace_name.empty() ? "" : "/",
                write.name);
}

const Document* target_of(const Cluster& cluster, const ObjectWrite& write) {
  if (write.pod_uid.empty()) return find_in(cluster.observed, key_of(write));
  const Pod* pod = find_in(cluster.pods, write.pod_uid);
  return pod != nullptr ? &pod->object.meta.document : nullptr;
}

PatchedObject::PatchedObject(const Cluster& cluster, const ObjectWrite& write) {
  const Document* observed = target_of(cluster, write);
  if ((observed != nullptr) == (write.verb == ObjectWrite::Create)) {
    problem = concat(title_of(write), observed != nullptr ? " exists already" : " does not exist");
    return;
  }
  if (observed == nullptr) document = write.merge_patch;
  if (observed == nullptr || write.verb == ObjectWrite::Delete) return;
  DocumentBuilder builder;
  build_merged(builder, observed->root(), write.merge_patch.root());
  document = builder.finish();
  if (same_value(document.root(), observed->root()))
    problem = concat("a plugin's write to ", title_of(write), " changes nothing");
}

}  // namespace scoria::host
