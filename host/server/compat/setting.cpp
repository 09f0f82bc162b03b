#include "server/compat/setting.hpp"

#include "base/input_error.hpp"
#include "base/json/writer.hpp"

namespace scoria::host::migrate {

Place Place::at(Value value) const {
  Place other = *this;
  other.value_ = value;
  return other;
}

std::string Place::lead() const {
  return file_ ? file_->place_of(value_) + ": " : "";
}

void Place::fail(std::string_view cause) const {
  throw InputError(concat(lead(), cause));
}

bool Setting::boolean() const {
  const std::optional<bool> truth = value().boolean();
  if (!truth) place.fail(concat(key, " must be true or false, not ", excerpt_of(value().text())));
  return *truth;
}

void SettingList::add(std::string key, Value value, Place place) {
  settings_.push_back({std::move(key), Document::copy_of(value), std::move(place)});
}

void SettingList::add_members(Value object, const Place& place, std::string_view prefix) {
  for (const Value member : object) {
    if (member) add(concat(prefix, member.key()), member, place.at(member));
  }
}

const Setting* SettingList::find(std::string_view key) const {
  const auto found = std::ranges::find(settings_.rbegin(), settings_.rend(), key, &Setting::key);
  return found == settings_.rend() ? nullptr : &*found;
}

const Setting* SettingList::take(std::string_view key) {
  const std::vector<const Setting*> all = take_all(key);
  return all.empty() ? nullptr : all.back();
}

std::vector<const Setting*> SettingList::take_all(std::string_view key) {
  std::vector<const Setting*> found;
  for (Setting& setting : settings_) {
    if (setting.key != key) continue;
    setting.taken = true;
    found.push_back(&setting);
  }
  return found;
}

Document text_document(std::string_view words) {
  return DocumentBuilder().string(words).finish();
}

Document number_document(std::string_view spelling) {
  return DocumentBuilder().scalar(SCORIA_NUMBER, spelling).finish();
}

std::string excerpt_of(std::string_view words) {
  constexpr size_t longest = 100;
  return json_string(utf8_prefix(words, longest)) + (words.size() > longest ? "..." : "");
}

}  // namespace scoria::host::migrate
