#include "server/bind/prebinder.hpp"

#include "server/bind/fit_recheck.hpp"

namespace scoria::host {
namespace {

// Any change leads to a sweep over all waiting pods. A rest after each keeps that to a small share of the
// time.
constexpr int rest_per_sweep = 20;
// Most steps are over sooner, and not worth an event.
constexpr std::chrono::seconds announce_after(1);
constexpr std::chrono::seconds longest_undo(30);

bool has_landed(const Pod* pod, const Bind& bind) {
  return pod != nullptr && pod->state() != PodState::Binding &&
         (pod->object.node_name.empty() ? takes_room(pod->state()) : pod->object.node_name == bind.node);
}

}  // namespace

Prebinder::Prebinder(const WriteContext& context, const Hooks& hooks, EventWriter& events,
                     BindWaitWriter& waits, std::function<void(Bind)> pass_on, BindFailure undone)
    : context_(context),
      hooks_(hooks),
      events_(events),
      waits_(waits),
      pass_on_(std::move(pass_on)),
      undone_(std::move(undone)),
      puts_(context, [this](Moment time) { look_at(time); }),
      timer_(context.env) {}

Prebinder::~Prebinder() {
  for (const SharedBatch& batch : batches_) {
    for (Member& member : batch->members) end_steps(hooks_, member.bind);
  }
}

void Prebinder::take(std::vector<Bind> binds) {
  const auto job_of = [this](const Bind& bind) { return context_.find_pod(bind.pod.uid)->job; };
  if (first_batches_.empty() && pass_on_if_ready(binds)) return;
  // Held room can come free for several jobs at once.
  for (auto first = binds.begin(); first != binds.end();) {
    const Job* job = job_of(*first);
    const auto last =
        std::stable_partition(first, binds.end(), [&](const Bind& bind) { return job_of(bind) == job; });
    take_job(*job, {std::make_move_iterator(first), std::make_move_iterator(last)});
    first = last;
  }
}

bool Prebinder::pass_on_if_ready(std::vector<Bind>& binds) {
  if (!std::ranges::all_of(binds, [](const Bind& bind) { return bind.preparers.empty(); })) return false;
  for (Bind& bind : binds) pass_on_(std::move(bind));
  return true;
}

void Prebinder::take_job(const Job& job, std::vector<Bind> binds) {
  const SharedBatch* first_batch = find_in(first_batches_, job.key);
  if (first_batch == nullptr && pass_on_if_ready(binds)) return;
  const SharedBatch& batch =
      batches_.emplace_back(std::make_shared<Batch>(Batch{.job = job.key, .start = context_.env.now()}));
  const Duration timeout(context_.settings.prebind_timeout);
  batch->deadline = timeout > Duration::zero() ? batch->start + timeout : Moment::max();
  if (first_batch != nullptr) {
    batch->first_batch = *first_batch;
  } else if (job.min_member > 1 && job.view.started - std::ssize(binds) < job.min_member) {
    first_batches_.emplace(job.key, batch);
  }
  for (Bind& bind : binds) batch->members.push_back({.bind = std::move(bind)});
  look_at(context_.env.now());
}

void Prebinder::abandon(const std::string& cause) {
  for (const SharedBatch& batch : batches_) {
    if (batch->phase == Batch::Preparing) fail(*batch, cause);
    batch->deadline = context_.env.now();
  }
  object_changed();
}

bool Prebinder::busy() const {
  return std::ranges::any_of(batches_,
                             [](const SharedBatch& each) { return each->phase != Batch::PassedOn; });
}

bool Prebinder::holds(const ObjectName& pod) const {
  return std::ranges::any_of(batches_, [&pod](const SharedBatch& batch) {
    return batch->phase != Batch::PassedOn &&
           std::ranges::any_of(batch->members,
                               [&pod](const Member& member) { return member.bind.pod == pod; });
  });
}

void Prebinder::look_at(Moment time) {
  time = std::max(time, rests_until_);
  if (time >= next_sweep_) return;
  next_sweep_ = time;
  timer_.set(time, [this] { sweep(); });
}

void Prebinder::sweep() {
  const Moment start = context_.env.now();
  next_sweep_ = Moment::max();
  for (SharedBatch& batch : std::exchange(batches_, {})) {
    if (!advance(*batch)) batches_.push_back(std::move(batch));
  }
  puts_.forget_finished();
  const Moment end = context_.env.now();
  rests_until_ = end + rest_per_sweep * (end - start);
  look_at(std::exchange(next_sweep_, Moment::max()));
}

bool Prebinder::advance(Batch& batch) {
  if (batch.phase == Batch::Preparing && prepare(batch)) return true;
  if (batch.phase == Batch::PassedOn) {
    Bind& bind = batch.members.front().bind;
    if (context_.awaits(bind)) return false;
    if (has_landed(context_.find_pod(bind.pod.uid), bind)) {
      end_steps(hooks_, bind);
      return true;
    }
    fail(batch, "the pod is gone");
  }
  const bool finished = batch.phase == Batch::Undoing && undo(batch);
  if (!finished && batch.deadline > context_.env.now()) look_at(batch.deadline);
  return finished;
}

bool Prebinder::prepare(Batch& batch) {
  const auto fail_for = [&](const Member& member, const std::string& cause) {
    fail(batch, batch.members.size() == 1
                    ? cause
                    : concat("its gang's pod ", api::full_name(member.bind.pod), " was not ready: ", cause));
    return false;
  };
  if (batch.first_batch && batch.first_batch->phase == Batch::Undoing) {
    fail(batch, batch.first_batch->failure);
    return false;
  }
  const Member* slowest = nullptr;
  for (Member& member : batch.members) {
    if (const Status status = prepare(member); !status.ok()) return fail_for(member, status.message);
    if (slowest == nullptr && !member.awaited.empty()) slowest = &member;
  }
  if (slowest != nullptr && context_.env.now() >= batch.deadline)
    return fail_for(*slowest, concat("prebind_timeout passed while waiting for ", slowest->awaited));
  if (slowest != nullptr) announce(batch, *slowest);
  if (slowest != nullptr || (batch.first_batch && batch.first_batch->phase == Batch::Preparing)) return false;

  // Other schedulers have had time to take the room, and no Binding can be undone.
  for (const Member& member : batch.members) {
    const Status fit = recheck_fit(context_.cluster, *context_.find_pod(member.bind.pod.uid));
    if (!fit.ok()) return fail_for(member, fit.message);
  }
  pass_on(batch);
  return true;
}

Status Prebinder::prepare(Member& member) {
  if (Status status = check_pod(member.bind); !status.ok()) return status;
  if (!writes_are_over(member)) return {};
  std::string last_problem;
  for (const PrebindWriter::SharedPut& put : std::exchange(member.puts, {})) {
    if (put->refused) return Status::no(put->problem);
    if (put->state == PrebindWriter::Put::Accepted) member.backoff.reset();
    if (last_problem.empty()) last_problem = put->problem;
  }
  BindStep step = next_steps(hooks_, member.bind);
  if (!step.status.ok())
    return Status::no(step.status.message.empty() ? "a plugin refused" : step.status.message);
  write(member, step);
  if (step.writes.empty()) {
    member.awaited = std::move(step.awaited);
  } else {
    member.awaited = last_problem.empty() ? concat("an update of ", title_of(step.writes.front()))
                                          : concat("another try (", last_problem, ")");
  }
  return {};
}

Status Prebinder::check_pod(const Bind& bind) const {
  const Pod* pod = context_.find_pod(bind.pod.uid);
  if (pod == nullptr) return Status::no("the pod is gone");
  if (pod->object.deletion_time) return Status::no("the pod is being deleted");
  if (!context_.awaits(bind)) return Status::no("the pod no longer waits for this node");
  if (!pod->allocation.node->present) return Status::no("the node is gone");
  return {};
}

bool Prebinder::writes_are_over(const Member& member) {
  return std::ranges::all_of(member.puts, [this](const PrebindWriter::SharedPut& put) {
    if (puts_.is_over(*put)) return true;
    if (put->state == PrebindWriter::Put::Failed) look_at(put->retry_at);
    return false;
  });
}

void Prebinder::write(Member& member, const BindStep& step) {
  if (step.writes.empty()) return;
  kube::Backoff backoff = member.backoff;
  const Duration pause = backoff.next();
  for (const ObjectWrite& each : step.writes) {
    if (PrebindWriter::SharedPut put = puts_.start(each, pause)) member.puts.push_back(std::move(put));
  }
  if (!member.puts.empty()) member.backoff = backoff;
}

void Prebinder::announce(Batch& batch, const Member& slowest) {
  if (context_.env.now() < batch.start + announce_after) return look_at(batch.start + announce_after);
  for (Member& member : batch.members) {
    const bool ready = member.awaited.empty();
    const std::string_view awaited = ready ? std::string_view("the rest of its gang") : member.awaited;
    const std::string message = concat("placed on ", member.bind.node, ", and waiting for ", awaited);
    waits_.prepares(member.bind, message);
    if (awaited == member.announced) continue;
    member.announced = awaited;
    events_.record(EventWriter::Type::Normal, member.bind.pod, "WaitingToBind",
                   concat(message, ready ? concat(", such as ", api::full_name(slowest.bind.pod)) : ""));
  }
}

// Once passed on, each member succeeds or fails by itself.
void Prebinder::pass_on(Batch& batch) {
  batch.phase = Batch::PassedOn;
  forget_first_batch(batch);
  for (Member& member : std::exchange(batch.members, {})) {
    waits_.forget(member.bind);
    Bind bind = member.bind;
    if (!bind.preparers.empty()) {
      batches_.push_back(
          std::make_shared<Batch>(Batch{.members = {std::move(member)}, .phase = Batch::PassedOn}));
    }
    pass_on_(std::move(bind));
  }
}

void Prebinder::roll_back(const Bind& bind, const std::string& cause) {
  for (const SharedBatch& batch : batches_) {
    if (batch->phase == Batch::PassedOn && batch->members.front().bind.pod == bind.pod) fail(*batch, cause);
  }
  object_changed();
}

void Prebinder::fail(Batch& batch, std::string cause) {
  batch.phase = Batch::Undoing;
  batch.failure = std::move(cause);
  batch.deadline = context_.env.now() + longest_undo;
  for (Member& member : batch.members) {
    std::erase_if(member.puts, [](const PrebindWriter::SharedPut& put) { return put->refused; });
    for (const PrebindWriter::SharedPut& put : member.puts) put->unwanted = true;
    member.backoff.reset();
    waits_.forget(member.bind);
  }
}

bool Prebinder::undo(Batch& batch) {
  bool finished = true;
  for (Member& member : batch.members) {
    if (!writes_are_over(member)) {
      finished = false;
      continue;
    }
    const bool refused = std::ranges::any_of(
        member.puts, [](const PrebindWriter::SharedPut& put) { return put->refused && !put->unwanted; });
    const bool landed = has_landed(context_.find_pod(member.bind.pod.uid), member.bind);
    if (refused || landed || context_.env.now() >= batch.deadline) continue;
    member.puts.clear();
    const BindStep step = undo_steps(hooks_, member.bind);
    write(member, step);
    finished &= step.writes.empty() && step.awaited.empty();
  }
  if (!finished) return false;

  forget_first_batch(batch);
  for (Member& member : batch.members) {
    undone_(member.bind, batch.failure);
    end_steps(hooks_, member.bind);
  }
  return true;
}

void Prebinder::forget_first_batch(const Batch& batch) {
  const SharedBatch* first_batch = find_in(first_batches_, batch.job);
  if (first_batch != nullptr && first_batch->get() == &batch) erase_from(first_batches_, batch.job);
}

}  // namespace scoria::host
