#include "base/json/json_object.hpp"

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

std::string& begin_member(std::string& json, std::string_view key) {
  if (json.size() > 1) json += ',';
  append_json_string(json, key);
  return json += ':';
}

}  // namespace

JsonObject& JsonObject::text(std::string_view key, std::string_view value) {
  append_json_string(begin_member(json_, key), value);
  return omit(key);
}

JsonObject& JsonObject::raw(std::string_view key, std::string_view json) {
  begin_member(json_, key) += json;
  return omit(key);
}

JsonObject& JsonObject::omit(std::string_view key) {
  if (base_) replaced_.emplace_back(key);
  return *this;
}

std::string JsonObject::json() const {
  std::string json = json_;
  for (const Value member : base_.is_object() ? base_ : Value()) {
    if (std::ranges::find(replaced_, member.key()) != replaced_.end()) continue;
    append_json(begin_member(json, member.key()), member);
  }
  json += '}';
  return json;
}

}  // namespace scoria::host
