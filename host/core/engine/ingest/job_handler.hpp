// Makes jobs and queues out of PodGroups, owners, priority classes and Queue objects.
#pragma once

#include "core/engine/ingest/run_terms.hpp"
#include "core/engine/queue/scheduling_queue.hpp"

namespace scoria::host {

class JobHandler {
 public:
  JobHandler(EngineContext& context, SchedulingQueue& scheduling_queue, RunTerms& terms)
      : context_(context), scheduling_queue_(scheduling_queue), terms_(terms) {}

  void apply(GroupObject group);
  void apply(const GroupGone& gone);
  void apply(QueueObject queue);
  void apply(const QueueGone& gone);
  void apply(const OwnerObject& owner);
  void apply(const OwnerGone& gone);
  void apply(const PriorityClassObject& priority_class);
  void apply(const PriorityClassGone& gone);

  /// Without an object, the namespace is gone.
  void apply_namespace(const std::string& name, Value object);

  /// Takes over the objects that have no document in the cluster.
  void inherit(const JobHandler& old) {
    owner_sizes_ = old.owner_sizes_;
    priority_classes_ = old.priority_classes_;
    terms_.inherit(old.terms_);
  }
  RunTerms& terms() const { return terms_; }

  /// Puts a pod that is out of the ledger into its job, which is made if need be, and publishes it.
  /// `charged_queue` is for a pod that this engine did not bind, and ties the job to that queue.
  void join(Pod& pod, std::string_view charged_queue);
  void leave(Pod& pod);

  /// A pod that is never evicted has been bound, so the pods that its job needs count as pinned too.
  void pin_core(const Job& job);

  /// Destroys a job that has neither pods nor a PodGroup.
  void drop(Job& job);

  /// The class of this name, else the global default, else null.
  const PriorityClassObject* priority_class(std::string_view name) const;

  /// Whether the job's size may yet come from an owner that has not been seen.
  bool awaits_owner(const Job& job) const;
  /// Whether the job's queue may yet come from a namespace that has not been seen.
  bool awaits_namespace(const Job& job) const;

  /// Keeps the job in its queue for as long as it has pods on nodes. Call it once the queues are linked. True
  /// if the job has changed, and so is up for review again.
  bool review_queue(Job& job);
  /// Fails if the job's namespace may not use its queue.
  SchedulingStatus check_namespace(const Job& job) const;

  /// Call it when the Workload has changed in Cluster::observed.
  void apply_workload(std::string_view namespace_name, std::string_view name);

  /// Asks the plugins again about the subgroups and domains that they refused to give.
  void classify_again();

 private:
  struct OwnerSize {
    int32_t min_member;
    bool declared;

    bool operator==(const OwnerSize&) const = default;
  };

  Job& find_or_add(GroupApi api, std::string_view namespace_name, std::string_view name);
  std::string_view named_queue(const Job& job) const;
  void set_priority_and_size(Job& job) const;
  void define(Job& job, Queue* charged = nullptr);
  void pin_again(Job& job);
  void size_cards(const GroupObject& group);
  void classify(Pod& pod) const;
  void redefine_groups();
  void warn_of_unused_fields(const QueueObject& queue);

  EngineContext& context_;
  SchedulingQueue& scheduling_queue_;
  RunTerms& terms_;
  NameMap<std::string> namespace_queues_;  ///< Each known namespace has an entry, which may be empty.
  NameMap<OwnerSize> owner_sizes_;         ///< The key is the owner's UID.
  std::map<std::string, PriorityClassObject, std::less<>> priority_classes_;
  std::map<std::string, Millis> workload_jobs_;  ///< Each key of such a job has the time of its first pod.
  uint64_t job_arrivals_ = 0;
};

}  // namespace scoria::host
