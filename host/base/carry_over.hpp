// Carries records from this process to the one that replaces it by execve(), in a file in memory.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace scoria::host {

using CarriedRecord = std::vector<std::string>;

/// Reads the records in the `inherited` descriptor, or starts a new file if that is negative. Returns the
/// descriptor that the next process must inherit, or -1 if the system has no such files. Until this call,
/// nothing is carried.
int open_carry_over(int inherited);

/// A signal handler may call this. Returns false if the record was not written.
bool carry_over(std::string_view kind, std::initializer_list<std::string_view> fields);

/// Returns the records of this kind that earlier processes wrote, the oldest first. Only one thread at a time
/// may use each kind.
std::vector<CarriedRecord>& carried_over(std::string_view kind);

}  // namespace scoria::host
