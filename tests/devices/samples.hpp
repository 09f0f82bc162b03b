// A node and some requests for every chip model, and the test vectors.
#pragma once

#include <functional>

#include "devices/rig.hpp"

namespace scoria::device_test {

struct CardSample {
  std::string id;  ///< Unless the vendor numbers its cards.
  bool healthy = true;
  std::string more;  ///< JSON members, each after a comma, that take the place of the usual ones.
};

using Cards = std::vector<CardSample>;

/// "<prefix>0", "<prefix>1", ...
Cards numbered(std::string_view prefix, int count);

struct Sample {
  std::string name;
  std::string word;
  std::string allocated_key;
  std::string to_allocate_key;
  bool reports_health = true;
  std::function<NodeSpec(const Cards&)> node;
  std::vector<Pairs> requests;  ///< The first is the least that runs.
  std::vector<Pairs> annotations = {{}};
};

const std::vector<Sample>& samples();
std::vector<std::string> sample_names();
const Sample& sample(std::string_view name);
inline NodeSpec node_of(std::string_view name, const Cards& cards) {
  return sample(name).node(cards);
}

/// The entries of device-vectors.json.
Value vectors();
std::vector<std::string> ids_of_kind(std::string_view kind);
Value vector_called(std::string_view id);
inline std::string vector_text(std::string_view id) {
  return std::string(vector_called(id)["text"].text());
}

inline std::string parameter_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

/// The ids that the vectors use.
constexpr const char* gpu_a = "GPU-5c0a1a00-0000-4000-8000-00000000000a";
constexpr const char* gpu_b = "GPU-5c0a1a00-0000-4000-8000-00000000000b";

}  // namespace scoria::device_test
