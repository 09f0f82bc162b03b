#include "tools/simulate/pod_patches.hpp"

#include <algorithm>

#include "base/file_formats.hpp"

namespace scoria::host {
namespace {

class PatchWriter {
 public:
  explicit PatchWriter(const PatchWords& words) : words_(words) {}

  /// There is at least one patch, and all are of one type.
  void write(Value own, std::span<const Value> patches) {
    const Value last = patches.back();
    if (last.is_object()) {
      write_object(as_object(own), patches);
    } else if (last.is_array()) {
      write_list(as_list(own), patches);
    } else if (last.kind() == SCORIA_STRING) {
      builder.string(filled_in(last.text()));
    } else {
      builder.copy(last);
    }
  }

  DocumentBuilder builder;

 private:
  void write_object(Value own, std::span<const Value> patches) {
    std::map<std::string_view, std::vector<Value>> changes;
    for (const Value patch : patches) {
      for (const Value member : patch) {
        const bool yields = member.key().ends_with('?');
        const std::string_view key = member.key().substr(0, member.key().size() - (yields ? 1 : 0));
        if (!yields || as_string(own[key]).empty()) changes[key].push_back(member);
      }
    }
    builder.begin_object();
    for (const Value member : own) {
      if (!changes.contains(member.key())) builder.key(member.key()).copy(member);
    }
    for (const auto& [key, members] : changes) {
      builder.key(key);
      write(own[key], members);
    }
    builder.end();
  }

  void write_list(Value own, std::span<const Value> patches) {
    builder.begin_array();
    for (const Value item : own) builder.copy(item);
    for (const Value patch : patches) {
      for (const Value item : patch) write({}, {&item, 1});
    }
    builder.end();
  }

  std::string filled_in(std::string_view pattern) const {
    std::string text;
    while (true) {
      const size_t open = pattern.find('<');
      const size_t close = pattern.find('>', open);
      if (close == std::string_view::npos) return text.append(pattern);
      text.append(pattern.substr(0, open)).append(words_.at(pattern.substr(open + 1, close - open - 1)));
      pattern.remove_prefix(close + 1);
    }
  }

  const PatchWords& words_;
};

}  // namespace

Value pod_patch(std::string_view name) {
  static const Document patches = read_yaml_values(pod_patches_text()).front().document;
  const Value patch = patches.root()[name];
  if (!patch) throw std::logic_error(concat("there is no pod patch ", name));
  return patch;
}

Document patched(Value pod_template, std::span<const Value> patches, const PatchWords& words) {
  PatchWriter writer(words);
  writer.write(pod_template, patches);
  return writer.builder.finish();
}

}  // namespace scoria::host
