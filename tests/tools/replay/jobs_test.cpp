#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/json/writer.hpp"
#include "tools/replay/comparison.hpp"
#include "tools/replay/job_controller.hpp"
#include "tools/replay/job_figures.hpp"

namespace scoria::host {
namespace {

const TraceNode eight_gpus{.cpu_milli = 8000, .memory_mib = 64, .gpus = 8, .name = "n"};

TEST(TraceJobs, BecomeTheObjectsOfARealCluster) {
  const JobTrace trace{.nodes = {eight_gpus},
                       .jobs = {{.name = "j", .gpus_per_pod = 2, .time_limit = 600, .movable = true}}};
  ReplayCluster cluster(load_config(std::nullopt), trace.nodes, ReplayCluster::Cards::Whole);
  JobController controller(cluster, trace);
  const auto only_pod = [&]() -> const Pod& { return cluster.records().pods.begin()->second; };
  controller.submit(0);
  const Millis submitted = cluster.records().now();
  cluster.set_time(7000);
  cluster.settle([&](const Decision& decision) {
    for (const Bind& bind : decision.binds) controller.start_pod(bind);
  });

  const PodObject first = only_pod().object;
  const Value root = first.meta.document.root();
  EXPECT_EQ(only_pod().state(), PodState::Bound);
  EXPECT_EQ(first.meta.created, submitted);
  EXPECT_EQ(first.grace_period, 30'000);
  EXPECT_TRUE(first.owner_sizes_gang);
  EXPECT_EQ(parse_time(root["status"]["startTime"].text()), submitted + 7000);
  EXPECT_EQ(to_json(root["spec"]["activeDeadlineSeconds"]), "600");
  EXPECT_EQ(root["metadata"]["annotations"]["scoria/movable"].text(), "true");

  controller.replace_pods(0);
  ASSERT_EQ(cluster.records().pods.size(), 1);
  EXPECT_NE(only_pod().object.meta.uid, first.meta.uid);
  EXPECT_EQ(only_pod().object.owner_uid, first.owner_uid);
  EXPECT_EQ(only_pod().object.group_name, first.group_name);
  ASSERT_TRUE(only_pod().job->group);
  EXPECT_EQ(only_pod().job->created, submitted);
}

/// An urgent job takes the node from 130 s to 180 s, and the protocol counts that preemption as a move.
std::pair<std::string, Measurements> play_with_a_move(int64_t time_limit, Millis move_cost) {
  const JobTrace trace{
      .nodes = {eight_gpus},
      .jobs = {{.name = "long", .duration = 1000, .gpus_per_pod = 8, .time_limit = time_limit},
               {.name = "urgent", .submitted = 100, .duration = 50, .gpus_per_pod = 8, .priority = 9}}};
  const JobProtocol protocol{.move_cost = move_cost, .move_action = "Preempt"};
  const JobLog log = play_jobs(trace, load_config(std::nullopt), protocol, [](double) {});
  return {events_csv(trace, log), measure_jobs(trace, protocol, log)};
}

TEST(TraceJobs, KeepTheirProgressInAMove) {
  const auto [events, result] = play_with_a_move(0, 210'000);
  EXPECT_EQ(events,
            "time,job,event,nodes\n0,long,start,n\n130,long,move,\n130,urgent,start,n\n180,urgent,finish,\n"
            "180,long,start,n\n1260,long,finish,\n");
  EXPECT_EQ(result.figure("moves"), 1);
  EXPECT_EQ(result.figure("evictions"), 0);
  EXPECT_DOUBLE_EQ(result.figure("redone"), 100.0 * 210 / 1050);
  EXPECT_DOUBLE_EQ(result.figure("meanWaitHours"), 15.0 / 3600);
  EXPECT_DOUBLE_EQ(result.figure("longestMoveHours"), 50.0 / 3600);
}

TEST(TraceJobs, EndAtTheirLimitsAfterAMoveToo) {
  const auto [events, result] = play_with_a_move(1000, 210'000);
  EXPECT_THAT(events, testing::EndsWith("180,long,start,n\n1180,long,finish,\n"));
  EXPECT_EQ(result.figure("timedOut"), 1);
}

TEST(TraceJobs, StartWhenTheEngineAsksToBeWoken) {
  // This plugin refuses every node for a minute, in which nothing comes or goes.
  const Config config =
      parse_config("[[device]]\nname = 'nvidia'\n[[plugin]]\nname = 'embargo'\npath = '" TEST_PLUGINS
                   "/engine/embargo.so'\nargs = { hook = 'filter' }",
                   "c.toml");
  const JobTrace trace{.nodes = {eight_gpus}, .jobs = {{.name = "j", .duration = 5, .gpus_per_pod = 1}}};
  EXPECT_EQ(events_csv(trace, play_jobs(trace, config, {}, [](double) {})),
            "time,job,event,nodes\n60,j,start,n\n65,j,finish,\n");
}

TEST(TraceJobs, ReportIdleTimeByCause) {
  const JobTrace trace{.nodes = {eight_gpus}, .jobs = {{.name = "j"}}};
  const Measurements result = measure_jobs(trace, {}, {.idle = IdleTime({1, 2, 3, 4, 5})});
  EXPECT_EQ(result.figure("idleNoDemandHours"), 1);
  EXPECT_EQ(result.figure("idleReservedHours"), 3);
  EXPECT_EQ(result.figure("idleUnavailableHours"), 5);
}

TEST(TraceFiles, ARowOfTotalsIsNoRecord) {
  const std::string nodes = "name,cpu_milli,memory_mib,gpu\na,1,1,4\nb,1,1,4\n";
  for (const std::string_view totals :
       {"Total,2,2,8\n", "TOTAL:,,,8\n,,,\n", "Grand Total,2,2,8", ",2,2,8\n"})
    EXPECT_EQ(parse_trace_nodes("n", concat(nodes, totals)).size(), 2) << totals;
  for (const std::string_view node : {"total-1,2,2,8\n", ",1,1,4\n", ",2,2,8\nc,1,1,4\nSum,,,\n"})
    EXPECT_GT(parse_trace_nodes("n", concat(nodes, node)).size(), 2) << node;

  const std::string jobs =
      "name,submit_time,duration,pods,gpus_per_pod\nsum,0,1,1,1\nb,0,1,1,1\nTotal,0,2,2,2\n";
  EXPECT_EQ(parse_trace_jobs("j", jobs, {}).size(), 2);
  EXPECT_EQ(parse_trace_queues("q", "name,weight\na,1\nTotal,1\n").size(), 1);
}

/// Each candidate has a list of runs, and each run gives the jobs that are stuck and the mean wait.
std::string verdict_on(const std::vector<std::vector<std::pair<double, double>>>& candidates) {
  Comparison comparison;
  for (const auto& runs : candidates) {
    Candidate candidate{.name = concat("c", comparison.candidates.size())};
    for (const auto& [stuck, wait] : runs) {
      candidate.runs.push_back(
          {.figures = {{"stuck", "Stuck", stuck, Better::Lower, 0}, {"wait", "Wait", wait, Better::Lower}},
           .deciding = {"stuck", "wait"}});
    }
    comparison.candidates.push_back(std::move(candidate));
  }
  return comparison.verdict();
}

TEST(Verdict, GoesByTheFirstFigureThatClearlyDiffers) {
  constexpr std::string_view level = "No configuration is clearly the best.";
  EXPECT_EQ(verdict_on({{{0, 4}}, {{0, 1}}}),
            R"(c1 is better: "Wait" is 1.00 against 4.00 with c0, lower by 3.00 (75%).)");
  EXPECT_THAT(verdict_on({{{0, 4}}, {{2, 1}}}),
              testing::StartsWith(R"(c0 is better: "Stuck" is 0 against 2)"));
  EXPECT_THAT(verdict_on({{{0, 4}}, {{2, 1}}, {{0, 3}}}),
              testing::StartsWith(R"(c2 is the best: "Wait" is 3.00 against 4.00)"));
  EXPECT_EQ(verdict_on({{{0, 1.004}}, {{0, 1.006}}}), level);
  EXPECT_EQ(verdict_on({{{0, 1}, {0, 5}}, {{0, 4}, {0, 4}}}), level);
  EXPECT_EQ(verdict_on({{{0, no_value}}, {{0, 1}}}), level);
  EXPECT_EQ(verdict_on({{{0, 1}}}), "");
}

}  // namespace
}  // namespace scoria::host
