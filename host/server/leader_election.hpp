// Competes for a Lease, by the rules of client-go. Its requests go straight to the client, so they never
// wait behind binds.
#pragma once

#include "base/json/writer.hpp"
#include "server/env.hpp"
#include "server/http/metrics.hpp"
#include "server/run_options.hpp"

namespace scoria::host {

class LeaderElection {
 public:
  /// The settings must name a namespace. If the server refuses the Lease from the start, the client's poll()
  /// throws std::runtime_error.
  LeaderElection(Env& env, Metrics& metrics, ElectionSettings settings);
  LeaderElection(const LeaderElection&) = delete;
  LeaderElection& operator=(const LeaderElection&) = delete;
  ~LeaderElection() { env_.cancel(request_); }

  /// Whether the first attempt has ended, one way or the other.
  bool has_tried() const { return has_tried_; }

  /// Numbers each unbroken stretch of leadership. 0 while this instance does not lead.
  uint64_t term() const { return time_left() > Duration::zero() ? terms_ : 0; }

  /// How long this instance may still write, unless it renews the Lease.
  Duration time_left() const;

  /// Stops competing, and hands the Lease back if it is ours. Poll until released().
  void release();
  bool released() const { return releasing_ && request_ == 0; }

 private:
  using Handler = void (LeaderElection::*)(const kube::Response&);

  void attempt();
  void read();
  void on_read(const kube::Response& response);
  void observe(Document lease);
  void acquire_or_renew();
  void write(const JsonObject& spec);
  void on_written(const kube::Response& response);
  void send(kube::Request request, Handler handler);
  void fail(const kube::Response& response);
  void schedule_attempt();
  bool just_lapsed() const;

  Value spec() const { return lease_.root()["spec"]; }
  std::string_view holder() const { return spec()["holderIdentity"].text(); }

  Env& env_;
  Metrics& metrics_;
  const ElectionSettings settings_;
  const std::string title_;
  const std::string identity_;

  Document lease_;  ///< It is the Lease as last seen, or empty if there is none.
  uint64_t terms_ = 0;
  bool has_tried_ = false;
  bool has_seen_lease_ = false;
  bool may_hold_ = false;  ///< A write that names us has been sent since another holder was last seen.
  bool releasing_ = false;
  bool conflicted_ = false;  ///< A write of this attempt has met a conflict.
  int last_failure_ = -1;

  // These are times since the machine started.
  Duration attempted_at_{};
  Duration written_at_{};
  Duration leads_until_{};
  Duration others_until_{};  ///< The holder that was last seen loses the Lease then.

  Env::Id request_ = 0;
  Timer timer_{env_};
};

}  // namespace scoria::host
