#pragma once

#include <cstddef>
#include <iterator>

namespace scoria::detail {

/// Walks an array of C structs, and gives the C++ view of each.
template <typename Raw, typename View, View (*Wrap)(const Raw*)>
class ViewIterator {
 public:
  using iterator_category = std::forward_iterator_tag;
  using value_type = View;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = View;

  explicit ViewIterator(const Raw* at = nullptr) : at_(at) {}
  View operator*() const { return Wrap(at_); }
  ViewIterator& operator++() {
    ++at_;
    return *this;
  }
  ViewIterator operator++(int) { return ViewIterator(at_++); }
  bool operator==(const ViewIterator&) const = default;

 private:
  const Raw* at_;
};

}  // namespace scoria::detail
