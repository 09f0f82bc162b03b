#include "tools/simulate/prebinds.hpp"

#include <map>

namespace scoria::host {
namespace {

/// Live, prebind_timeout ends a plugin that never stops writing.
constexpr int most_prebind_rounds = 100;

}  // namespace

Prebinds::~Prebinds() {
  for (auto& [uid, open] : open_) end_steps(hooks_, open.bind);
}

void Prebinds::note(const Decision& decision) {
  for (const Bind& bind : decision.binds) {
    if (!bind.preparers.empty()) open_.emplace(bind.pod.uid, Open{bind});
  }
}

std::vector<const Bind*> Prebinds::prepare(std::span<const Bind> binds) {
  const auto job_of = [this](const Bind& bind) -> const Job* {
    const Pod* pod = find_in(engine_.cluster().pods, bind.pod.uid);
    return pod != nullptr ? pod->job : nullptr;
  };
  std::map<const Job*, std::string> failures;
  std::vector<bool> complete(binds.size());
  for (size_t i = 0; i < binds.size(); ++i) {
    if (!open_.contains(binds[i].pod.uid) || failures.contains(job_of(binds[i]))) continue;
    BindStep last = write_all(binds[i], next_steps);
    complete[i] = last.done();
    if (!last.status.ok()) failures.emplace(job_of(binds[i]), std::move(last.status.message));
  }

  std::vector<const Bind*> ready;
  for (size_t i = 0; i < binds.size(); ++i) {
    const std::string& uid = binds[i].pod.uid;
    const auto failure = failures.empty() ? failures.end() : failures.find(job_of(binds[i]));
    if (failure != failures.end()) {
      engine_.apply(BindFailed{uid, failure->second});
      review(uid);
      continue;
    }
    ready.push_back(&binds[i]);
    if (Open* open = find_in(open_, uid)) open->prepared = true;
    if (complete[i]) end(uid);
  }
  return ready;
}

void Prebinds::collect_garbage(const std::string& uid) {
  for (auto owned = created_.extract(uid); !owned.empty(); owned = created_.extract(uid))
    engine_.apply(std::move(owned.mapped()));
}

void Prebinds::review(std::string_view uid) {
  const Open* open = find_in(open_, uid);
  if (open == nullptr) return;
  const Pod* pod = find_in(engine_.cluster().pods, uid);
  if (pod != nullptr && takes_room(pod->state()) && pod->allocation.node->name == open->bind.node) return;
  if (!open->prepared) write_all(open->bind, undo_steps);
  end(uid);
}

/// Returns the first step without a write.
BindStep Prebinds::write_all(const Bind& bind, BindStep (*ask)(const Hooks&, const Bind&)) {
  for (int round = 0; round < most_prebind_rounds; ++round) {
    BindStep step = ask(hooks_, bind);
    // Only the kubelet reads what a bind adds to its pod's status.
    std::erase_if(step.writes, [](const ObjectWrite& write) { return !write.pod_uid.empty(); });
    if (!step.status.ok() || step.writes.empty()) return step;
    for (const ObjectWrite& write : step.writes) {
      PatchedObject patched(engine_.cluster(), write);
      if (!patched.problem.empty()) return {{Status::No, std::move(patched.problem)}};
      ObservedObject object{write.kind.api_version, write.kind.kind, write.namespace_name, write.name};
      if (write.verb == ObjectWrite::Create) created_.emplace(bind.pod.uid, object);
      object.document = std::move(patched.document);
      engine_.apply(std::move(object));
    }
  }
  return {{Status::No, "a plugin's writes do not come to an end"}};
}

void Prebinds::end(std::string_view uid) {
  end_steps(hooks_, open_.extract(open_.find(uid)).mapped().bind);
}

}  // namespace scoria::host
