#include "server/leader_election.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <random>

#include "base/carry_over.hpp"
#include "base/json/reader.hpp"
#include "server/api/api.hpp"

namespace scoria::host {
namespace {

const kube::Resource leases{"coordination.k8s.io/v1", "leases"};

/// A restarted container has the same host name, and must not pass for its forerunner. A process that has
/// replaced itself after a plugin's crash knows that its forerunner writes no more, and so keeps its Lease.
std::string make_identity() {
  constexpr std::string_view records = "lease identity";
  if (const auto& earlier = carried_over(records); !earlier.empty()) return earlier.front()[0];
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::random_device random;
  std::string identity = fmt::format("{}_{:08x}{:08x}", host.data(), random(), random());
  carry_over(records, {identity});
  return identity;
}

/// The server wants exactly six decimals.
std::string micro_time(Millis now) {
  std::string time = format_time(now);
  return time.insert(time.size() - 1, fmt::format(".{:03}000", now % 1000));
}

}  // namespace

LeaderElection::LeaderElection(Env& env, Metrics& metrics, ElectionSettings settings)
    : env_(env),
      metrics_(metrics),
      settings_(std::move(settings)),
      title_(concat("the Lease ", settings_.lease_namespace, "/", settings_.lease_name)),
      identity_(make_identity()) {
  spdlog::info("competing for {} as {}", title_, identity_);
  attempt();
}

Duration LeaderElection::time_left() const {
  return leads_until_ - env_.uptime();
}

// After a lapse, our own last writes get as long to end as another leader would give them.
bool LeaderElection::just_lapsed() const {
  const Duration margin = settings_.lease_duration - settings_.renew_deadline;
  return terms_ > 0 && term() == 0 && env_.uptime() < leads_until_ + margin;
}

void LeaderElection::attempt() {
  conflicted_ = false;
  attempted_at_ = env_.uptime();
  return term() != 0 ? acquire_or_renew() : read();
}

void LeaderElection::read() {
  send({.path = kube::object_path(leases, settings_.lease_namespace, settings_.lease_name)},
       &LeaderElection::on_read);
}

void LeaderElection::on_read(const kube::Response& response) {
  Document lease = api::object_in(response);
  if (!lease.root() && !api::absent(response)) return fail(response);
  observe(std::move(lease));
  if (releasing_) {
    if (holder() != identity_) return;
    return write(JsonObject(spec())
                     .text("holderIdentity", "")
                     .number("leaseDurationSeconds", 1)
                     .text("renewTime", micro_time(env_.wall_time())));
  }
  return just_lapsed() || env_.uptime() < others_until_ ? schedule_attempt() : acquire_or_renew();
}

// Others' clocks may be wrong, so a record ages from when it was first seen here.
void LeaderElection::observe(Document lease) {
  const Document before = std::exchange(lease_, std::move(lease));
  const Value old_spec = before.root()["spec"];
  if (holder() != identity_) leads_until_ = std::min(leads_until_, env_.uptime());
  // The holder of a deleted Lease does not know yet, so its time runs on.
  if (!lease_.root()) return;
  has_seen_lease_ = true;
  if (holder().empty() || holder() == identity_) {
    others_until_ = {};
    return;
  }
  may_hold_ = false;
  last_failure_ = -1;
  if (same_value(old_spec, spec())) return;
  others_until_ = env_.uptime() + std::chrono::seconds(spec()["leaseDurationSeconds"].integer().value_or(0));
  if (old_spec["holderIdentity"].text() != holder()) {
    spdlog::info("standing by: {} is held by {}", title_, json_string(holder()));
  }
}

void LeaderElection::acquire_or_renew() {
  const std::string now = micro_time(env_.wall_time());
  JsonObject fresh(spec());
  fresh.text("holderIdentity", identity_)
      .number("leaseDurationSeconds",
              std::chrono::ceil<std::chrono::seconds>(settings_.lease_duration).count())
      .text("renewTime", now);
  if (holder() != identity_) {
    const int64_t transitions = lease_.root() ? spec()["leaseTransitions"].integer().value_or(0) + 1 : 0;
    fresh.text("acquireTime", now).number("leaseTransitions", transitions);
  }
  may_hold_ = true;
  write(fresh);
}

void LeaderElection::write(const JsonObject& spec) {
  written_at_ = env_.uptime();
  JsonObject body(lease_.root());
  body.object("spec", spec);
  if (lease_.root()) {
    return send({.method = kube::Method::Put,
                 .path = kube::object_path(leases, settings_.lease_namespace, settings_.lease_name),
                 .body = body.json()},
                &LeaderElection::on_written);
  }
  body.text("apiVersion", leases.api_version)
      .text("kind", "Lease")
      .object("metadata", JsonObject().text("name", settings_.lease_name));
  send({.method = kube::Method::Post,
        .path = kube::collection_path(leases, settings_.lease_namespace),
        .body = body.json()},
       &LeaderElection::on_written);
}

void LeaderElection::on_written(const kube::Response& response) {
  Document lease = api::object_in(response);
  const bool outdated = response.status == api::conflict || (lease_.root() && api::absent(response));
  if (outdated && !std::exchange(conflicted_, true)) return read();
  if (!lease.root()) return fail(response);
  if (releasing_) return spdlog::info("released {}", title_);
  lease_ = std::move(lease);
  has_seen_lease_ = true;
  last_failure_ = -1;
  if (just_lapsed()) return schedule_attempt();
  if (term() == 0) {
    ++terms_;
    spdlog::info("leading: acquired {}", title_);
  }
  // The time counts from the sending, since the others may have seen it long before the answer came.
  leads_until_ = written_at_ + settings_.renew_deadline;
  schedule_attempt();
}

void LeaderElection::send(kube::Request request, Handler handler) {
  // One request that hangs must leave time for another.
  request.timeout = settings_.renew_deadline / 2;
  request.max_retries = 0;
  request_ = env_.send(std::move(request), [this, handler](const kube::Response& response) {
    request_ = 0;
    metrics_.count_answer(response.status);
    (this->*handler)(response);
  });
}

void LeaderElection::fail(const kube::Response& response) {
  const std::string complaint = concat("cannot use ", title_, ": ", response.describe());
  if (!has_seen_lease_ && !releasing_ && api::refused(response)) throw std::runtime_error(complaint);
  if (std::exchange(last_failure_, response.status) != response.status) spdlog::warn("{}", complaint);
  if (!releasing_) schedule_attempt();
}

void LeaderElection::schedule_attempt() {
  has_tried_ = true;
  const Duration now = env_.uptime();
  Duration next = attempted_at_ + settings_.retry_period;
  if (others_until_ > now) next = std::min(next, others_until_);
  timer_.set(env_.now() + (next - now), [this] { attempt(); });
}

void LeaderElection::release() {
  releasing_ = true;
  conflicted_ = false;
  leads_until_ = {};
  timer_.cancel();
  env_.cancel(std::exchange(request_, 0));
  if (may_hold_) read();
}

}  // namespace scoria::host
