// Writes the objects that a workload's controller would create.
#pragma once

#include "core/model/decision.hpp"
#include "tools/simulate/input.hpp"

namespace scoria::host {

struct OwnerName {
  std::string_view api_version;
  std::string_view kind;
  std::string_view name;
  std::string uid;
};

/// What a controller adds to its template.
struct PodExtras {
  StringPairs labels;
  StringPairs annotations;
  StringPairs spec_defaults;  ///< Fields that the template may have itself.
  StringPairs claims;         ///< Names of volumes and of their claims.
};

/// Its functions throw FieldError, for a field of the workload.
class ObjectMaker {
 public:
  /// Appends to `made`.
  ObjectMaker(const ObjectReader& reader, std::vector<InputObject>& made) : reader_(reader), made_(made) {}

  /// Refuses, before any is made, more pods than memory could hold. Returns the template.
  Value allow_pods(Value holder_of_template, int64_t count, Value count_field,
                   std::string_view key = "template");

  /// Errors point into `original`, if the template is a changed copy of that.
  void add_pod(const InputObject& workload, Value pod_template, std::string_view name, const OwnerName& owner,
               const PodExtras& extras, Value original = {});

  /// These two give the object the labels and annotations of `pattern`.
  void add_owner(const InputObject& workload, const OwnerName& owner, Value pattern);
  void add_group(const InputObject& workload, std::string_view name, const OwnerName& owner, Value spec,
                 Value pattern);

 private:
  /// Leaves the metadata open.
  void begin(const InputObject& workload, const ReadKind& kind, std::string_view name, Value pattern,
             const PodExtras& extras);
  void finish(const InputObject& workload, const ReadKind& kind, Value pattern);
  void write_map(std::string_view key, Value written, const StringPairs& added);

  void write_pod_spec(Value spec, const PodExtras& extras);

  const ObjectReader& reader_;
  std::vector<InputObject>& made_;
  DocumentBuilder builder_;
  int64_t pods_ = 0;
  int64_t bytes_ = 0;
};

/// Adds the member ownerReferences, which names the controller, to open metadata.
void write_controller(DocumentBuilder& builder, const OwnerName& owner);

}  // namespace scoria::host
