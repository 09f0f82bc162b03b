// What the picks of one search leave of a node's counters, and of the capacities of its shared devices.
#pragma once

#include "stock.hpp"

namespace scoria::dra {

class Remainders {
 public:
  explicit Remainders(const Stock& stock);

  int picks_of(size_t item) const { return picks_[item]; }

  /// The share is empty unless the device is shareable, here and below.
  bool have_room(size_t item, const Share& share) const;
  /// `change` is 1 or -1.
  void post(size_t item, const Share& share, int change);

 private:
  /// A shareable device draws its counters once, however many shares it has.
  bool would_draw(size_t item) const;

  const Stock& stock_;
  std::vector<int> picks_;
  std::vector<Nanos> counters_;
  std::map<size_t, Share> capacities_;  ///< An item enters when it is first picked.
};

}  // namespace scoria::dra
