// Times, JSON and messages as text.
#include "base/text.hpp"

#include <gmock/gmock.h>
#include <simdjson.h>

#include "base/json/reader.hpp"
#include "base/json/scanner.hpp"

namespace scoria::host {
namespace {

TEST(Text, IsCutBetweenCharacters) {
  EXPECT_EQ(abridged("a\u00e9b", 2), "a...");
  EXPECT_EQ(abridged("a\u00e9b", 3), "a\u00e9...");
  EXPECT_EQ(abridged("a\u00e9b", 4), "a\u00e9b");
}

TEST(Scanner, SplitsAtTheOutermostCommas) {
  EXPECT_THAT(split_json(R"( [1, "],\\", {"a": [2, 3]} ] )"),
              testing::ElementsAre("1", R"("],\\")", R"({"a": [2, 3]})"));
  EXPECT_THAT(split_json("[1, [2]"), testing::IsEmpty());
  EXPECT_EQ(json_member(R"({"a": {"b": 1}, "b": [2]})", "b"), "[2]");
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
