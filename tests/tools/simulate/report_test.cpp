#include <gtest/gtest.h>

#include "base/json/reader.hpp"
#include "tools/simulate/outcome_text.hpp"

namespace scoria::host {
namespace {

Outcome sample() {
  return {
      .pods =
          {{"ml",
            "é",
            "q",
            Fate::Bound,
            "a",
            {{"c", "acme", "x0", 512, 25}, {"c", "acme", "x1", 512, 0}},
            parse_json(R"({"k": "\"v\""})").value()},
           {.namespace_name = "ml", .name = "b", .reason = "no room"},
           {.namespace_name = "ml", .name = "c\x1B[0m", .reason = "two\nlines"},
           {.namespace_name = "ml", .name = "d", .reason = "no room"},
           {.namespace_name = "ml", .name = "e", .fate = Fate::Evicted, .node = "a", .reason = "preempted"}},
      .groups = {{"ml", "g", "q", GroupPhase::Inqueue, 2, 0, "no room"}},
      .queues = {{"q", {{"cpu", "4"}}, {}, {{"cpu", "8"}, {"memory", "1Gi"}}}},
  };
}

std::string json_of(const Outcome& outcome) {
  std::string json;
  write_json(outcome, [&json](std::string_view piece) { json += piece; });
  return json;
}

TEST(Report, TheTableGivesEachReasonOnceAndEscapesControls) {
  EXPECT_EQ(render_table(sample()), R"(POD   QUEUE  STATE    NODE  CARD     MEMORY   CORES
ml/é  q      bound    a     acme x0  512 MiB  25
                            acme x1  512 MiB
ml/e         evicted  a

PENDING
  ml/b, ml/d
    no room
  ml/c\u001b[0m
    two\nlines

EVICTED
  ml/e
    preempted

POD GROUP  QUEUE  PHASE    PLACED  MINIMUM
ml/g       q      Inqueue  0       2

QUEUE  RESOURCE  ALLOCATED  DESERVED
q      cpu       4          8
       memory               1Gi

5 pods: 1 bound, 3 pending, 1 evicted
)");
  EXPECT_EQ(render_table({}), "0 pods\n");
}

TEST(Report, TheJsonHasEveryField) {
  const Document report = parse_json(json_of(sample())).value();
  EXPECT_EQ(to_json(report.root()["pods"].at(0)),
            R"({"namespace":"ml","name":"é","queue":"q","state":"bound","node":"a","devices":[)"
            R"({"container":"c","backend":"acme","id":"x0","memoryMiB":512,"cores":25},)"
            R"({"container":"c","backend":"acme","id":"x1","memoryMiB":512,"cores":0}],)"
            R"("annotations":{"k":"\"v\""},"reason":""})");
  EXPECT_EQ(report.root()["pods"].at(2)["name"].text(), "c\x1B[0m");
  EXPECT_EQ(to_json(report.root()["podGroups"]),
            R"([{"namespace":"ml","name":"g","queue":"q","phase":"Inqueue","reason":"no room"}])");
  EXPECT_EQ(to_json(report.root()["queues"]),
            R"([{"name":"q","allocated":{"cpu":"4"},"inqueue":{},"deserved":{"cpu":"8","memory":"1Gi"}}])");
  EXPECT_EQ(to_json(parse_json(json_of({})).value().root()), R"({"pods":[],"podGroups":[],"queues":[]})");
}

}  // namespace
}  // namespace scoria::host
