// Watches every call into the plugin under test for faults and stray writes.
#pragma once

#include <forward_list>
#include <optional>
#include <set>
#include <vector>

#include "core/loader/call_tap.hpp"
#include "scoria/abi.h"

namespace scoria::host::verify {

/// The plugin gets copies of its arguments between guard words, so that a stray write is noticed and
/// harmless.
class Monitor final : public CallTap {
 public:
  using CallTap::CallTap;

  scoria_status pass(std::string_view hook, void* args, const Callee& callee) override;
  void note_fault(std::string_view hook, std::string_view cause) override;

  /// Fails the check if the host has counted a fault.
  void expect_no_fault() const;
  /// Returns the first write to anything but an output, or an empty string.
  const std::string& stray_write() const { return stray_write_; }
  /// Returns the hooks that had more to say than SCORIA_SKIP.
  const std::set<std::string>& answering_hooks() const { return answering_hooks_; }

  /// Argument structs and the host's table end in fields that this ABI does not have.
  bool plays_later_host = false;
  /// Takes the place of the arguments of the job-order hook, which the host asks about one thing at a time.
  std::optional<scoria_order_args> order_batch;

 private:
  void replace_host_table(scoria_create_args& args);
  void note_stray_write(std::string_view hook, std::string_view place);

  std::string fault_;
  std::string stray_write_;
  std::set<std::string> answering_hooks_;
  std::forward_list<std::vector<std::byte>> host_tables_;
};

}  // namespace scoria::host::verify
