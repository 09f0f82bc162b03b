// Turns API objects into changes for the engine.
#pragma once

#include <span>

#include "base/json/fields.hpp"
#include "core/model/resource_table.hpp"
#include "k8s/objects/metadata.hpp"

namespace scoria::host {

/// What the host itself makes of a kind. Objects are best applied in this order.
enum class BuiltIn : uint8_t {
  None,
  PriorityClass,
  Queue,
  Node,
  Owner,
  VolcanoGroup,
  CoschedulingGroup,
  KubernetesGroup,
  Pod
};

struct ReadKind {
  ApiKind api;
  BuiltIn built_in = BuiltIn::None;
  Scope scope = Scope::AsWritten;
  bool required = false;              ///< Nothing can be scheduled without the right to list it.
  bool metadata_only = false;         ///< Nothing reads the rest of its objects.
  bool observed = false;              ///< It arrives as an ObservedObject, for the engine or a plugin.
  std::optional<GroupApi> group_api;  ///< It is set for each kind of PodGroup.
};

/// The message names the object, the field and the cause: `Pod ml/a: spec.priority: "x" is not a number`.
class ObjectError : public std::runtime_error {
 public:
  ObjectError(const std::string& title, const FieldError& error, Value object)
      : std::runtime_error(concat(title, ": ", describe(error, object))), field_error_(error) {}

  const FieldError& field_error() const { return field_error_; }

 private:
  FieldError field_error_;
};

/// Fills in what the API server would, and leaves documents as they are. They need no `kind` or `apiVersion`.
class ObjectReader {
 public:
  /// `observed` are the kinds that plugins asked for. The table must outlive the reader.
  ObjectReader(ResourceTable& resources, std::span<const ApiKind> observed);

  /// Every kind that Scoria reads, each once.
  const std::vector<ReadKind>& kinds() const { return kinds_; }
  /// A kind whose own version this is comes before one that also reads it.
  const ReadKind* find(std::string_view api_version, std::string_view kind) const;

  /// Appends to `changes`, or throws ObjectError and appends nothing.
  void read(const ReadKind& kind, const Document& document, std::vector<Change>& changes);

  /// For an object of a live cluster, which exists whatever is wrong with it. It returns the error, and
  /// appends what is safe: a pod that keeps its room or waits, a node that takes no pod, or a Queue or
  /// PodGroup with a `problem`.
  std::optional<ObjectError> read_leniently(const ReadKind& kind, const Document& document,
                                            std::vector<Change>& changes);

  /// Appends to `changes`. An empty namespace or UID is filled in as read() does.
  static void remove(const ReadKind& kind, std::string_view namespace_name, std::string_view name,
                     std::string_view uid, std::vector<Change>& changes);

 private:
  ResourceTable& resources_;
  std::vector<ReadKind> kinds_;
};

}  // namespace scoria::host
