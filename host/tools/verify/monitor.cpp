#include "tools/verify/monitor.hpp"

#include <array>
#include <cstring>

#include "tools/verify/check.hpp"
#include "tools/verify/service_log.hpp"

namespace scoria::host::verify {
namespace {

/// Room for the scores of 64 nodes, as a plugin that works in whole words would write them.
constexpr size_t guard_size = 256;
constexpr std::byte guard_byte{0xA5};
constexpr uint32_t later_fields_size = 64;

/// Fields that a plugin may write. `hooks` is the start of their names.
struct OutFields {
  std::string_view hooks;
  size_t start;
  size_t end;
};

#define OUT_FIELDS(hooks, type, first, last)                      \
  OutFields {                                                     \
    hooks, offsetof(type, first), SCORIA_SIZE_THROUGH(type, last) \
  }
#define PREPARE_FIELDS(hook)                                       \
  OUT_FIELDS(hook, scoria_prepare_args, is_volatile, is_volatile), \
      OUT_FIELDS(hook, scoria_prepare_args, prepared, prepared)

constexpr std::array out_fields{
    OUT_FIELDS("create", scoria_create_args, self, bad_argument),
    PREPARE_FIELDS("predicate.prepare"),
    PREPARE_FIELDS("score.prepare"),
    PREPARE_FIELDS("device.prepare"),
    OUT_FIELDS("device.discover", scoria_discover_args, detail, likeness),
    OUT_FIELDS("device.least_charge", scoria_least_charge_args, whole_cards, whole_cards),
    OUT_FIELDS("device.least_charge", scoria_least_charge_args, memory, ignores_ids),
    OUT_FIELDS("device.encode", scoria_encode_args, needs_quiet_node, needs_quiet_node),
    OUT_FIELDS("device.handover", scoria_handover_args, finished, finished),
    OUT_FIELDS("gang.need", scoria_gang_args, need, need),
    OUT_FIELDS("gang.subgroup", scoria_subgroup_args, name, minimum),
    OUT_FIELDS("gang.domains", scoria_domain_args, limit, remark),
    OUT_FIELDS("quota.admit", scoria_quota_args, full_queue, more_nodes_help),
    OUT_FIELDS("quota.charge", scoria_quota_args, full_queue, more_nodes_help),
    OUT_FIELDS("quota.claim", scoria_quota_args, full_queue, ancestor),
    OUT_FIELDS("quota.give_back", scoria_quota_args, full_queue, more_nodes_help),
};

/// A field that points to `count` items.
struct BatchArray {
  std::string_view hooks;
  std::string_view name;
  size_t count_offset;
  size_t offset;
  size_t item_size;
  bool is_output;
};

#define BATCH_ARRAY(hooks, type, field)                                \
  BatchArray {                                                         \
    hooks, #field, offsetof(type, count), offsetof(type, field),       \
        sizeof(std::remove_pointer_t<decltype(type::field)>),          \
        !std::is_const_v<std::remove_pointer_t<decltype(type::field)>> \
  }

constexpr std::array batch_arrays{
    BATCH_ARRAY("predicate.filter", scoria_filter_args, nodes),
    BATCH_ARRAY("predicate.filter", scoria_filter_args, reasons),
    BATCH_ARRAY("score.score", scoria_score_args, nodes),
    BATCH_ARRAY("score.score", scoria_score_args, scores),
    BATCH_ARRAY("score.rank", scoria_rank_args, offers),
    BATCH_ARRAY("score.rank", scoria_rank_args, scores),
    BATCH_ARRAY("device.fit", scoria_fit_args, inventories),
    BATCH_ARRAY("device.fit", scoria_fit_args, reasons),
    BATCH_ARRAY("device.fit", scoria_fit_args, scores),
    BATCH_ARRAY("job-order.", scoria_order_args, keys),
};

#undef OUT_FIELDS
#undef PREPARE_FIELDS
#undef BATCH_ARRAY

template <typename Field>
Field field_at(const void* args, size_t offset) {
  Field value;
  std::memcpy(&value, static_cast<const std::byte*>(args) + offset, sizeof value);
  return value;
}

/// A copy of some of the host's memory, then `extra` zeros, between two guards.
class Guarded {
 public:
  Guarded(void* original, size_t size, size_t extra = 0)
      : original_(static_cast<std::byte*>(original)), bytes_(size + extra + 2 * guard_size, guard_byte) {
    std::fill_n(std::copy_n(original_, size, data()), extra, std::byte{0});
    before_ = bytes_;
  }

