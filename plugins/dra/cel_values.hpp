// What selectors compute with, and what they see of a device.
#pragma once

#include <map>
#include <memory>
#include <variant>

#include "scoria/text.hpp"

namespace scoria::cel {

/// A Kubernetes quantity with all its precision. The host's are rounded to a resource's unit.
struct ExactQuantity {
  __extension__ using Nanos = __int128;
  static constexpr Nanos per_unit = 1'000'000'000;

  /// Nothing if it is malformed, or out of range.
  static std::optional<ExactQuantity> parse(std::string_view spelling);
  static std::optional<ExactQuantity> of(Nanos nanos);

  auto operator<=>(const ExactQuantity&) const = default;

  Nanos nanos = 0;
};

/// As semver.org 2.0.0 defines it.
struct Version {
  static std::optional<Version> parse(std::string_view spelling);

  /// Build metadata does not count.
  std::strong_ordering precedence(const Version& other) const;
  bool operator==(const Version&) const = default;

  std::vector<int64_t> numbers;
  std::vector<std::string> prerelease;
  std::string build;
};

/// An error is a value, because `&&` and `||` may be settled without it.
struct Error {
  bool operator==(const Error&) const = default;

  std::string message;
};

struct Names;
struct Domains;
struct List;

struct Optional {
  bool operator==(const Optional&) const = default;

  std::shared_ptr<const List> content;  ///< It is null, or has one item.
};

using Datum = std::variant<Error, bool, int64_t, std::string, ExactQuantity, Version, const Names*,
                           const Domains*, std::shared_ptr<const List>, Optional>;

struct List {
  std::vector<Datum> items;
};

/// The attributes or capacities of one domain.
struct Names {
  std::map<std::string, Datum, std::less<>> values;
};

struct Domains {
  /// A name without a domain is in the driver's.
  void add(std::string_view name, std::string_view driver, Datum value);
  /// Takes "domain/name". Null if there is none.
  const Datum* find(std::string_view qualified_name) const;

  std::map<std::string, Names, std::less<>> names;
};

/// The variable `device`.
struct Subject {
  std::string driver;
  Domains attributes;
  Domains capacity;
  bool shareable = false;
};

}  // namespace scoria::cel
