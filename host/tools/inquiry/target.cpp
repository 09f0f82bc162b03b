#include "tools/inquiry/target.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/input_error.hpp"
#include "base/json/writer.hpp"
#include "base/nearest_name.hpp"

namespace scoria::host {
namespace {

/// Every version of an API group counts, since an operator may serve several.
const TargetKind* kind_of(std::string_view api_version, std::string_view name) {
  const auto group = [](std::string_view version) { return version.substr(0, version.find('/')); };
  const auto* found = std::ranges::find_if(target_kinds, [&](const TargetKind& kind) {
    return kind.kind == name && group(kind.api_version) == group(api_version);
  });
  return found != target_kinds.end() ? found : nullptr;
}

/// Takes kubectl's long forms too, such as job.batch and jobs.batch.volcano.sh.
const TargetKind* kind_called(std::string_view spelling) {
  const std::string lower = boost::to_lower_copy(std::string(spelling));
  const size_t dot = lower.find('.');
  const std::string word = lower.substr(0, dot);
  for (const TargetKind& kind : target_kinds) {
    const bool is_short = std::ranges::count(split(kind.words, ','), word) > 0;
    if (dot == std::string::npos && is_short) return &kind;
    if (dot == std::string::npos || !kind.api_version.starts_with(lower.substr(dot + 1) + "/")) continue;
    if (is_short || word == kind.plural || word + "s" == kind.plural) return &kind;
  }
  return nullptr;
}

std::string key_for(const Target& target) {
  return concat(target.kind->word(), " ", target.namespace_name, "/", target.name);
}

[[noreturn]] void refuse_kind(std::string_view word) {
  throw InputError(
      concat("unknown kind ", json_string(word), suggestion_from(word, target_kinds, &TargetKind::word)));
}

std::vector<Target> readings_of_word(std::string_view word, std::string_view chosen, std::string_view usual) {
  const std::vector<std::string_view> parts = split(word, '/');
  const auto is_no_name = [](std::string_view part) { return part.empty() || part == "." || part == ".."; };
  if (parts.size() > 3 || std::ranges::any_of(parts, is_no_name))
    throw InputError(concat(json_string(word), " is not NAME, KIND/NAME or NAMESPACE/NAME"));
  std::vector<Target> readings;
  const auto add = [&](const TargetKind* only, std::string_view namespace_name) {
    for (const TargetKind& kind : target_kinds) {
      if (only == nullptr || only == &kind)
        readings.push_back({&kind, std::string(namespace_name), std::string(parts.back())});
    }
  };
  const TargetKind* kind = parts.size() > 1 ? kind_called(parts[parts.size() - 2]) : nullptr;
  const bool may_be_namespace = parts.size() > 1 && (chosen.empty() || chosen == parts[0]);
  if (parts.size() == 1 || (parts.size() == 2 && kind != nullptr)) add(kind, chosen.empty() ? usual : chosen);
  // A namespace may be called "jobs".
  if (may_be_namespace && parts.size() == 2) add(nullptr, parts[0]);
  if (may_be_namespace && parts.size() == 3 && kind != nullptr) add(kind, parts[0]);
  if (!readings.empty()) return readings;
  if (kind != nullptr) throw InputError(concat(json_string(word), " is not in the namespace of -n"));
  refuse_kind(parts[parts.size() - 2]);
}

}  // namespace

std::vector<Target> readings_of(std::string_view word, std::string_view chosen, std::string_view usual,
                                std::string_view kind_word) {
  const TargetKind* kind = kind_called(kind_word);
  if (!kind_word.empty() && kind == nullptr) refuse_kind(kind_word);
  std::vector<Target> readings = readings_of_word(word, chosen, usual);
  if (kind != nullptr) std::erase_if(readings, [kind](const Target& each) { return each.kind != kind; });
  if (readings.empty()) throw InputError(concat(json_string(word), " names another kind than ", kind->title));
  return readings;
}

Target cluster_of_ray_job(Value ray_job) {
  const std::string_view name = ray_job["status"]["rayClusterName"].text();
  if (name.empty()) return {};
  return {kind_of("ray.io/v1", "RayCluster"), std::string(namespace_of(ray_job, Scope::Namespace)),
          std::string(name)};
}

Workloads::Workloads(std::span<const Manifest> manifests) {
  for (const Manifest& manifest : manifests) {
    const TargetKind* kind = kind_of(manifest.api_version, manifest.kind);
    if (kind == nullptr || kind == pod_target) continue;
    const Value root = manifest.root();
    const Target target{kind, std::string(namespace_of(root, Scope::Namespace)),
                        std::string(root["metadata"]["name"].text())};
    objects_.insert_or_assign(key_for(target), root);
  }
}

Value Workloads::find(const Target& target) const {
  const Value* object = target.kind != nullptr ? find_in(objects_, key_for(target)) : nullptr;
  return object != nullptr ? *object : Value();
}

Target Workloads::controller(Value object) const {
  for (const Value reference : object["metadata"]["ownerReferences"]) {
    if (!reference["controller"].boolean().value_or(false)) continue;
    return {kind_of(reference["apiVersion"].text(), reference["kind"].text()),
            std::string(namespace_of(object, Scope::Namespace)), std::string(reference["name"].text())};
  }
  return {};
}

Target Workloads::owner(Value object) const {
  Target direct = controller(object);
  if (direct.kind != kind_of("apps/v1", "ReplicaSet")) return direct;
  Target deployment{kind_of("apps/v1", "Deployment"), direct.namespace_name, direct.name};
  if (const Value replica_set = find(direct)) {
    const Target above = controller(replica_set);
    return above.kind == deployment.kind ? above : direct;
  }
  // Without its object, a ReplicaSet's name tells: a Deployment adds the hash of the template to its own, and
  // a simulation adds nothing.
  const std::string suffix = concat("-", object["metadata"]["labels"]["pod-template-hash"].text());
  if (!direct.name.ends_with(suffix)) return find(deployment) ? deployment : direct;
  deployment.name.resize(direct.name.size() - suffix.size());
  return deployment;
}

bool Workloads::is_part_of(Value object, const Target& workload) const {
  const std::string_view label = workload.kind->pod_label;
  if (!label.empty() && object["metadata"]["labels"][label].text() == workload.name) return true;
  const Target direct = controller(object);
  return direct == workload || owner(object) == workload || controller(find(direct)) == workload;
}

}  // namespace scoria::host