  std::byte* data() { return bytes_.data() + guard_size; }

  /// A change of the monitor's own.
  template <typename Field>
  void set(size_t offset, Field value) {
    std::memcpy(data() + offset, &value, sizeof value);
    std::memcpy(before_.data() + guard_size + offset, &value, sizeof value);
  }

  /// Passes on what the plugin wrote to an output.
  void accept(size_t start, size_t end) {
    std::copy(data() + start, data() + end, original_ + start);
    std::copy(data() + start, data() + end, before_.data() + guard_size + start);
  }

  /// The offset of a change that was not accepted.
  std::optional<ptrdiff_t> stray_write() const {
    if (std::memcmp(bytes_.data(), before_.data(), bytes_.size()) == 0) return std::nullopt;
    return std::ranges::mismatch(bytes_, before_).in1 - bytes_.begin() - ptrdiff_t{guard_size};
  }

 private:
  std::byte* original_;
  std::vector<std::byte> bytes_;
  std::vector<std::byte> before_;
};

struct GuardedArray {
  const BatchArray& array;
  size_t size;
  Guarded copy;
};

}  // namespace

scoria_status Monitor::pass(std::string_view hook, void* args, const Callee& callee) {
  if (order_batch && hook.starts_with("job-order.")) args = &*order_batch;
  if (hook == "create") replace_host_table(*static_cast<scoria_create_args*>(args));
  ServiceLog::get().in_trial =
      hook == "observe.placement" && static_cast<scoria_placement_args*>(args)->trial != 0;

  const auto size = field_at<uint32_t>(args, 0);
  const uint32_t extra = plays_later_host ? later_fields_size : 0;
  Guarded copy(args, size, extra);
  copy.set(0, size + extra);
  std::forward_list<GuardedArray> arrays;
  for (const BatchArray& array : batch_arrays) {
    if (!hook.starts_with(array.hooks)) continue;
    const size_t bytes = field_at<uint32_t>(args, array.count_offset) * array.item_size;
    arrays.push_front({array, bytes, Guarded(field_at<void*>(args, array.offset), bytes)});
    copy.set(array.offset, arrays.front().copy.data());
  }

  const scoria_status status = callee(copy.data());

  for (const OutFields& fields : out_fields) {
    if (hook.starts_with(fields.hooks)) copy.accept(fields.start, fields.end);
  }
  if (const auto offset = copy.stray_write())
    note_stray_write(hook, concat("byte ", *offset, " of its argument struct, which is no output"));
  for (auto& [array, bytes, items] : arrays) {
    if (array.is_output) items.accept(0, bytes);
    const std::optional<ptrdiff_t> offset = items.stray_write();
    if (!offset) continue;
    const auto item_size = static_cast<ptrdiff_t>(array.item_size);
    const ptrdiff_t index = (*offset < 0 ? *offset + 1 - item_size : *offset) / item_size;
    note_stray_write(hook, concat(array.name, "[", index, "] in a batch of ", bytes / array.item_size));
  }
  if (status != SCORIA_SKIP && hook != "create") answering_hooks_.emplace(hook);
  return status;
}

void Monitor::replace_host_table(scoria_create_args& args) {
  scoria_host watched = *args.host;
  ServiceLog::intercept(watched);
  if (plays_later_host) watched.struct_size += later_fields_size;
  std::byte* table = host_tables_.emplace_front(watched.struct_size).data();
  std::memcpy(table, &watched, args.host->struct_size);
  args.host = reinterpret_cast<const scoria_host*>(table);
}

void Monitor::note_fault(std::string_view hook, std::string_view cause) {
  if (fault_.empty()) fault_ = concat("it failed in ", hook, ": ", cause);
}

void Monitor::expect_no_fault() const {
  if (!fault_.empty()) fail(fault_);
}

void Monitor::note_stray_write(std::string_view hook, std::string_view place) {
  if (stray_write_.empty()) stray_write_ = concat(hook, " wrote to ", place);
}

}  // namespace scoria::host::verify
