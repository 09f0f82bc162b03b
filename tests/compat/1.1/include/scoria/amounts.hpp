// Quantities of resources.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "scoria/abi/base.h"
#include "scoria/detail/view_iterator.hpp"

namespace scoria {

using Resource = scoria_resource;

/// An amount in its resource's unit. Arithmetic stops at the ends of the range instead of wrapping.
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(int64_t units) : units_(units) {}
  static constexpr Quantity unlimited() { return Quantity(std::numeric_limits<int64_t>::max()); }

  constexpr int64_t units() const { return units_; }
  constexpr bool positive() const { return units_ > 0; }
  constexpr auto operator<=>(const Quantity&) const = default;

  friend constexpr Quantity operator+(Quantity a, Quantity b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a.units_, b.units_, &sum) ? end(b.units_ > 0) : Quantity(sum);
  }
  friend constexpr Quantity operator-(Quantity a, Quantity b) {
    int64_t rest = 0;
    return __builtin_sub_overflow(a.units_, b.units_, &rest) ? end(b.units_ < 0) : Quantity(rest);
  }
  friend constexpr Quantity operator*(Quantity a, int64_t times) {
    int64_t product = 0;
    return __builtin_mul_overflow(a.units_, times, &product) ? end((a.units_ > 0) == (times > 0))
                                                             : Quantity(product);
  }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

  /// What is left after taking `other`, or zero.
  constexpr Quantity beyond(Quantity other) const { return std::max(*this - other, Quantity()); }

  /// For ranking, never for accounting. Anything is the whole of nothing.
  constexpr double fraction_of(Quantity whole) const {
    if (whole.positive()) return static_cast<double>(units_) / static_cast<double>(whole.units_);
    return positive() ? 1 : 0;
  }

 private:
  static constexpr Quantity end(bool upper) {
    return upper ? unlimited() : Quantity(std::numeric_limits<int64_t>::min());
  }

  int64_t units_ = 0;
};

struct Amount {
  Resource resource;
  Quantity quantity;

  bool operator==(const Amount&) const = default;
};

/// A read-only view of a resource list.
class Amounts {
  static Amount wrap(const scoria_amount* raw) { return {raw->resource, Quantity(raw->value)}; }

 public:
  using Iterator = detail::ViewIterator<scoria_amount, Amount, wrap>;

  Amounts(const scoria_amounts* raw) : raw_(raw) {}

  const scoria_amounts* raw() const { return raw_; }
  bool empty() const { return raw_->count == 0; }
  Iterator begin() const { return Iterator(raw_->items); }
  Iterator end() const { return Iterator(raw_->items + raw_->count); }

  std::optional<Quantity> find(Resource resource) const {
    for (const Amount amount : *this) {
      if (amount.resource == resource) return amount.quantity;
    }
    return std::nullopt;
  }

  /// Zero if it is not listed.
  Quantity operator[](Resource resource) const { return find(resource).value_or(Quantity()); }

  friend bool operator==(Amounts a, Amounts b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

 private:
  const scoria_amounts* raw_;
};

/// A resource list of one's own. Its raw() stays valid through changes, for as long as it stays in place.
class Resources : public Amounts {
 public:
  Resources() : Amounts(&view_) {}
  explicit Resources(Amounts other) : Resources() { *this = other; }
  Resources(const Resources& other) : Resources(Amounts(other)) {}
  Resources(Resources&& other) noexcept : Resources() { *this = std::move(other); }
  ~Resources() = default;

  Resources& operator=(Amounts other) {
    if (other.raw() != raw()) items_.assign(other.raw()->items, other.raw()->items + other.raw()->count);
    return publish();
  }
  Resources& operator=(const Resources& other) {
    if (this != &other) items_ = other.items_;
    return publish();
  }
  Resources& operator=(Resources&& other) noexcept {
    items_.swap(other.items_);
    other.publish();
    return publish();
  }

  /// Lists the resource, even with zero.
  void set(Resource resource, Quantity quantity) { entry(resource) = quantity.units(); }

  /// Takes the resource off the list when it comes to zero.
  void add(Resource resource, Quantity quantity) {
    int64_t& value = entry(resource);
    value = (Quantity(value) + quantity).units();
    if (value == 0) erase(resource);
  }
  void add(Amounts other) {
    for (const auto [resource, quantity] : other) add(resource, quantity);
  }

  /// Keeps the larger amount of each resource.
  void raise_to(Amounts other) {
    for (const auto [resource, quantity] : other) {
      if (quantity > (*this)[resource]) set(resource, quantity);
    }
  }

  void erase(Resource resource) {
    std::erase_if(items_, [resource](const scoria_amount& item) { return item.resource == resource; });
    publish();
  }
  void clear() {
    items_.clear();
    publish();
  }

 private:
  int64_t& entry(Resource resource) {
    auto at = items_.begin();
    while (at != items_.end() && at->resource < resource) ++at;
    if (at == items_.end() || at->resource != resource) {
      const auto place = at - items_.begin();
      // There are many lists and all are short, so they grow by a little at a time.
      if (items_.size() == items_.capacity()) items_.reserve(std::max<size_t>(4, items_.size() * 3 / 2));
      at = items_.insert(items_.begin() + place, {.resource = resource});
      publish();
    }
    return at->value;
  }

  Resources& publish() {
    view_ = {items_.data(), items_.size()};
    return *this;
  }

  std::vector<scoria_amount> items_;
  scoria_amounts view_{};
};

}  // namespace scoria
