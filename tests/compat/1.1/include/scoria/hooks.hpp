// The hooks as C++ interfaces. A plugin derives from those that it offers; the C headers have their rules.
// No virtual call crosses the boundary: "scoria/plugin.hpp" wraps them in C tables inside the plugin.
#pragma once

#include <memory>

#include "scoria/host.hpp"

namespace scoria {

class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

/// Collects what makes a pod differ from others in one hook's eyes.
class Signature {
 public:
  explicit Signature(const scoria_sign_args& args) : args_(args) {}
  void add_text(std::string_view words) const { args_.write_text(args_.sink, to_abi(words)); }
  void add(Value value) const { args_.write_value(args_.sink, value.raw()); }

 private:
  const scoria_sign_args& args_;
};

/// What a hook keeps for one shape.
class Prepared : public Interface {
 public:
  /// Whether answers depend on more than the node itself and the pods on it.
  virtual bool is_volatile() const { return false; }
};

class NodeFilter : public Prepared {
 public:
  virtual void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const = 0;
};

class NodeScore : public Prepared {
 public:
  virtual void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const = 0;
};

/// A score that also chooses the cards. A pod with cards is put to rank(), and any other to score().
class CardScore : public NodeScore {
 public:
  virtual void rank(std::span<const scoria_offer> offers, std::span<int32_t> scores) const = 0;
};

/// Maps 0 to 1 onto the host's scale.
inline int32_t to_score(double fraction) {
  return static_cast<int32_t>(std::clamp(fraction, 0.0, 1.0) * SCORIA_MAX_SCORE);
}

/// Returning false from sign, or null from prepare, opts out for that pod.
class Predicate : public Interface {
 public:
  virtual bool sign_filter(const Pod& pod, Signature signature) = 0;
  virtual std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) = 0;
};

class Scorer : public Interface {
 public:
  virtual bool sign_score(const Pod& pod, Signature signature) = 0;
  virtual std::unique_ptr<NodeScore> prepare_score(const Pod& pod) = 0;
};

class CardScorer : public Scorer {
 public:
  virtual std::unique_ptr<CardScore> prepare_card_score(const Pod& pod) = 0;
  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) final { return prepare_card_score(pod); }
};

/// Lower keys go first.
class QueueOrder : public Interface {
 public:
  virtual int64_t queue_key(const Queue& queue) = 0;
  /// See scoria_job_order.orders_queues_first.
  virtual bool orders_queues_first() const { return false; }
};

class JobOrder : public Interface {
 public:
  virtual int64_t job_key(const Job& job) = 0;
};

class PodOrder : public Interface {
 public:
  virtual int64_t pod_key(const Pod& pod) = 0;
};

/// No objection, or the reason for one.
using Objection = std::optional<std::string>;

class GangRule : public Interface {
 public:
  virtual Objection viable(const Job& job) = 0;
  virtual bool whole(const Job& job) = 0;
  /// One of SCORIA_NEED_*.
  virtual uint32_t need(const Pod& pod, bool started) = 0;
};

class SubgroupRule : public Interface {
 public:
  /// Fills in the out fields, or returns false for a pod in no subgroup.
  virtual bool subgroup(scoria_subgroup_args& request) = 0;
};

class DomainRule : public Interface {
 public:
  virtual bool confines(const Pod& pod) = 0;
  /// Offers domains, or returns false if any node will do.
  virtual bool domains(scoria_domain_args& request) = 0;
};

class VictimGuard : public Interface {
 public:
  virtual Objection permit(const scoria_victim_args& eviction) = 0;
};

/// Says which pods may be restarted elsewhere. It limits the moves in permit().
class MoveRule : public VictimGuard {
 public:
  virtual bool movable(const Pod& pod) = 0;
};

/// With an objection, also fill in the request's out fields. The text may be empty unless it wants_message.
class Quota : public Interface {
 public:
  using Request = scoria_quota_args;
  virtual Objection admit(Request& request) = 0;
  virtual Objection charge(Request& request) = 0;
  /// See scoria_quota.wants_placement.
  virtual bool wants_placement() const { return false; }
};

class Shares : public Interface {
 public:
  virtual void divide(const scoria_divide_args& division) = 0;
  virtual Objection claim(const Job& job, Amounts amounts) = 0;
  /// Asked after an objection to a claim. See scoria_quota_args.ancestor.
  virtual const Queue* ancestor_covering(const Job& /*job*/, Amounts /*amounts*/) { return nullptr; }
  virtual bool gives_back(const Job& job, Amounts amounts, const Job& claimant) = 0;
};

/// See scoria_selection.
struct Selection {
  std::string namespace_name;
  std::string labels;
  std::vector<std::string> fields;
  std::string versions;
};

/// See scoria_source.
struct PolledSource {
  static constexpr scoria_api_kind kind = SCORIA_POLLED_KIND;

  std::string name;
  std::string url;
  uint32_t interval_seconds = 60;
  std::string token_file;
  std::string ca_file;
};

