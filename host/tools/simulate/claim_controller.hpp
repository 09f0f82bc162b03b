// What Kubernetes' ResourceClaim controller would do: make claims from templates, and free those of pods that
// go.
#pragma once

#include "core/engine/engine.hpp"
#include "tools/simulate/input.hpp"

namespace scoria::host {

inline constexpr std::string_view claim_template_kind = "ResourceClaimTemplate";

/// The kind ResourceClaim. Null unless a plugin observes it.
const ReadKind* claim_kind(const ObjectReader& reader);

/// Gives each unbound pod the claims that it lacks, and names them in its status. No scheduler reads the
/// templates, so they come from the manifests.
void add_template_claims(std::vector<InputObject>& objects, std::span<const Manifest> manifests,
                         const ObjectReader& reader);

/// Takes a pod that has gone off its claims. A claim loses its allocation with its last reservation.
void release_claims(Engine& engine, const Meta& pod);

}  // namespace scoria::host
