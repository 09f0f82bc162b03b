// Quantities, times and JSON as text.
#include <gtest/gtest.h>
#include <simdjson.h>

#include "base/json/reader.hpp"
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

TEST(Time, ReadsFractionsAndOffsets) {
  EXPECT_EQ(parse_time("1970-01-01T00:00:01Z"), 1000);
  EXPECT_EQ(parse_time("2024-02-29T12:00:00Z"), 1'709'208'000'000);
  EXPECT_EQ(parse_time("2024-02-29T17:30:00.123456+05:30"), 1'709'208'000'123);
  EXPECT_EQ(parse_time("2024-02-29T04:00:00.5-08:00"), 1'709'208'000'500);
  for (const char* spelling :
       {"", "2024-02-29", "2023-02-29T12:00:00Z", "2024-02-29T24:00:00Z", "2024-02-29T12:00:00",
        "2024-02-29 12:00:00Z", "2024-02-29T12:00:00.Z", "2024-02-29T12:00:00+0530"}) {
    EXPECT_FALSE(parse_time(spelling)) << spelling;
  }
}

TEST(Time, IsWrittenInWholeSeconds) {
  EXPECT_EQ(format_time(1'709'208'000'999), "2024-02-29T12:00:00Z");
  EXPECT_EQ(format_time(-1), "1969-12-31T23:59:59Z");
}

TEST(Json, SurvivesARoundTrip) {
  const std::string json =
      R"({"a":[1,-2,18446744073709551615,0.1,1e+30,true,null,{},[]],"q\"\\":"\n\u0000é😀"})";
  EXPECT_EQ(to_json(parse_json(json)->root()), json);
  EXPECT_EQ(to_json(parse_json("[1e6, 2.0]")->root()), "[1000000,2]");
}

TEST(Json, DropsManagedFieldsOnlyFromMetadata) {
  const auto document = parse_json(R"({"metadata":{"managedFields":[1],"labels":{"managedFields":"x"}}})");
  EXPECT_EQ(to_json(document->root()), R"({"metadata":{"labels":{"managedFields":"x"}}})");
}

TEST(Json, RefusesWhatIsNotOneValue) {
  for (const char* json :
       {"",      " ",          "{",           "{} {}",     "[1,]",        "[,1]",  "[1 2]", "[}",
        "{1:2}", R"({"a" 1})", R"({"a":1,})", "01",        "1.",          "-",     "1e",    "+1",
        "nul",   R"("a)",      R"("\x")",     R"("\u12")", R"("\u+123")", "\"\n\""}) {
    EXPECT_FALSE(parse_json(json)) << json;
  }
}

TEST(Json, TakesWhatGoTakes) {
  const std::string numbers = "[100000000000000000000,-1E+999,0.5e-999]";
  EXPECT_EQ(to_json(parse_json(numbers).value().root()), numbers);
  const Document strings = parse_json(R"([ "\ud800", "\udc00\ud83d\ude00", "\ud800\u0041\n\u00e9\u20ac" , ")"
                                      "\xFF\"]")
                               .value();
  EXPECT_EQ(to_json(strings.root()), "[\"\uFFFD\",\"\uFFFD😀\",\"\uFFFDA\\né€\",\"\uFFFD\"]");

  const std::string deep = std::string(100'000, '[') + R"({"a":null})" + std::string(100'000, ']');
  const std::string rest = concat(R"("name":"a"},"data":)", deep, R"(,"after":[true,false,null,{}]})");
  const Document object = parse_json(concat(R"({"metadata":{"managedFields":)", deep, ",", rest)).value();
  EXPECT_EQ(to_json(object.root()), concat(R"({"metadata":{)", rest));
}

TEST(Json, WritesValidStringsFromAnyBytes) {
  EXPECT_EQ(json_string("a\xFF\xC3"), "\"a\uFFFD\uFFFD\"");
  for (int first = 0; first < 256; ++first) {
    for (const int second : {0x00, 0x22, 0x5C, 0x80, 0x90, 0xA0, 0xBF}) {
      const std::string bytes = {static_cast<char>(first), static_cast<char>(second), '\x80', '\x80'};
      EXPECT_TRUE(simdjson::validate_utf8(json_string(bytes)) && parse_json(json_string(bytes)))
          << first << " " << second;
    }
  }
}

TEST(Printable, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1B[2J\n\xC2\x9B \"é\""), "a\\u001b[2J\\n\\u009b \"é\"");
}

}  // namespace
}  // namespace scoria::host
