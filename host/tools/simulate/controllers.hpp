// Does in a simulation what the controllers of Kubernetes and Volcano do in a live cluster.
#pragma once

#include "core/engine/engine.hpp"
#include "tools/simulate/object_maker.hpp"
#include "tools/simulate/owner_index.hpp"

namespace scoria::host {

inline constexpr std::string_view claim_template_kind = "ResourceClaimTemplate";
inline constexpr std::string_view runtime_class_kind = "RuntimeClass";
inline constexpr std::string_view limit_range_kind = "LimitRange";

/// Follows each workload with the owner, PodGroup and pods that the input lacks. Every object of the result
/// has a kind. Throws InputError.
std::vector<InputObject> expand_workloads(std::vector<InputObject> objects, const ObjectReader& reader);
/// Makes the PodGroup and the pods of a Volcano Job that the input lacks. Throws FieldError.
void expand_volcano_job(const InputObject& job, OwnerIndex& owners, ObjectMaker& maker);

/// Tells whether a pod counts for its controller, which replaces any other.
bool is_active_pod(Value pod);
/// Tells whether a workload has a condition that says that it has succeeded or failed.
bool has_ended(Value workload);
/// How many pods a Job with this spec and these pods runs at once, if at least so many have `succeeded`.
int64_t pods_of_job(Value spec, int64_t succeeded, std::span<const Value> pods);

/// Adds the claims that unbound pods lack for their ephemeral volumes and their workload's templates.
void add_volume_claims(std::vector<InputObject>& objects, const ObjectReader& reader, const Cluster& cluster);

/// Gives new pods what their RuntimeClass and their namespace's LimitRanges add, and new volume claims the
/// default StorageClass, as the API server's admission does. An object with a UID has been through that.
void add_defaults(std::vector<InputObject>& objects, std::span<const Manifest> manifests);

/// Returns the kind ResourceClaim, or null if no plugin observes it.
const ReadKind* claim_kind(const ObjectReader& reader);
/// Gives each unbound pod the ResourceClaims that it lacks, and names them in its status. No scheduler reads
/// the templates, so they come from the manifests.
void add_template_claims(std::vector<InputObject>& objects, std::span<const Manifest> manifests,
                         const ObjectReader& reader);
/// Takes a pod that has gone off its ResourceClaims. A claim loses its allocation with its last reservation.
void release_claims(Engine& engine, const Meta& pod);

}  // namespace scoria::host
