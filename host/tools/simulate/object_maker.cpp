#include "tools/simulate/object_maker.hpp"

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

constexpr int64_t most_pods = 1'000'000;
constexpr int64_t most_bytes = int64_t{2} << 30;

bool has_key(const StringPairs& pairs, std::string_view key) {
  return std::ranges::any_of(pairs, [&](const auto& pair) { return pair.first == key; });
}

}  // namespace

Value ObjectMaker::allow_pods(Value holder_of_template, int64_t count, Value count_field,
                              std::string_view key) {
  const Value pod_template = as_object(holder_of_template[key]);
  if (count <= 0) return pod_template;
  if (!as_object(pod_template["spec"])) throw FieldError(holder_of_template, concat(key, ".spec is missing"));
  as_object(pod_template["metadata"]);

  const Value place = count_field ? count_field : holder_of_template;
  pods_ += count;
  if (pods_ > most_pods)
    throw FieldError(place, concat("the workloads come to more than ", most_pods, " pods"));
  bytes_ += count * static_cast<int64_t>(to_json(pod_template).size());
  if (bytes_ > most_bytes) {
    throw FieldError(place, concat("the workloads come to more than ", most_bytes >> 30, " GiB of pods"));
  }
  return pod_template;
}

void ObjectMaker::add_pod(const InputObject& workload, Value pod_template, std::string_view name,
                          const OwnerName& owner, const PodExtras& extras, Value original) {
  const ReadKind& kind = *reader_.find("v1", "Pod");
  begin(workload, kind, name, pod_template, extras);
  write_controller(builder_, owner);
  builder_.end();
  write_pod_spec(pod_template["spec"], extras);
  finish(workload, kind, original ? original : pod_template);
}

void ObjectMaker::add_owner(const InputObject& workload, const OwnerName& owner, Value pattern) {
  const ReadKind& kind = *reader_.find(owner.api_version, owner.kind);
  begin(workload, kind, owner.name, pattern, {});
  builder_.key("uid").string(owner.uid).end();
  finish(workload, kind, workload.root());
}

void ObjectMaker::add_group(const InputObject& workload, std::string_view name, const OwnerName& owner,
                            Value spec, Value pattern) {
  const ReadKind& kind = *reader_.find(group_kind(GroupApi::Volcano).api_version, "PodGroup");
  begin(workload, kind, name, pattern, {});
  write_controller(builder_, owner);
  builder_.end().key("spec").copy(spec);
  finish(workload, kind, workload.root());
}

void ObjectMaker::begin(const InputObject& workload, const ReadKind& kind, std::string_view name,
                        Value pattern, const PodExtras& extras) {
  builder_.begin_object().key("apiVersion").string(kind.api.api_version).key("kind").string(kind.api.kind);
  builder_.key("metadata").begin_object();
  builder_.key("name").string(name).key("namespace").string(workload.namespace_name());
  if (const Value created = workload.root()["metadata"]["creationTimestamp"]) {
    builder_.key(created.key()).copy(created);
  }
  write_map("labels", pattern["metadata"]["labels"], extras.labels);
  write_map("annotations", pattern["metadata"]["annotations"], extras.annotations);
}

void ObjectMaker::finish(const InputObject& workload, const ReadKind& kind, Value pattern) {
  made_.push_back(
      {.source = workload.source, .kind = &kind, .document = builder_.end().finish(), .pattern = pattern});
}

void ObjectMaker::write_map(std::string_view key, Value written, const StringPairs& added) {
  if (as_object(written).empty() && added.empty()) return;
  builder_.key(key).begin_object();
  for (const Value member : written) {
    if (!has_key(added, member.key())) builder_.key(member.key()).copy(member);
  }
  for (const auto& [name, value] : added) builder_.key(name).string(value);
  builder_.end();
}

void write_controller(DocumentBuilder& builder, const OwnerName& owner) {
  builder.key("ownerReferences").begin_array().begin_object();
  builder.key("apiVersion").string(owner.api_version).key("kind").string(owner.kind);
  builder.key("name").string(owner.name).key("uid").string(owner.uid);
  builder.key("controller").scalar(SCORIA_BOOLEAN, "true").end().end();
}

void ObjectMaker::write_pod_spec(Value spec, const PodExtras& extras) {
  builder_.key("spec").begin_object();
  for (const Value field : spec) {
    const bool replaced = field.key() == "volumes"
                              ? !extras.claims.empty()
                              : has_key(extras.spec_defaults, field.key()) && as_string(field).empty();
    if (!replaced) builder_.key(field.key()).copy(field);
  }
  for (const auto& [key, value] : extras.spec_defaults) {
    if (spec[key].text().empty()) builder_.key(key).string(value);
  }
  if (!extras.claims.empty()) {
    builder_.key("volumes").begin_array();
    for (const Value volume : as_object_list(spec["volumes"])) {
      if (!has_key(extras.claims, volume["name"].text())) builder_.copy(volume);
    }
    for (const auto& [volume, claim] : extras.claims) {
      builder_.begin_object().key("name").string(volume);
      builder_.key("persistentVolumeClaim").begin_object().key("claimName").string(claim).end().end();
    }
    builder_.end();
  }
  builder_.end();
}

}  // namespace scoria::host
