#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/input_error.hpp"
#include "base/json/reader.hpp"
#include "tools/replay/comparison.hpp"
#include "tools/replay/replay_cluster.hpp"
#include "tools/replay/traces.hpp"

namespace scoria::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string pod_header = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n";

std::vector<TracePod> pods_in(std::string bytes, TraceTimes times = TraceTimes::Ignored) {
  return parse_trace_pods("p.csv", std::move(bytes), times);
}

std::string error_in(std::string bytes, TraceTimes times = TraceTimes::Ignored) {
  try {
    pods_in(std::move(bytes), times);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

std::string utf16(std::u16string_view words, bool low_first) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(words)) {
    for (const int shift : {low_first ? 0 : 8, low_first ? 8 : 0}) bytes += static_cast<char>(unit >> shift);
  }
  return bytes;
}

TEST(TraceFiles, ReadAlikeHoweverTheyWereSaved) {
  const std::vector<TracePod> expected{{"é", 1500, 64, 1, 250, {"T4", "A10"}}, {"b", 2000, 32, 0, 0}};
  constexpr std::u16string_view wide =
      u"name\tcpu_milli\tmemory_mib\tnum_gpu\tgpu_milli\tgpu_spec\r\né\t1500\t64\t1\t250\tT4|"
      u"A10\r\nb\t2000\t32\t0\t0\t\r\n";
  const std::string titled =
      "Pods, \"new\n\nGPU Spec;note;Name;gpu_milli;num_gpu;memory_mib;cpu_milli\n"
      "\"T4|A10\";\"a;\"\"b\"\"\nc\";é;250;1;64;1500\n;; \"b\" ;0;0;32;2000\n";
  for (const std::string& bytes : std::vector<std::string>{
           pod_header + "é,1.5E+03,64,1,250,T4|A10\nb,2e+03,32,0,0,",
           "\xEF\xBB\xBF" + pod_header + "é,1500.0,64,1,250, T4 | A10 ,\r\n\r\n,,,,,\rb,2000,32,0,0,\r",
           titled, utf16(wide, true), utf16(wide, false)}) {
    EXPECT_EQ(pods_in(bytes), expected) << bytes;
  }
  EXPECT_THAT(parse_trace_nodes("n.csv", "model,gpu,memory_mib,cpu_milli\nT4,2,64,8000\n"),
              ElementsAre(TraceNode{8000, 64, 2, "T4"}));
}

TEST(TraceFiles, ErrorsNameTheLineAndCause) {
  const std::string start = pod_header + "\"two\nlines\",1,1,1,1,\n";
  EXPECT_EQ(error_in(start + "a,1.500,1,1,1,"),
            "p.csv:4: cpu_milli must be a whole number from 0 to 1000000000 in plain digits, not \"1.500\"");
  EXPECT_THAT(error_in(start + "a,1,1,1,1001,"),
              HasSubstr("p.csv:4: gpu_milli must be a whole number from 0 to 1000 "));
  EXPECT_THAT(error_in(start + "a,1.25e1,1,1,1,"), HasSubstr("p.csv:4: cpu_milli must"));
  EXPECT_THAT(error_in(start + "a,1,-1,1,1,"), HasSubstr("p.csv:4: memory_mib must"));
  EXPECT_EQ(error_in(start + "a,1,500,1,1,1,T4"), "p.csv:4: the header has 6 fields, but this row has 7");
  EXPECT_EQ(error_in(start + "a,1,1"), "p.csv:4: the header has 6 fields, but this row has 3");
  EXPECT_EQ(error_in(start + "a,1,1,1,0,"), "p.csv:4: num_gpu and gpu_milli must both be 0, or neither");
  EXPECT_EQ(error_in(start + "\"a,1,1,1,1,\n"), "p.csv:4: a quote is never closed");
  EXPECT_EQ(error_in(start + "\"a\"b,1,1,1,1,\n"), "p.csv:4: \"b\" follows a closing quote");
  EXPECT_THAT(error_in(start + '\0'), HasSubstr("p.csv:4: there is a zero byte"));
  EXPECT_EQ(error_in(start, TraceTimes::Needed), "p.csv:1: there is no column creation_time");
  EXPECT_EQ(error_in("name," + pod_header), "p.csv:1: there are two columns name");
  EXPECT_EQ(error_in(pod_header), "p.csv:1: the file ends, and no pod asks for a GPU");
  EXPECT_THAT(error_in(""), HasSubstr("p.csv:1: there is no header with the column cpu_milli"));
}

TEST(TraceFiles, APodRunsFromWhenItWasScheduled) {
  const std::string header =
      "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time,scheduled_time\n";
  const auto pods = pods_in(header + "a,1,1,1,1,10,100,30\nb,1,1,1,1,10,100,\n", TraceTimes::Needed);
  EXPECT_EQ(pods[0].duration, 70);
  EXPECT_EQ(pods[1].duration, 90);
  EXPECT_EQ(error_in(header + "a,1,1,1,1,10,5,\n", TraceTimes::Needed),
            "p.csv:2: deletion_time is before creation_time");
}

