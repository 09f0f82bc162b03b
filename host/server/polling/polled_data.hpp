// Asks a URL that a plugin has named, and makes a PolledData object of the answer.
#pragma once

#include <span>
#include <stop_token>

#include "k8s/objects/manifests.hpp"
#include "scoria/abi/observe.h"

namespace scoria::host {

inline constexpr scoria_api_kind polled_kind = SCORIA_POLLED_KIND;

/// No API server has this kind, so it is never listed or watched.
inline bool is_polled(const ApiKind& kind) {
  return kind.covers(text(polled_kind.api_version), text(polled_kind.kind));
}

/// Blocks until the answer, the time-out or the stop. A failure becomes the object's `error`, which never has
/// the token or the URL's path and query.
Document poll_source(const PolledUrl& source, const std::stop_token& stop = {});

/// Polls all at once, and warns of those that fail.
std::vector<Manifest> poll_sources(std::span<const PolledUrl> sources);

/// Returns the names of the sources for which these objects have no data.
std::vector<std::string_view> unpolled_sources(std::span<const PolledUrl> sources,
                                               std::span<const Manifest> manifests);

}  // namespace scoria::host
