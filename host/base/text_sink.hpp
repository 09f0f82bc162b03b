// The output of writers that stream a long report.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace scoria::host {

/// Takes a long text piece by piece, so that it never has to be in memory whole.
using TextSink = std::function<void(std::string_view)>;

/// About how much a writer gathers before it hands a piece on.
inline constexpr size_t text_piece_bytes = size_t{1} << 16;

}  // namespace scoria::host
