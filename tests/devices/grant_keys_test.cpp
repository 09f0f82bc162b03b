// The chart's admission policy protects only the keys that it knows.
#include <fnmatch.h>

#include <fstream>

#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

bool chart_protects(const std::string& key) {
  for (const char* file : {"conf/chart/grant-keys.txt", "conf/chart/frozen-keys.txt"}) {
    std::ifstream keys(file);
    for (std::string pattern; std::getline(keys, pattern);) {
      if (fnmatch(pattern.c_str(), key.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

class GrantKeys : public testing::TestWithParam<std::string> {};

TEST_P(GrantKeys, AreAllInTheChartsList) {
  const Sample& chip = sample(GetParam());
  Pairs written;
  for (const Pairs& limits : chip.requests) {
    for (const Pairs& annotations : chip.annotations) {
      const Outcome outcome = Rig(chip.node(numbered("card-", 8))).place(limits, annotations);
      written = written + outcome.written + outcome.labels;
    }
  }
  ASSERT_FALSE(written.empty());
  for (const auto& [key, value] : written) EXPECT_TRUE(chart_protects(key)) << key;
}

INSTANTIATE_TEST_SUITE_P(Backends, GrantKeys, testing::ValuesIn(sample_names()), parameter_name);

}  // namespace
}  // namespace scoria::device_test
