// Runs plugins' pre-bind steps, and undoes them when a bind fails.
#pragma once

#include "server/api/api.hpp"
#include "server/bind/binder.hpp"
#include "server/bind/prebind_writer.hpp"
#include "server/status/bind_wait_writer.hpp"

namespace scoria::host {

/// Carries out what plugins need before a Binding, and holds a gang back until all its members are ready.
/// A pod keeps its room until its steps are undone, so the engine never begins it twice at once.
class Prebinder {
 public:
  /// Each bind goes to `pass_on` once it is ready, and to `undone` once it has failed and its steps are
  /// undone.
  Prebinder(const WriteContext& context, const Hooks& hooks, EventWriter& events, BindWaitWriter& waits,
            std::function<void(Bind)> pass_on, BindFailure undone);
  Prebinder(const Prebinder&) = delete;
  Prebinder& operator=(const Prebinder&) = delete;
  ~Prebinder();

  /// The binds of one decision, straight after it was made.
  void take(std::vector<Bind> binds);

  /// Undoes the steps of a bind that failed after it was passed on.
  void roll_back(const Bind& bind, const std::string& cause);

  /// Call it for whatever a watch shows.
  void object_changed() {
    if (!batches_.empty()) look_at(context_.env.now());
  }

  /// Fails the binds that still wait, as soon as the watch has shown their writes. Those are not undone:
  /// whoever places the pods next goes on from them.
  void abandon(const std::string& cause);

  /// Whether any bind has been neither passed on nor failed.
  bool busy() const;
  /// Whether this pod's bind has been neither passed on nor failed.
  bool holds(const ObjectName& pod) const;

 private:
  struct Member {
    Bind bind;
    std::vector<PrebindWriter::SharedPut> puts;
    kube::Backoff backoff = api::urgent_backoff;
    std::string awaited;  ///< A member that is ready awaits nothing.
    std::string announced;
  };

  /// Binds that start together.
  struct Batch {
    enum Phase : uint8_t { Preparing, PassedOn, Undoing };

    std::vector<Member> members;
    std::string job;
    std::shared_ptr<const Batch> first_batch;  ///< The earlier batch without which its gang is not whole.
    Moment start;
    Moment deadline;  ///< The batch's phase times out then.
    Phase phase = Preparing;
    std::string failure;
  };
  using SharedBatch = std::shared_ptr<Batch>;

  bool pass_on_if_ready(std::vector<Bind>& binds);
  void take_job(const Job& job, std::vector<Bind> binds);
  void look_at(Moment time);
  void sweep();

  /// advance(), prepare() and undo() return whether the batch is finished.
  bool advance(Batch& batch);
  bool prepare(Batch& batch);
  bool undo(Batch& batch);

  /// Fails if the member will never be ready.
  Status prepare(Member& member);
  Status check_pod(const Bind& bind) const;
  bool writes_are_over(const Member& member);
  void write(Member& member, const BindStep& step);
  void announce(Batch& batch, const Member& slowest);
  void pass_on(Batch& batch);
  void fail(Batch& batch, std::string cause);
  void forget_first_batch(const Batch& batch);

  const WriteContext& context_;
  const Hooks& hooks_;
  EventWriter& events_;
  BindWaitWriter& waits_;
  std::function<void(Bind)> pass_on_;
  BindFailure undone_;

  PrebindWriter puts_;
  std::vector<SharedBatch> batches_;
  NameMap<SharedBatch> first_batches_;  ///< The key is the job's.
  Timer timer_;
  Moment next_sweep_ = Moment::max();
  Moment rests_until_;
};

}  // namespace scoria::host
