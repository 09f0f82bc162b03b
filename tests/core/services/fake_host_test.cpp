// The fake host has a JSON parser and quantities of its own, which must agree with the real host's.
#include <gtest/gtest.h>

#include "base/json/reader.hpp"
#include "core/model/cluster.hpp"
#include "scoria/test/fake_cluster.hpp"

namespace scoria::host {
namespace {

TEST(FakeHost, ReadsJsonAsTheHostDoes) {
  for (const std::string_view json :
       {R"( {"a": [1, -2.5, true, false, null, {}, []], "": "x"} )", R"("\"\\\/\b\f\n\r\t")",
        R"("\u0041\u00e9\u20ac\ud83d\ude00")", "", "{", "[1,]", "[1 2]", R"({"a" 1})", R"({"a":1,})", "1 1",
        "-", R"("open)", R"("\x")", R"("\u12")", "\"\n\""}) {
    scoria::test::JsonStore store;
    if (const std::optional<Document> real = parse_json(json)) {
      EXPECT_EQ(to_json(store.parse(json)), to_json(real->root()));
    } else {
      EXPECT_THROW(store.parse(json), std::invalid_argument) << json;
    }
  }
}

TEST(FakeHost, ReadsQuantitiesAsTheHostDoes) {
  const Cluster real{Settings{}};
  for (const Resource resource : {SCORIA_CPU, SCORIA_MEMORY}) {
    for (const std::string_view spelling :
         {"0", "2", "0.1", "1.1", "500m", "1m", "1k", "3M", "1.5Gi", "64Ti", "", "x", "1K", "1Gb", "1.2.3"})
      EXPECT_EQ(scoria::test::FakeCluster::quantity(resource, spelling),
                real.resources.parse(resource, spelling))
          << spelling;
  }
}

}  // namespace
}  // namespace scoria::host
