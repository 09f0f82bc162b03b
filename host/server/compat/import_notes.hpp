// What an import cannot carry over.
#pragma once

#include "server/compat/setting.hpp"

namespace scoria::host::migrate {

/// Messages name the keys of settings that are left behind, but not their values, which may be secrets.
class ImportNotes {
 public:
  /// Pods are scheduled as before.
  void remark(const Place& place, std::string_view message) { add(remarks_, place, message); }
  /// Pods may go to other nodes, or in another order.
  void note(const Place& place, std::string_view message) { add(notes_, place, message); }
  /// Pods may run where they must not, or never.
  void gap(const Place& place, std::string_view message) { add(gaps_, place, message); }

  /// Reports the settings that nothing took, as the first of the tables of conf/import.yaml that has each
  /// says. One that no table has gets a note, since nobody knows what it did.
  void leftovers(const SettingList& settings, std::string_view owner, std::initializer_list<Value> tables,
                 std::string_view otherwise = "Scoria has no such setting");

  const std::vector<std::string>& remarks() const { return remarks_; }
  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<std::string>& gaps() const { return gaps_; }

 private:
  void add(std::vector<std::string>& list, const Place& place, std::string_view message);

  std::vector<std::string> remarks_;
  std::vector<std::string> notes_;
  std::vector<std::string> gaps_;
  size_t count_ = 0;
};

/// Not false, empty or "none".
bool is_on(Value value);

}  // namespace scoria::host::migrate
