// A made-up API server and its users, for property tests: nodes, queues and jobs come and go at random.
#pragma once

#include <map>
#include <random>

#include "core/engine/network.hpp"
#include "core/engine/random_claims.hpp"
#include "core/engine/random_storage.hpp"
#include "support/test_cluster.hpp"

namespace scoria::host {

class World {
 public:
  struct Options {
    /// Host ports, taints, budgets, namespace quotas, failed binds and everything else that can get in the
    /// way.
    bool obstacles = true;
    Network* network = nullptr;  ///< For HyperNodes, limits and subgroups.
    /// A tenant edits grants, queues, phases and minResources. The nodes stay as they are, and queues are
    /// guaranteed cards too.
    bool hostile = false;
    bool timed = false;  ///< Pods have limits and estimates and may be moved, and nodes have maintenance.
  };

  /// Every change goes to all the clusters.
  World(uint32_t seed, Options options, std::vector<TestCluster*> clusters);

  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }

  void change_something();

  /// Changes an annotation that nothing reads.
  void annotate_a_node();
  /// Binds a pod of another scheduler that asks for nothing.
  void add_idle_foreign_pod();

  /// Starts what the engine decided. Binds land and victims leave at some later change.
  void carry_out(const Decision& decision);

  /// Lets every bind land and every terminating pod go. Victims come back as pending pods.
  void finish_everything();
  void advance(Millis duration);

  /// What change_something() last put or erased.
  const std::string& last_change() const { return last_change_; }

  /// All that exists, as a restarted scheduler would list it.
  std::string listing() const;
  /// These new clusters take the place of the others, and list everything.
  void restart(std::vector<TestCluster*> clusters);
  /// Lands the binds that a plugin prepares, which a reload would give up. The others stay in flight.
  void land_prepared_binds();
  /// These new clusters take over from the others, with their decisions.
  void reload(std::vector<TestCluster*> clusters);

  /// A line for each pod that the books no longer show with the cards and the queue that it was bound with.
  std::vector<std::string> understated() const;

 private:
  struct MadePod {
    std::string limits;
    std::string annotations;
    std::string spec;
    int part = 0;
    std::string owner;
    std::string node;
    std::string grants;
    std::string phase = "Pending";
    bool terminating = false;
    bool comes_back = false;
    std::string queue;                     ///< These two are as it was bound, whatever it says since.
    std::map<std::string, int32_t> cards;  ///< MiB by card.
  };

  bool one_in(int count) { return below(count) == 0; }
  std::string pick(std::initializer_list<std::string_view> choices);
  template <typename Map>
  typename Map::iterator any_of(Map& map) {
    return map.empty() ? map.end() : std::next(map.begin(), below(static_cast<int>(map.size())));
  }

  void put(const std::string& key, const std::string& yaml);
  void erase(const std::string& key);
  void put_pod(const std::string& name);
  void remove_pod(const std::string& name);

  void put_node();
  void put_queue(std::string_view name, std::string_view parent);
  void put_policy();
  void add_job();
  void add_members(const std::string& name, const MadePod& pod, int replicas);
  void add_foreign_pod();
  void age_pod();
  void answer_bind();
  void cheat();
  std::string random_limits();
  void add_run_terms(MadePod& pod);

  std::mt19937 random_;
  Options options_;
  std::vector<TestCluster*> clusters_;
  std::string last_change_;
  RandomStorage storage_;
  std::map<std::string, std::string> objects_;
  std::map<std::string, MadePod> pods_;
  std::map<std::string, Bind> binds_;
  int serial_ = 0;
  RandomClaims claims_;
};

}  // namespace scoria::host
