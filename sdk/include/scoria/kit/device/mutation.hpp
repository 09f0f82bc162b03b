// The changes to a new pod that only the admission webhook can make.
#pragma once

#include "scoria/kit/device/container.hpp"
#include "scoria/kit/device/request.hpp"

namespace scoria::device {

struct Limit {
  std::string_view resource;
  int64_t amount;
  /// A pod annotation that is set to "true" with it, so that `read` can tell it from a limit of the user's.
  std::string_view marker = {};
};

using Limits = std::vector<Limit>;

/// The host drops a change to what is already so. Reading always shows the pod as it was.
class Mutation {
 public:
  Mutation(Host host, const scoria_mutate_args& args) : host_(host), args_(args) {}

  const Pod& pod() const { return *args_.pod; }
  Container container_of(const Demand& demand) const { return container_at(host_, pod(), demand.container); }

  std::vector<Container> containers() const {
    std::vector<Container> all;
    all.reserve(container_count(pod()));
    for (uint32_t i = 0; i < container_count(pod()); ++i) all.push_back(container_at(host_, pod(), i));
    return all;
  }

  /// Sets the request too.
  void set_limit(const Container& container, const Limit& limit) const {
    args_.set_resource(args_.sink, container.index(), to_abi(limit.resource), limit.amount);
    if (!limit.marker.empty()) annotate(limit.marker, "true");
  }

  void set_env(const Container& container, std::string_view name, std::string_view value) const {
    args_.set_env(args_.sink, container.index(), to_abi(name), to_abi(value));
  }

  /// Sets the variable in each container that wants none of these resources.
  void hide_cards(std::span<const std::string> resources, std::string_view name,
                  std::string_view value) const {
    for (const Container& container : containers()) {
      const auto wanted = [&container](const std::string& resource) { return container.wants(resource); };
      if (std::none_of(resources.begin(), resources.end(), wanted)) set_env(container, name, value);
    }
  }

  /// Does nothing if the name is empty or the pod has its own.
  void default_runtime_class(std::string_view name) const {
    if (name.empty() || !Value(pod().spec)["runtimeClassName"].text().empty()) return;
    args_.set_runtime_class(args_.sink, to_abi(name));
  }

  void annotate(std::string_view key, std::string_view value) const {
    args_.annotate(args_.sink, to_abi(key), to_abi(value));
  }

  /// Denies a pod that names the resource with zero, which the scheduler would take for no request.
  void deny_zero(std::string_view resource) const {
    for (const Container& container : containers()) {
      if (container.large_amount(resource) == 0) container.reject(resource, "must be above zero");
    }
  }

 private:
  Host host_;
  const scoria_mutate_args& args_;
};

}  // namespace scoria::device