class ObjectObserver : public Interface {
 public:
  /// The result must last as long as the plugin.
  virtual std::span<const scoria_api_kind> kinds() const = 0;
  virtual void observe_object(const scoria_object_args& change) = 0;
  /// `kind` is a position in kinds().
  virtual Selection selection(uint32_t /*kind*/) const { return {}; }
  virtual void observe_access(const scoria_access_args& /*access*/) {}
  /// If there are any, kinds() must list PolledSource::kind.
  virtual std::vector<PolledSource> polled_sources() const { return {}; }
};

class PlacementObserver : public Interface {
 public:
  virtual void observe_placement(const scoria_placement_args& placement) = 0;
};

class ArrivalObserver : public Interface {
 public:
  virtual void observe_arrival(const scoria_arrival_args& arrival) = 0;
};

class DepartureObserver : public Interface {
 public:
  virtual void observe_departure(const Pod& pod) = 0;
};

/// Returning false from consume opts out for that pod.
class Supplier : public Interface {
 public:
  virtual void provide(const scoria_provide_args& question) = 0;
  virtual bool consume(const scoria_consume_args& question) = 0;
};

/// Collects what a bind still needs.
class BindSteps {
 public:
  explicit BindSteps(const scoria_bind_step_args& args) : args_(args) {}

  /// `kind` is a position in ObjectObserver::kinds().
  void write(uint32_t kind, std::string_view namespace_name, std::string_view name,
             std::string_view merge_patch, std::string_view subresource = {}) const {
    const scoria_write change = write_to(kind, namespace_name, name, merge_patch, subresource);
    args_.write(args_.sink, &change);
  }
  void wait_for(std::string_view what) const { args_.wait_for(args_.sink, to_abi(what)); }

  /// Under a host of the ABI 1.0, these three refuse the bind.
  void create(uint32_t kind, std::string_view namespace_name, std::string_view name,
              std::string_view object) const {
    const scoria_write change = write_to(kind, namespace_name, name, object, {});
    newer_args().create(args_.sink, &change);
  }
  void remove(uint32_t kind, std::string_view namespace_name, std::string_view name) const {
    const scoria_write change = write_to(kind, namespace_name, name, "{}", {});
    newer_args().remove(args_.sink, &change);
  }
  void set_pod_status(std::string_view merge_patch) const {
    newer_args().set_pod_status(args_.sink, to_abi(merge_patch));
  }

 private:
  static scoria_write write_to(uint32_t kind, std::string_view namespace_name, std::string_view name,
                               std::string_view json, std::string_view subresource) {
    return {SCORIA_SIZE_THROUGH(scoria_write, merge_patch),
            kind,
            to_abi(namespace_name),
            to_abi(name),
            to_abi(subresource),
            to_abi(json)};
  }

  const scoria_bind_step_args& newer_args() const {
    if (args_.struct_size < SCORIA_SIZE_THROUGH(scoria_bind_step_args, set_pod_status))
      throw Refusal("its bind needs a host of the ABI 1.1");
    return args_;
  }

  const scoria_bind_step_args& args_;
};

/// Returning false from begin_bind opts out for that pod.
class BindPreparer : public Interface {
 public:
  virtual bool begin_bind(const Pod& pod, const Node& node) = 0;
  virtual void advance_bind(std::string_view uid, BindSteps steps) = 0;
  virtual void undo_bind(std::string_view /*uid*/, BindSteps /*steps*/) {}
  virtual void end_bind(std::string_view uid) = 0;
};

/// See Host::set_timer.
class TimerHandler : public Interface {
 public:
  virtual void on_timer() = 0;
};

class StatefulPlugin : public Interface {
 public:
  /// Returns one JSON value. Give it a version, since another release of the plugin may read it.
  virtual std::string save_state() = 0;
  /// Throw Refusal for state that cannot be read, before changing anything.
  virtual void restore_state(Value state, int64_t saved) = 0;
};

/// Collects the samples of one scrape. See scoria_metric.
class MetricWriter {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  explicit MetricWriter(const scoria_report_args& args) : args_(args) {}
  void gauge(std::string_view name, std::string_view help, double value, Labels labels = {}) const {
    add(0, name, help, value, labels);
  }
  void counter(std::string_view name, std::string_view help, double value, Labels labels = {}) const {
    add(1, name, help, value, labels);
  }

 private:
  void add(uint32_t is_counter, std::string_view name, std::string_view help, double value,
           Labels labels) const {
    std::vector<scoria_str> texts;
    for (const auto& [label, words] : labels) texts.insert(texts.end(), {to_abi(label), to_abi(words)});
    const scoria_metric metric{SCORIA_SIZE_THROUGH(scoria_metric, value),
                               is_counter,
                               to_abi(name),
                               to_abi(help),
                               texts.data(),
                               labels.size(),
                               value};
    args_.add(args_.sink, &metric);
  }

  const scoria_report_args& args_;
};

class MetricReporter : public Interface {
 public:
  virtual void report_metrics(MetricWriter metrics) = 0;
};

/// A plugin that fills in the device table itself, as "scoria/device.hpp" does.
class DeviceProvider : public Interface {
 public:
  virtual const scoria_device* device_table() = 0;
};

}  // namespace scoria
