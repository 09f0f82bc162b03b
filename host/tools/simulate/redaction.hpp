// Decides what a snapshot keeps of an object: the fields that scheduling reads, and no others.
#pragma once

#include <map>

#include "core/model/inventory.hpp"

namespace scoria::host {

class Redaction {
 public:
  /// Annotations in the domains of the chips' resources are kept too, and those that start with a prefix. So
  /// are the fields that plugins name for the `observed` objects that they select.
  Redaction(std::vector<std::string> annotation_prefixes, std::span<const Chip> chips,
            const ResourceTable& resources, std::vector<ApiKind> observed = {});

  /// Of a kind that it does not know, it can only drop the fields that commonly hold secrets.
  bool knows(std::string_view api_version, std::string_view kind) const;

  /// Appends what is kept of the object, as JSON with its apiVersion and kind.
  void append(std::string& json, std::string_view api_version, std::string_view kind, Value object) const;

 private:
  /// Selects members of an object, or of each object in a list.
  struct Fields {
    void add(std::string_view paths);
    void add(std::span<const std::string_view> path);
    const Fields* find(std::string_view key) const;

    std::string name;
    bool whole = false;
    bool open = false;  ///< Unlisted members are kept too, unless they commonly hold secrets.
    std::vector<Fields> members;
  };

  const Fields* fields_of(std::string_view api_version, std::string_view kind) const;
  /// Returns nothing unless some plugin names fields of this kind.
  std::optional<Fields> named_fields(std::string_view api_version, std::string_view kind, Value object) const;
  bool keeps_annotation(std::string_view key) const;
  const Fields* choose(const Fields& fields, Value parent, std::string_view key) const;
  void append_children(std::string& json, Value parent, const Fields& fields) const;

  std::vector<std::string> prefixes_;
  std::vector<std::string> domains_;
  std::map<std::string, Fields, std::less<>> by_kind_;
  std::vector<ApiKind> observed_;
  Fields of_other_kinds_{.open = true};
  Fields of_their_parts_{.open = true};
};

}  // namespace scoria::host
