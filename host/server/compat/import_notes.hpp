// Collects notes on what an import cannot carry over.
#pragma once

#include <array>

#include "server/compat/setting.hpp"

namespace scoria::host::migrate {

enum class Severity : uint8_t {
  Remark,  ///< Pods are scheduled as before.
  Note,    ///< Pods may go to other nodes, or in another order.
  Gap,     ///< Pods may run where they must not, or never.
};

/// Messages name the keys of settings that are left behind, but not their values, which may be secrets.
class ImportNotes {
 public:
  void add(Severity severity, const Place& place, std::string_view message);
  void remark(const Place& place, std::string_view message) { add(Severity::Remark, place, message); }
  void note(const Place& place, std::string_view message) { add(Severity::Note, place, message); }
  void gap(const Place& place, std::string_view message) { add(Severity::Gap, place, message); }

  /// Reports the settings that nothing took, as the first of the tables of conf/import.yaml that has each
  /// says. One that no table has gets a note, since nobody knows what it did.
  void leftovers(const SettingList& settings, std::string_view owner, std::initializer_list<Value> tables,
                 std::string_view otherwise = "Scoria has no such setting");

  const std::vector<std::string>& lines(Severity severity) const {
    return lines_.at(static_cast<size_t>(severity));
  }

 private:
  std::array<std::vector<std::string>, 3> lines_;  ///< The index is a Severity.
  size_t count_ = 0;
};

/// A value is on unless it is false, empty or "none".
bool is_on(Value value);

}  // namespace scoria::host::migrate
