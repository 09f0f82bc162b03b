#include "k8s/objects/manifests.hpp"

#include <cstdio>
#include <filesystem>

#include "base/file.hpp"
#include "base/file_formats.hpp"
#include "base/input_error.hpp"
#include "base/json/writer.hpp"

namespace scoria::host {

struct ManifestFile {
  std::string name;
  std::string contents;
  bool is_json = false;
  std::vector<Document> lists;  ///< Items that were read apart refer to these.
};

namespace {

namespace fs = std::filesystem;

constexpr size_t most_file_bytes = size_t{2} << 30;

/// The later of two members with the same key, if there are such.
Value repeated_member(Value object) {
  constexpr size_t few = 16;
  if (object.size() <= few) {
    for (size_t i = 1; i < object.size(); ++i) {
      if (object[object.at(i).key()].raw() != object.at(i).raw()) return object.at(i);
    }
    return {};
  }
  std::vector<Value> members(object.begin(), object.end());
  std::ranges::stable_sort(members, {}, &Value::key);
  const auto twin = std::ranges::adjacent_find(members, {}, &Value::key);
  return twin == members.end() ? Value() : twin[1];
}

void check_own_keys(Value object) {
  if (const Value repeated = repeated_member(object); repeated.raw() != nullptr) {
    throw FieldError(repeated, "this key is given twice");
  }
}

void check_all_keys(Value value) {
  if (value.is_object()) check_own_keys(value);
  for (const Value child : value) {
    if (!child.empty()) check_all_keys(child);
  }
}

/// `manifest` comes with the kind and version that it has if it names none.
void add_objects(Manifest manifest, std::span<const FileValue> items_apart,
                 std::vector<Manifest>& manifests) {
  constexpr std::string_view list_suffix = "List";
  const Value root = manifest.root();
  if (!root) return;
  Value items;
  try {
    as_object(root);
    if (root["kind"] || manifest.kind.empty()) manifest.kind = required_string(root, "kind");
    if (root["apiVersion"]) manifest.api_version = as_string(root["apiVersion"]);
    if (!manifest.kind.ends_with(list_suffix) || root["items"].raw() == nullptr) {
      check_all_keys(root);
      manifests.push_back(std::move(manifest));
      return;
    }
    check_own_keys(root);
    items = as_list(root["items"]);
  } catch (const FieldError& error) {
    manifest.fail(error, Scope::AsWritten);
  }

  manifest.kind.remove_suffix(list_suffix.size());
  if (manifest.kind.empty()) manifest.api_version = "";
  for (const Value item : items) {
    Manifest part = manifest;
    part.document = manifest.document.part(item);
    add_objects(std::move(part), {}, manifests);
  }
  if (manifests.empty()) manifests.reserve(items_apart.size());
  for (const FileValue& item : items_apart) {
    add_objects({item.document, manifest.api_version, manifest.kind, manifest.file, item.position,
                 item.document.root(), manifest.outermost},
                {}, manifests);
  }
}

bool looks_like_json(std::string_view contents) {
  contents = trim(contents);
  return contents.starts_with('{') && trim(contents.substr(1)).starts_with('"');
}

/// Like kubectl, it takes text that is not quite JSON as YAML, and reports JSON's error if that fails too.
std::vector<FileValue> read_values(ManifestFile& file) {
  if (auto values = read_json_values(file.contents)) {
    file.is_json = true;
    return std::move(*values);
  }
  try {
    return read_yaml_values(file.contents);
  } catch (const SyntaxError&) {
    if (looks_like_json(file.contents) && file.contents.find("\n---") == std::string::npos) {
      check_json_syntax(file.contents);
    }
    throw;
  }
}

[[noreturn]] void fail_to_read(const std::string& name, const std::string& cause) {
  throw InputError(concat(printable(name), ": ", cause));
}

void add_manifests(const std::string& name, FileContents contents, std::vector<Manifest>& manifests,
                   std::string_view default_kind) {
  if (!contents.ok()) fail_to_read(name, contents.message);
  parse_manifests(name, std::move(contents.bytes), manifests, default_kind);
}

std::vector<fs::path> files_in(const std::string& folder) {
  std::vector<fs::path> files;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path ending = entry.path().extension();
      if ((ending == ".yaml" || ending == ".yml" || ending == ".json") && !entry.is_directory())
        files.push_back(entry);
    }
  } catch (const fs::filesystem_error& error) {
    fail_to_read(folder, error.code().message());
  }
  if (files.empty()) fail_to_read(folder, "this folder has no .yaml, .yml or .json file");
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::string Manifest::message_for(const FieldError& error, Scope scope) const {
  std::string message = describe(error, root());
  if (!kind.empty()) message = concat(object_title(kind, root(), scope), ": ", message);
  return file ? concat(place_of(error.at()), ": ", message) : message;
}

void Manifest::fail(const FieldError& error, Scope scope) const {
  throw InputError(message_for(error, scope));
}

std::string Manifest::place_of(Value value) const {
  const FieldPath path = path_to(value, holder);
  return concat(file->name, ":", (file->is_json ? json_line : yaml_line)(file->contents, position, path));
}

void parse_manifests(std::string_view name, std::string contents, std::vector<Manifest>& manifests,
                     std::string_view default_kind) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (contents.starts_with(byte_order_mark)) contents.erase(0, byte_order_mark.size());
  const auto file = std::make_shared<ManifestFile>(ManifestFile{printable(name), std::move(contents)});
  try {
    for (auto& [document, position, items] : read_values(*file)) {
      const Value holder = document.root();
      if (!items.empty()) file->lists.push_back(document);
      add_objects({.document = std::move(document),
                   .kind = default_kind,
                   .file = file,
                   .position = position,
                   .holder = holder,
                   .outermost = holder},
                  items, manifests);
    }
  } catch (const SyntaxError& error) {
    throw InputError(concat(file->name, ":", error.line(), ": ", error.what()));
  }
}

void read_manifests(const std::string& path, std::vector<Manifest>& manifests,
                    std::string_view default_kind) {
  std::error_code ignored;
  if (path == "-") {
    add_manifests("standard input", read_stream(stdin, most_file_bytes), manifests, default_kind);
  } else if (fs::is_directory(path, ignored)) {
    for (const fs::path& file : files_in(path))
      add_manifests(file, read_file(file, most_file_bytes), manifests, default_kind);
  } else {
    add_manifests(path, read_file(path, most_file_bytes), manifests, default_kind);
  }
}

}  // namespace scoria::host
