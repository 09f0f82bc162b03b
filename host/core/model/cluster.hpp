// Every record that the scheduler has. Only the engine changes it, once the plugins are loaded.
#pragma once

#include "core/model/kept_room.hpp"
#include "core/model/node_table.hpp"
#include "core/model/queue_tree.hpp"
#include "core/model/settings.hpp"

namespace scoria::host {

class Cluster {
 public:
  explicit Cluster(const Settings& settings);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// Numbers a name, and gives it its columns at once.
  Resource resource(std::string_view name);

  /// The caller has checked that no other chip has its resources.
  ChipIndex add_chip(Chip chip);

  /// A sum as people see it, who know a chip by its count resource alone.
  Resources shown(Amounts sum) const;
  /// Returns a share as reports show it, with its cards as a count, rounded up.
  Resources shown_share(Amounts share) const;

  Millis now() const { return view.now; }

  /// Gives all that plugins made back to them, which must happen before they are unloaded.
  void release_plugin_data();

  scoria_cluster view{};
  ResourceTable resources;
  ReasonTable reasons;
  std::vector<Chip> chips;
  std::vector<scoria_card_resource> card_resources;  ///< Each chip has one.
  NodeTable nodes{view};
  QueueTree queues;
  NameMap<Namespace> namespaces;  ///< Those that have jobs.
  NameMap<Job> jobs;              ///< The key is Job::key.
  KeptByJob kept_rooms;
  NameMap<Pod> pods;        ///< The key is the pod's UID.
  NameMap<int> pods_owned;  ///< How many pods each pod owns, by its UID.
  Tally total;
  NameMap<Document> observed;  ///< The objects that plugins asked for, by ObservedObject::key_of.
};

}  // namespace scoria::host
