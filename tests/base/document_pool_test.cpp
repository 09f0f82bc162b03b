#include "base/json/document_pool.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/json/reader.hpp"

namespace scoria::host {
namespace {

/// From few words, so that parts repeat, and from many keys, so that the pool's room for them runs out.
void add_random_value(std::mt19937& random, int depth, DocumentBuilder& builder) {
  const auto below = [&random](uint32_t bound) { return random() % bound; };
  const auto kind = depth == 0 ? below(2) : below(6);
  if (kind < 2) {
    builder.scalar(kind == 0 ? SCORIA_STRING : SCORIA_NUMBER, std::string(1 + 40 * below(3), '7'));
    return;
  }
  const bool keyed = kind < 4;
  keyed ? builder.begin_object() : builder.begin_array();
  for (auto count = below(4); count > 0; --count) {
    if (keyed)
      builder.key(below(8) == 0 ? concat("a rather long key ", random()) : std::string(count - 1, 'k'));
    add_random_value(random, depth - 1, builder);
  }
  builder.end();
}

TEST(DocumentPool, CopiesEqualTheirOriginalsAndOutliveThePool) {
  std::mt19937 random(1);
  DocumentBuilder builder;
  std::vector<std::pair<std::string, Document>> kept;
  {
    DocumentPool pool;
    for (int i = 0; i < 5000; ++i) {
      add_random_value(random, 4, builder);
      const Document original = builder.finish();
      const Document copy = pool.copy(original.root());
      if (i % 3 == 0) kept.emplace_back(to_json(original.root()), copy);
    }
  }
  for (const auto& [json, copy] : kept) ASSERT_EQ(to_json(copy.root()), json);
}

TEST(DocumentPool, PodsOfOneTemplateShareTheirContainers) {
  DocumentPool pool;
  const auto pod = [&pool](std::string_view node, std::string_view image) {
    const std::string json =
        concat(R"({"spec": {"nodeName": ")", node, R"(", "containers": [{"image": ")", image,
               R"(", "name": "main", "resources": {"limits": {"cpu": 1, "memory": 2}}}]}})");
    return pool.copy(parse_json(json).value().root());
  };
  const auto container_of = [](const Document& each) { return each.root()["spec"]["containers"].at(0); };
  pod("a", "one");
  const Document second = pod("b", "one");
  EXPECT_EQ(container_of(pod("c", "one")).raw(), container_of(second).raw());
  EXPECT_EQ(container_of(pod("c", "two"))["image"].text(), "two");
}

}  // namespace
}  // namespace scoria::host
