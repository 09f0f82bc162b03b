// Implements the engine's hook interfaces over a plugin's C tables. Adapters run on the hot path, so they
// allocate and format only for what they return, or for a refusal or a fault.
#pragma once

#include "core/loader/instance.hpp"

namespace scoria::host {

// Each adds the hooks of its sort that the plugin offers, and throws LoadError for a table that is unusable.
void add_node_hooks(Instance& instance, Hooks& hooks);
void add_job_hooks(Instance& instance, Hooks& hooks);
void add_quota_hooks(Instance& instance, Hooks& hooks);
void add_observers(Instance& instance, Hooks& hooks);
void add_chips(Instance& instance, Hooks& hooks);
void add_bind_hooks(Instance& instance, Hooks& hooks);
void add_supply_hooks(Instance& instance, Hooks& hooks);
void add_upkeep_hooks(Instance& instance, Hooks& hooks);

/// Returns the kinds of the plugin's observe table, if it has one.
std::vector<ApiKind> observed_kinds(Instance& instance);

/// Implements one of the engine's hook interfaces with the host's copy of a plugin's C table.
template <typename Interface, typename Table>
class Adapter : public Interface {
 public:
  /// `self` is the first argument of the table's functions.
  Adapter(Instance& instance, const Table& table, void* self)
      : instance_(instance), table_(table), self_(self) {}
  Adapter(Instance& instance, const Table& table) : Adapter(instance, table, instance.self()) {}

  const std::string& name() const final { return instance_.name(); }

 protected:
  Instance& instance() const { return instance_; }
  Cluster& cluster() const { return instance_.cluster(); }
  const Table& table() const { return table_; }
  void* self() const { return self_; }

  template <typename Args>
  Status call(const char* hook, scoria_status (*function)(void*, Args*), std::type_identity_t<Args>& args,
              Refusal refusal = Refusal::Explained) {
    return instance_.call(hook, function, self_, args, refusal);
  }

 private:
  Instance& instance_;
  Table table_;
  void* self_;
};

/// The `sink` of a call points to this. A callback that throws makes the call a fault.
template <typename Target>
struct Sink {
  Instance& instance;
  Target& target;

  /// Makes a C callback of a function that takes the target first.
  template <auto Function, typename... Args>
  static void callback(void* sink, Args... args) noexcept {
    const Sink& own = *static_cast<Sink*>(sink);
    own.instance.services().catching([&] { Function(own.target, args...); });
  }
};

}  // namespace scoria::host
