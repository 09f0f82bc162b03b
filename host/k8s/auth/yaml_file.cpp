#include "k8s/auth/yaml_file.hpp"

#include <yaml.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "k8s/auth/settings.hpp"
#include "k8s/auth/text.hpp"

namespace scoria::kube {
namespace {

std::string_view scalar_of(const yaml_node_t& node) {
  if (node.type != YAML_SCALAR_NODE) return {};
  return {reinterpret_cast<const char*>(node.data.scalar.value), node.data.scalar.length};
}

std::span<const yaml_node_item_t> items_of(const yaml_node_t& node) {
  if (node.type != YAML_SEQUENCE_NODE) return {};
  return {node.data.sequence.items.start, node.data.sequence.items.top};
}

std::span<const yaml_node_pair_t> pairs_of(const yaml_node_t& node) {
  if (node.type != YAML_MAPPING_NODE) return {};
  return {node.data.mapping.pairs.start, node.data.mapping.pairs.top};
}

bool is_plain(const yaml_node_t& node) {
  return node.type == YAML_SCALAR_NODE && node.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool is_null(const yaml_node_t& node) {
  return is_plain(node) && is_one_of(scalar_of(node), {"", "~", "null", "Null", "NULL"});
}

bool is_merge_key(const yaml_node_t& node) {
  const std::string_view tag = reinterpret_cast<const char*>(node.tag);
  return scalar_of(node) == "<<" && (is_plain(node) || tag == "tag:yaml.org,2002:merge");
}

std::string place_of(const std::filesystem::path& file, size_t line) {
  return file.string() + ":" + std::to_string(line);
}

}  // namespace

struct YamlValue::Document {
  explicit Document(std::filesystem::path path) : file(std::move(path)) {
    const std::string text = read_file(file, "kubeconfig");
    yaml_parser_t parser;
    if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
    const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, yaml_parser_delete);
    yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    if (yaml_parser_load(&parser, &tree) != 0) return;

    // A fault in the encoding has an offset instead of a line.
    const size_t line = parser.error == YAML_READER_ERROR
                            ? std::ranges::count(text.substr(0, parser.problem_offset), '\n')
                            : parser.problem_mark.line;
    throw ConfigError(place_of(file, line + 1), parser.problem != nullptr ? parser.problem : "not YAML");
  }
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;
  ~Document() { yaml_document_delete(&tree); }

  const yaml_node_t& at(int node) { return *yaml_document_get_node(&tree, node); }

  // A mapping's pairs and those that it merges in with `<<`, of which the first with some key counts. As in
  // kubectl, a later pair overrides an earlier one, and the first mapping of a merged list overrides the
  // rest.
  std::vector<yaml_node_pair_t> all_pairs(int mapping) {
    std::vector<yaml_node_pair_t> pairs;
    std::set<int> seen;        // an alias may point at its own ancestor
    constexpr int merged = 0;  // in place of a key; libyaml counts its nodes from 1
    for (std::vector<yaml_node_pair_t> pending{{merged, mapping}}; !pending.empty();) {
      const yaml_node_pair_t next = pending.back();
      pending.pop_back();
      if (next.key != merged && !is_merge_key(at(next.key))) {
        pairs.push_back(next);
      } else if (seen.insert(next.value).second) {
        const auto own = pairs_of(at(next.value));
        pending.insert(pending.end(), own.begin(), own.end());
        const auto sources = items_of(at(next.value));
        for (auto source = sources.rbegin(); source != sources.rend(); ++source)
          pending.push_back({merged, *source});
      }
    }
    return pairs;
  }

  // The budget of values bounds both nesting and what aliases can expand to.
  nlohmann::json to_json(int index, int& budget) {
    const yaml_node_t& node = at(index);
    if (--budget < 0) throw ConfigError(place_of(file, node.start_mark.line + 1), "too many nested values");
    if (is_null(node)) return nullptr;
    if (node.type == YAML_SCALAR_NODE) {
      auto typed = nlohmann::json::parse(scalar_of(node), nullptr, false);
      return is_plain(node) && !typed.is_discarded() ? typed : nlohmann::json(scalar_of(node));
    }
    if (node.type == YAML_SEQUENCE_NODE) {
      auto list = nlohmann::json::array();
      for (const int item : items_of(node)) list.push_back(to_json(item, budget));
      return list;
    }
    auto object = nlohmann::json::object();
    for (const auto& pair : all_pairs(index)) {
      object.emplace(std::string(scalar_of(at(pair.key))), to_json(pair.value, budget));
    }
    return object;
  }

  std::filesystem::path file;
  yaml_document_t tree{};
};

YamlValue::YamlValue(std::shared_ptr<Document> document, int node, size_t line, std::string key)
    : document_(std::move(document)), node_(node), line_(line), key_(std::move(key)) {
  if (node_ == 0) return;
  line_ = document_->at(node_).start_mark.line + 1;
  if (is_null(document_->at(node_))) node_ = 0;
}

YamlValue YamlValue::load(const std::filesystem::path& file) {
  auto document = std::make_shared<Document>(file);
  const int root = yaml_document_get_root_node(&document->tree) != nullptr ? 1 : 0;
  return {std::move(document), root, 1, "the file"};
}

YamlValue::operator bool() const {
  if (node_ == 0) return false;
  const yaml_node_t& node = document_->at(node_);
  return !scalar_of(node).empty() || !items_of(node).empty() || !pairs_of(node).empty();
}

YamlValue YamlValue::operator[](std::string_view key) const {
  if (node_ != 0) {
    if (document_->at(node_).type != YAML_MAPPING_NODE) fail("must be a mapping");
    for (const auto& pair : document_->all_pairs(node_)) {
      if (scalar_of(document_->at(pair.key)) == key) return {document_, pair.value, line_, std::string(key)};
    }
  }
  return {document_, 0, line_, std::string(key)};
}

std::vector<YamlValue> YamlValue::items() const {
  std::vector<YamlValue> values;
  if (node_ == 0) return values;
  if (document_->at(node_).type != YAML_SEQUENCE_NODE) fail("must be a list");
  for (const int item : items_of(document_->at(node_))) {
    values.push_back({document_, item, line_, "an entry of " + key_});
  }
  return values;
}

std::string YamlValue::text() const {
  if (node_ == 0) return {};
  if (document_->at(node_).type != YAML_SCALAR_NODE) fail("must be a string");
  return std::string(scalar_of(document_->at(node_)));
}

bool YamlValue::flag() const {
  if (node_ == 0) return false;
  const std::string_view word = scalar_of(document_->at(node_));
  if (is_one_of(word, {"true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON"})) return true;
  if (is_one_of(word, {"false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF"})) return false;
  fail("must be true or false");
}

std::filesystem::path YamlValue::path() const {
  const std::string name = text();
  if (name.empty()) return {};
  return std::filesystem::absolute(document_->file).parent_path() / name;
}

std::string YamlValue::json() const {
  int budget = 1000;
  return node_ == 0 ? "" : document_->to_json(node_, budget).dump();
}

std::string YamlValue::place() const {
  return place_of(document_->file, line_);
}

void YamlValue::fail(const std::string& complaint) const {
  throw ConfigError(place(), key_ + " " + complaint);
}

}  // namespace scoria::kube