TEST(Replay, ResizesTheListEitherWay) {
  Trace trace{made_up_nodes()};
  draw_pods(trace, serving_mix(), 300, 1);
  for (const int64_t percent : {50, 130}) {
    const auto pods = arrivals_of(trace, {.arrived = percent}, 7);
    int64_t demand = 0;
    for (const TracePod* pod : pods) demand += pod->demand();
    EXPECT_LE(demand, trace.capacity() * percent / 100);
    EXPECT_GT(demand, trace.capacity() * percent / 100 - milli_per_gpu);
    EXPECT_EQ(pods, arrivals_of(trace, {.arrived = percent}, 7));
    EXPECT_NE(pods, arrivals_of(trace, {.arrived = percent}, 8));
  }
  EXPECT_TRUE(std::ranges::is_sorted(arrivals_of(trace, {.arrived = 50, .keep_order = true}, 7)));
}

TEST(Replay, CountsThousandthsAndModelsExactly) {
  const std::vector<TraceNode> nodes{{8000, 64, 1, "A100"}, {8000, 64, 1, "A10"}};
  ReplayCluster cluster(load_config(std::nullopt), nodes);
  ReplayCluster::PodId id = 0;
  for (const int64_t milli : {333, 333, 335, 334, 1})
    cluster.submit(id++, pod_type(0, 0, 1, milli, {"A10", "T4"}));
  EXPECT_THAT(cluster.settle(), ElementsAre(0, 1, 3));
  cluster.remove(0);
  EXPECT_THAT(cluster.settle(), ElementsAre(4));
}

TEST(Replay, MeasuresAFillAsThePaperDoes) {
  // Of two GPUs: 30% is placed twice, 30% is refused, then 10% is placed.
  const Trace trace{{{8000, 64, 2}},
                    {pod_type(0, 0, 1, 600), pod_type(0, 0, 1, 600), pod_type(0, 0, 1, 600),
                     pod_type(9, 0, 0, 0), pod_type(0, 0, 1, 200)}};
  const Measurements result = play(trace, load_config(TEST_PLUGINS "/packing/bestfit.toml"),
                                   FillProtocol{100, true}, 1, [](double) {});
  EXPECT_EQ(result.figure("allocatedAt100"), 70);
  EXPECT_EQ(result.figure("refusedWithGpus"), 1);
  // The pod without a GPU adds no demand, so it can be drawn again.
  EXPECT_EQ(result.figure("refusedWithoutGpus"),
            std::ranges::count(arrivals_of(trace, {100, true}, 1), &trace.pods[3]));
  const std::vector<double>& curve = result.curves.front().values;
  EXPECT_THAT((std::vector{curve[28], curve[29], curve[45], curve[90]}), ElementsAre(0, 30, 30, 60));
}

TEST(Replay, MeasuresWaitsAndUseByTheTracesTimes) {
  const auto pod = [](int64_t gpus, int64_t milli, int64_t created, int64_t duration) {
    return TracePod{.gpus = gpus, .gpu_milli = milli, .created = created, .duration = duration};
  };
  // The GPU is full for 100 seconds, half full for 50, and idle for 50.
  const Trace trace{{{8000, 64, 1}}, {pod(1, 1000, 1000, 100), pod(1, 500, 1080, 50), pod(2, 1000, 1400, 5)}};
  const Measurements result = play(trace, load_config(std::nullopt), TimedProtocol{2}, 1, [](double) {});
  EXPECT_DOUBLE_EQ(result.figure("meanAllocated"), 62.5);
  EXPECT_EQ(result.figure("peakAllocated"), 100);
  EXPECT_EQ(result.figure("meanWait"), 30);
  EXPECT_EQ(result.figure("p99Wait"), 60);
  EXPECT_EQ(result.figure("neverPlaced"), 1);
}

TEST(Replay, RefusesAConfigurationThatWouldMiscount) {
  const auto problem = [](const std::string& toml) {
    return !ReplayCluster::check_config(parse_config(toml, "c.toml")).ok();
  };
  EXPECT_FALSE(problem("[[device]]\nname = 'nvidia'\nargs = { count_resource = 'acme.com/gpu' }"));
  EXPECT_TRUE(problem("[[device]]\nname = 'nvidia'\nargs = { memory_factor = 2 }"));
  EXPECT_TRUE(problem("[[device]]\nname = 'amd'"));
}

TEST(Replay, ReportsMeansWithNamesAsText) {
  const auto run = [](double value) {
    return Measurements{{{"x", "Ex", value}}, {{"c", "Cee", "At", 2, {0, value}}}};
  };
  const Comparison comparison{"fill", "Words.", {1, 2}, {{"<b>\"\x1b", {run(1), run(3)}}}};
  EXPECT_THAT(comparison_table(comparison), AllOf(HasSubstr("2.00 ± 1.41"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(comparison_html(comparison),
              AllOf(HasSubstr("&lt;b&gt;&quot;"), Not(HasSubstr("<b>")), HasSubstr("56.0,290.0 540.0,14.0")));
  const std::optional<Document> json = parse_json(comparison_json(comparison));
  ASSERT_TRUE(json);
  const Value config = json.value_or(Document()).root()["configs"].at(0);
  EXPECT_EQ(config["name"].text(), "<b>\"\x1b");
  EXPECT_EQ(config["figures"]["x"]["mean"].text(), "2");
  EXPECT_EQ(to_json(config["curves"]["c"]), R"({"step":2,"values":[0,2]})");
}

}  // namespace
}  // namespace scoria::host
