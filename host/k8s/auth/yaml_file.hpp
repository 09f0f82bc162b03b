// A small YAML or JSON file, read whole, whose values know their line.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace scoria::kube {

// A missing or null value reads as empty. A value of the wrong type throws a ConfigError that names its
// file, line and key, but not its text, which may be a secret.
class YamlValue {
 public:
  static YamlValue load(const std::filesystem::path& file);

  explicit operator bool() const;  // neither null nor an empty text, list or mapping
  YamlValue operator[](std::string_view key) const;
  std::vector<YamlValue> items() const;
  std::string text() const;
  bool flag() const;
  std::filesystem::path path() const;  // relative paths start at the file's folder
  std::string json() const;

  std::string place() const;  // file:line; that of its mapping for a missing value
  [[noreturn]] void fail(const std::string& complaint) const;

 private:
  struct Document;
  YamlValue(std::shared_ptr<Document> document, int node, size_t line, std::string key);

  std::shared_ptr<Document> document_;
  int node_;  // libyaml's index; 0 when missing or null
  size_t line_;
  std::string key_;
};

}  // namespace scoria::kube
