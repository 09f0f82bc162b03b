#include "core/engine/preemption/cover_search.hpp"

#include <cmath>

namespace scoria::host {
namespace {

constexpr size_t dimensions = Sums().size();

/// The part of a harm that does not add up.
Harm level_of(const Harm& harm) {
  return {harm.lingers, harm.highest};
}

auto size_of(const Harm& harm) {
  return std::tie(harm.lingers, harm.accelerators, harm.gone_in, harm.pods);
}

int64_t rounded_up(double amount) {
  constexpr double noise = 1e-6;
  constexpr double largest = 1e9;
  return static_cast<int64_t>(std::ceil(std::min(amount, largest) - noise));
}

}  // namespace

void CoverSearch::clear() {
  items_.clear();
  parts_.clear();
  chosen_.rooms.clear();
}

uint32_t CoverSearch::add_room(const Room& room) {
  chosen_.rooms.push_back(room);
  return static_cast<uint32_t>(chosen_.rooms.size() - 1);
}

void CoverSearch::add_unit(const VictimUnit& unit, uintptr_t likeness, int64_t relief) {
  items_.push_back({.unit = unit,
                    .likeness = likeness,
                    .relief = relief,
                    .first_part = static_cast<uint32_t>(parts_.size()),
                    .arrival = static_cast<uint32_t>(items_.size())});
}

void CoverSearch::add_part(uint32_t room, const Sums& freed) {
  parts_.push_back({room, freed});
  ++items_.back().part_count;
}

void CoverSearch::Tally::post(const CoverSearch& search, const Item& item, int64_t sign) {
  relief += sign * item.relief;
  for (const Part& part : search.parts_of(item)) {
    rooms[part.room].add(part.freed, sign);
    const int32_t now = rooms[part.room].copies();
    total += now - std::exchange(copies[part.room], now);
  }
}

/// Drops the dimensions that cannot matter, which makes more units alike, and puts those side by side.
/// Leaves out what the item frees of a dimension that is not short.
void CoverSearch::appraise(Item& item) {
  for (Part& part : std::span(parts_).subspan(item.first_part, item.part_count)) {
    const Room& room = chosen_.rooms[part.room];
    const int64_t most = std::min(possible_.copies[part.room], goal_.copies);
    double worth = 0;
    for (size_t i = 0; i < dimensions; ++i) {
      if (room.need[i] == 0 || room.free[i] / room.need[i] >= most) part.freed[i] = 0;
      if (part.freed[i] > 0)
        worth = std::max(worth, static_cast<double>(part.freed[i]) / static_cast<double>(room.need[i]));
    }
    item.worth += worth;
  }
  if (goal_.relief > 0) item.worth += static_cast<double>(item.relief) / static_cast<double>(goal_.relief);
}

void CoverSearch::prepare() {
  chosen_.copies.clear();
  chosen_.total = chosen_.relief = 0;
  for (const Room& room : chosen_.rooms) chosen_.total += chosen_.copies.emplace_back(room.copies());
  possible_ = chosen_;
  for (const Item& item : items_) possible_.post(*this, item, 1);
  for (Item& item : items_) appraise(item);
  const auto place_of = [this](const Item& item) {
    return std::tuple(item.part_count == 1 ? int64_t{parts_[item.first_part].room} : -1, -item.worth);
  };
  std::ranges::sort(items_, [&](const Item& a, const Item& b) {
    if (place_of(a) != place_of(b)) return place_of(a) < place_of(b);
    if (size_of(a.unit.harm) != size_of(b.unit.harm)) return size_of(a.unit.harm) < size_of(b.unit.harm);
    return std::tie(a.unit.harm, a.arrival) < std::tie(b.unit.harm, b.arrival);
  });
  for (size_t i = 1; i < items_.size(); ++i) {
    const Item& a = items_[i - 1];
    Item& b = items_[i];
    b.like_previous = a.likeness == b.likeness && a.relief == b.relief &&
                      size_of(a.unit.harm) == size_of(b.unit.harm) &&
                      std::ranges::equal(parts_of(a), parts_of(b));
  }
  possible_ = chosen_;
  accelerator_price_.fill(std::numeric_limits<double>::max());
  pod_price_ = accelerator_price_;
}

void CoverSearch::admit(const Harm& level) {
  level_ = level;
  for (Item& item : items_) {
    const Harm& harm = item.unit.harm;
    if (level_of(harm) != level || harm.accelerators > goal_.most_accelerators) continue;
    item.admitted = true;
    possible_.post(*this, item, 1);
    for (size_t i = 0; i < dimensions; ++i) {
      double freed = 0;
      for (const Part& part : parts_of(item)) freed += static_cast<double>(part.freed[i]);
      if (freed <= 0) continue;
      accelerator_price_[i] = std::min(accelerator_price_[i], static_cast<double>(harm.accelerators) / freed);
      pod_price_[i] = std::min(pod_price_[i], harm.pods / freed);
    }
  }
}

/// Each round admits the units of one more class, so the first cover that it finds has the lowest there is.
int64_t CoverSearch::run(const Goal& goal, const Judge& judge) {
  goal_ = goal;
  judge_ = &judge;
  prepare();
  for (std::optional<Harm> last; goal_.steps >= 0; last = level_) {
    std::optional<Harm> next;
    for (const Item& item : items_) {
      const Harm level = level_of(item.unit.harm);
      if ((!last || level > *last) && (!next || level < *next)) next = level;
    }
    if (!next || (goal_.below && *next >= *goal_.below)) break;
    admit(*next);
    if (reaches_goal(possible_) && promising({})) extend(0, {});
  }
  return goal_.steps;
}

void CoverSearch::extend(size_t from, const Harm& harm) {
  const bool covered = reaches_goal(chosen_);
  if (covered && !units_.empty()) {
    const Verdict verdict = (*judge_)(units_, harm);
    goal_.steps -= verdict.steps;
    if (verdict.below) goal_.below = verdict.below;
    if (!verdict.worth_adding_to) return;
  }
  size_t next = from;
  for (; next < items_.size() && goal_.steps >= 0 && reaches_goal(possible_); ++next) {
    const Item& item = items_[next];
    if (!item.admitted) continue;
    // The one before it was just ruled out, and would have done as well.
    const bool repeats = next > from && item.like_previous;
    if (!repeats && goes_with_chosen(item) && (covered || goal_.tries_all || helps(item))) {
      --goal_.steps;
      Harm more = harm;
      more.add(item.unit.harm);
      chosen_.post(*this, item, 1);
      units_.push_back(item.unit);
      if (promising(more)) extend(next + 1, more);
      units_.pop_back();
      chosen_.post(*this, item, -1);
    }
    possible_.post(*this, item, -1);
  }
  for (size_t i = from; i < next; ++i) {
    if (items_[i].admitted) possible_.post(*this, items_[i], 1);
  }
  goal_.steps -= static_cast<int64_t>((next - from) / 4);
}

bool CoverSearch::goes_with_chosen(const Item& item) const {
  const VictimUnit& unit = item.unit;
  const Job* job = unit.pod->job;
  if (job == nullptr || job->pods.size() == 1 || unit.harm.pods == 0) return true;
  int32_t pods = unit.harm.pods;
  for (const VictimUnit& other : units_) {
    if (other.pod->job != job || other.harm.pods == 0) continue;
    if (other.includes(*unit.pod) || unit.includes(*other.pod)) return false;
    pods += other.harm.pods;
  }
  return unit.surplus >= GangSummary::ample_surplus || pods <= unit.surplus;
}

bool CoverSearch::helps(const Item& item) const {
  if (item.relief > 0 && chosen_.relief < goal_.relief) return true;
  const int64_t missing = goal_.copies - chosen_.total;
  return missing > 0 && std::ranges::any_of(parts_of(item), [&](const Part& part) {
           const Room& room = chosen_.rooms[part.room];
           const int64_t most =
               std::min<int64_t>(possible_.copies[part.room], chosen_.copies[part.room] + missing);
           for (size_t i = 0; i < dimensions && most > chosen_.copies[part.room]; ++i) {
             if (part.freed[i] > 0 && room.free[i] / room.need[i] < most) return true;
           }
           return false;
         });
}

/// Adds the least that the missing pods could cost, by the best price of what they lack.
bool CoverSearch::promising(Harm harm) const {
  harm.add(level_);
  const int64_t missing = goal_.copies - chosen_.total;
  int64_t accelerators = 0;
  int64_t pods = 0;
  for (size_t i = 0; i < dimensions && missing > 0; ++i) {
    if (pod_price_[i] == std::numeric_limits<double>::max()) continue;
    double need = std::numeric_limits<double>::max();
    double left_over = 0;
    double most_left = 0;
    for (size_t number = 0; number < chosen_.rooms.size(); ++number) {
      if (possible_.copies[number] <= chosen_.copies[number]) continue;
      const Room& room = chosen_.rooms[number];
      const auto left = static_cast<double>(room.free[i] - room.need[i] * chosen_.copies[number]);
      need = std::min(need, static_cast<double>(room.need[i]));
      left_over += std::max(left, 0.0);
      most_left = std::max(most_left, left);
    }
    const auto copies = static_cast<double>(missing);
    const double lack = std::max(copies * need - std::min(left_over, copies * most_left), 0.0);
    accelerators = std::max(accelerators, rounded_up(lack * accelerator_price_[i]));
    pods = std::max(pods, rounded_up(lack * pod_price_[i]));
  }
  harm.add({.accelerators = accelerators, .pods = static_cast<int32_t>(pods)});
  return harm.accelerators <= goal_.most_accelerators && (!goal_.below || harm < *goal_.below);
}

}  // namespace scoria::host
