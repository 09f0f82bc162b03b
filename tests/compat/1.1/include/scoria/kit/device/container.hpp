// A pod's containers, and the amounts that they ask for.
#pragma once

#include "scoria/kit/device/strings.hpp"

namespace scoria::device {

class Container {
 public:
  Container(Host host, Value spec, uint32_t index, bool init)
      : host_(host), spec_(spec), index_(index), init_(init) {}

  /// Init containers come first.
  uint32_t index() const { return index_; }
  std::string_view name() const { return spec_["name"].text(); }
  bool is_init() const { return init_; }
  /// An init container other than a sidecar. It ends before the next container starts.
  bool is_transient() const { return init_ && spec_["restartPolicy"].text() != "Always"; }

  /// The limit, or else the request, as it is spelt. Empty if there is neither.
  std::string_view spelling(std::string_view resource) const {
    const Value resources = spec_["resources"];
    const Value limit = resources["limits"][resource];
    return (limit ? limit : resources["requests"][resource]).text();
  }

  /// Whether it names the resource with anything but zero.
  bool wants(std::string_view resource) const {
    const std::string_view amount = spelling(resource);
    return !amount.empty() && host_.parse_quantity(SCORIA_MEMORY, amount) != Quantity();
  }

  std::optional<int64_t> large_amount(std::string_view resource) const {
    if (spelling(resource).empty()) return std::nullopt;
    // Read as cpu is, in thousandths, a fraction shows instead of being rounded up.
    constexpr int64_t thousand = 1000;
    const std::optional<Quantity> parts = host_.parse_quantity(SCORIA_CPU, spelling(resource));
    if (!parts || parts->units() < 0 || parts->units() % thousand != 0)
      reject(resource, "is not a whole amount");
    return parts->units() / thousand;
  }

  std::optional<int32_t> amount(std::string_view resource, int32_t lowest = 0,
                                int32_t highest = std::numeric_limits<int32_t>::max()) const {
    const std::optional<int64_t> number = large_amount(resource);
    if (!number) return std::nullopt;
    if (*number < lowest || *number > highest)
      reject(resource, concat("must be from ", lowest, " to ", highest));
    return static_cast<int32_t>(*number);
  }

  /// In MiB, for a resource that counts in `unit` MiB. Zero if it is absent.
  int32_t memory(std::string_view resource, int32_t unit) const {
    constexpr int64_t beyond_any_card = int64_t{1} << 26;
    const int64_t units = large_amount(resource).value_or(0);
    if (units >= beyond_any_card / unit) {
      reject(resource, concat("is more than any card has: write a plain number, in units of ", unit, " MiB"));
    }
    return static_cast<int32_t>(units * unit);
  }

  /// The resource and its amount, for a message. The API server turns 20000 into 20k, which this undoes.
  std::string quote(std::string_view resource) const {
    const std::string_view amount = spelling(resource);
    const std::optional<Quantity> units = host_.parse_quantity(SCORIA_MEMORY, amount);
    return units && amount.ends_with('k') ? concat(resource, ' ', units->units())
                                          : concat(resource, ' ', amount);
  }

  [[noreturn, gnu::cold]] void reject(std::string_view resource, std::string_view problem) const {
    refuse("container ", name(), ": ", quote(resource), ' ', problem);
  }

 private:
  Host host_;
  Value spec_;
  uint32_t index_;
  bool init_;
};

inline uint32_t init_count(const Pod& pod) {
  return static_cast<uint32_t>(Value(pod.spec)["initContainers"].size());
}

inline uint32_t container_count(const Pod& pod) {
  return init_count(pod) + static_cast<uint32_t>(Value(pod.spec)["containers"].size());
}

inline Container container_at(Host host, const Pod& pod, uint32_t index) {
  const Value inits = Value(pod.spec)["initContainers"];
  if (index < inits.size()) return {host, inits.at(index), index, true};
  return {host, Value(pod.spec)["containers"].at(index - inits.size()), index, false};
}

}  // namespace scoria::device
