// Quantities as text.
#include <gtest/gtest.h>

#include "core/model/quantity_text.hpp"

namespace scoria::host {
namespace {

constexpr int64_t largest = Quantity::unlimited().units();

TEST(Quantity, ReadsEveryKubernetesSpelling) {
  const std::vector<std::tuple<Unit, std::string_view, int64_t>> cases = {
      {Unit::Millicores, "1", 1000},
      {Unit::Millicores, ".5", 500},
      {Unit::Millicores, "1.", 1000},
      {Unit::Millicores, "+250m", 250},
      {Unit::Millicores, "-1.5", -1500},
      {Unit::Millicores, "1n", 1},
      {Unit::Millicores, "1500u", 2},
      {Unit::Millicores, "0.0001", 1},
      {Unit::Bytes, "1.5Gi", 1'610'612'736},
      {Unit::Bytes, "1536Mi", 1'610'612'736},
      {Unit::Bytes, "1Ei", int64_t{1} << 60},
      {Unit::Bytes, "1E", 1'000'000'000'000'000'000},
      {Unit::Bytes, "1E3", 1000},
      {Unit::Bytes, "12e-1", 2},
      {Unit::Bytes, "100m", 1},
      {Unit::Count, "3k", 3000},
      {Unit::Count, "007", 7},
      {Unit::Count, "0e999", 0},
      {Unit::Count, "1e-999", 1},
      {Unit::Bytes, "9223372036854775807", largest},
      {Unit::Bytes, "8Ei", largest},
      {Unit::Bytes, "1e999", largest},
      {Unit::Bytes, "1.00000000000000000000000001", 2},
  };
  for (const auto& [unit, spelling, units] : cases) {
    EXPECT_EQ(parse_quantity(unit, spelling).value_or(Quantity(-7)).units(), units) << spelling;
  }
}

TEST(Quantity, RefusesOtherSpellings) {
  for (const char* spelling :
       {"", "1K", "1GB", "1ki", "1 Gi", "1,5", "1.2.3", "1e", "1e1.5", "--1", "0x10", "one"}) {
    EXPECT_FALSE(parse_quantity(Unit::Bytes, spelling)) << spelling;
  }
}

TEST(Quantity, IsWrittenExactlyAndReadably) {
  const std::vector<std::tuple<Unit, int64_t, std::string_view>> cases = {
      {Unit::Millicores, 4000, "4"},
      {Unit::Millicores, 1500, "1500m"},
      {Unit::Bytes, 0, "0"},
      {Unit::Bytes, 1025, "1025"},
      {Unit::Bytes, 3'000'000'000, "3G"},
      {Unit::Bytes, 1'610'612'736, "1536Mi"},
      {Unit::Count, 8000, "8000"},
  };
  for (const auto& [unit, units, spelling] : cases) {
    EXPECT_EQ(format_quantity(unit, Quantity(units)), spelling);
    EXPECT_EQ(parse_quantity(unit, spelling), Quantity(units));
  }
}

}  // namespace
}  // namespace scoria::host
