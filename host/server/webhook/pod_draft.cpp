#include "server/webhook/pod_draft.hpp"

#include <nlohmann/json.hpp>

#include "base/json/reader.hpp"

namespace scoria::host {
namespace {

using Json = nlohmann::json;

/// Returns the member, which is added if it is absent.
Json& member(Json& object, const std::string& name, Json::value_t type = Json::value_t::object) {
  if (!object.is_object()) throw MalformedPod(concat("what should hold ", name, " is not an object"));
  Json& found = object[name];
  if (found.is_null()) found = Json(type);
  if (found.type() != type) throw MalformedPod(concat(name, " cannot be of type ", found.type_name()));
  return found;
}

Json& container_at(Json& pod, size_t index) {
  Json& spec = member(pod, "spec");
  for (const std::string kind : {"initContainers", "containers"}) {
    if (!spec.contains(kind) || spec[kind].is_null()) continue;
    Json& list = member(spec, kind, Json::value_t::array);
    if (index < list.size()) return list[index];
    index -= list.size();
  }
  throw MalformedPod("its containers are not a list");
}

/// Amounts are compared by value, because the API server respells them: 24000 comes back as 24k.
void set_amount(Json& container, const PodEdit& edit) {
  for (const std::string side : {"limits", "requests"}) {
    Json& amount = member(member(container, "resources"), side)[edit.name];
    const std::string spelling = amount.is_string() ? amount.get<std::string>() : amount.dump();
    if (parse_quantity(Unit::Count, spelling) != parse_quantity(Unit::Count, edit.value)) amount = edit.value;
  }
}

void set_env(Json& container, const PodEdit& edit) {
  Json variable = Json::object();
  variable["name"] = edit.name;
  // The API server leaves out an empty value.
  if (!edit.value.empty()) variable["value"] = edit.value;

  Json& env = member(container, "env", Json::value_t::array);
  bool present = false;
  for (Json& existing : env) {
    if (!existing.contains("name") || existing["name"] != variable["name"]) continue;
    existing = variable;
    present = true;
  }
  if (!present) env.push_back(variable);
}

void make(const PodEdit& edit, Json& pod) {
  switch (edit.kind) {
    case PodEdit::Amount:
      return set_amount(container_at(pod, edit.container), edit);
    case PodEdit::Env:
      return set_env(container_at(pod, edit.container), edit);
    case PodEdit::RuntimeClass:
      member(pod, "spec")["runtimeClassName"] = edit.name;
      return;
    case PodEdit::Annotation:
      member(member(pod, "metadata"), "annotations")[edit.name] = edit.value;
      return;
  }
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

struct PodDraft::Trees {
  explicit Trees(Value pod) : original(Json::parse(to_json(pod))), current(original) {}

  Json original;
  Json current;
};

PodDraft::PodDraft(Document pod) : document_(std::move(pod)) {}

PodDraft::~PodDraft() = default;

template <typename Edit>
bool PodDraft::change(const Edit& edit) {
  if (!trees_) trees_ = std::make_unique<Trees>(root());
  const Json before = trees_->current;
  edit(trees_->current);
  if (trees_->current == before) return false;
  std::optional<Document> changed = parse_json(text_of(trees_->current));
  if (!changed) throw MalformedPod("it is too large or too deeply nested");
  document_ = std::move(*changed);
  return true;
}

bool PodDraft::apply(std::span<const PodEdit> edits) {
  return !edits.empty() && change([edits](Json& pod) {
    for (const PodEdit& edit : edits) make(edit, pod);
  });
}

void PodDraft::set_scheduler(const std::string& name) {
  change([&name](Json& pod) { member(pod, "spec")["schedulerName"] = name; });
}

std::string PodDraft::patch() const {
  if (!trees_ || trees_->current == trees_->original) return "";
  return text_of(Json::diff(trees_->original, trees_->current));
}

}  // namespace scoria::host
