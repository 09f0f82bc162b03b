#include "scoria/device.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

constexpr int32_t gigabyte = 1024;
constexpr std::string_view assigned_key = "enflame.com/gcu-assigned";

struct Profile {
  std::string name;
  std::string id;
  int32_t slices;
  int32_t memory;
  int32_t cores;
};

struct DrsBoard : Board {
  std::vector<Profile> profiles;
  std::vector<std::string> minors;  ///< By card.
};

const DrsBoard& drs_board(const Board& board) {
  return static_cast<const DrsBoard&>(board);
}

/// From {"<slices>g.<GB>gb": id, ...}.
std::vector<Profile> read_profiles(Value listed) {
  std::vector<Profile> profiles;
  int32_t most_slices = 1;
  for (const Value item : listed) {
    const std::string_view name = item.key();
    const size_t dot = name.find("g.");
    if (dot == std::string_view::npos || !name.ends_with("gb")) continue;
    const int32_t slices = read_number("a profile's slices", name.substr(0, dot), 1);
    const Quantity size(read_number("a profile's memory", name.substr(dot + 2, name.size() - dot - 4), 1));
    profiles.push_back(
        {std::string(name), std::string(item.text()), slices, checked_amount(name, size * gigabyte)});
    most_slices = std::max(most_slices, slices);
  }
  if (profiles.empty()) refuse("it lists no profiles");
  for (Profile& profile : profiles) {
    profile.cores =
        static_cast<int32_t>((int64_t{whole_percent} * profile.slices + most_slices - 1) / most_slices);
  }
  return profiles;
}

/// A container gets one instance of a profile. Each of its slices is a slot, and its tag is the profile.
class DrsChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view annotation) const override {
    const Value parsed = host().parse_json(annotation);
    if (!parsed.is_object()) refuse(excerpt(annotation), " is not a JSON object");
    auto board = std::make_unique<DrsBoard>();
    const Fields fields(parsed);
    board->profiles = read_profiles(fields["profiles"]);
    int32_t memory = 0;
    for (const Profile& profile : board->profiles) memory = std::max(memory, profile.memory);
    for (const Value item : fields.array("devices")) {
      const Fields device(item);
      const auto position = static_cast<int32_t>(board->cards.size());
      const int32_t index =
          device["index"].text().empty() ? position : read_number("index", device["index"].text());
      board->cards.push_back({.id = concat(node.name, "-enflame-drs-", index),
                              .slots = read_number("capacity", device["capacity"].text(), 1),
                              .memory = memory,
                              .cores = whole_percent,
                              .index = index});
      allow_for_rounding(board->cards.back());
      const std::string_view minor = device["minor"].text();
      board->minors.push_back(minor.empty() ? std::to_string(index) : std::string(minor));
    }
    return board;
  }

  /// The variant is the number of slices, if the container names one. Only a node can tell whether the memory
  /// is in MiB or in GB, so until then it counts as MiB, which is the least that it can mean.
  Demand read(const Pod& /*pod*/, const Container& container) const override {
    const Model& names = model();
    Demand by_size{.count = 1,
                   .memory = container.memory(names.memory_resource, 1),
                   .cores = container.amount(names.cores_resource, 1, whole_percent).value_or(0),
                   .shares_time = false};
    if (!container.wants(names.count_resource) || (count_in(container) == 1 && is_sized(container)))
      return by_size;
    return {.count = 1, .shares_time = false, .variant = static_cast<uint32_t>(count_in(container))};
  }

  /// An amount in only one of limits and requests goes into both. The kubelet calls the node plugin only for
  /// slices, so a container that asks by size gets a limit of one. The plugin cuts the profile that it is
  /// told.
  void mutate(const Mutation& mutation, const Request& /*request*/) const override {
    for (const std::string* name :
         {&model().count_resource, &model().memory_resource, &model().cores_resource}) {
      mutation.deny_zero(*name);
      for (const Container& container : mutation.containers()) {
        if (const auto amount = container.large_amount(*name))
          mutation.set_limit(container, {*name, *amount});
      }
    }
    for (const Container& container : mutation.containers()) {
      if (is_sized(container) && !container.wants(model().count_resource))
        mutation.set_limit(container, {model().count_resource, 1});
    }
  }

  Verdict adjust(const Trial& trial, const Demand& demand, const Usage& card, Offer& offer) const override {
    // As in HAMi, a number above twice the largest profile's GB is MiB.
    const int64_t memory =
        int64_t{demand.memory} * (demand.memory > 2 * (card.memory / gigabyte) ? 1 : gigabyte);
    const std::vector<Profile>& profiles = drs_board(trial.board).profiles;
    const Profile* best = nullptr;
    for (const Profile& profile : profiles) {
      if (demand.variant != 0 && static_cast<uint32_t>(profile.slices) != demand.variant) continue;
      if (profile.memory < memory || profile.cores < demand.cores) continue;
      if (best == nullptr ||
          std::pair(profile.slices, profile.memory) < std::pair(best->slices, best->memory)) {
        best = &profile;
      }
    }
    if (best == nullptr) return demand.variant != 0 ? Verdict::NoProfile : Verdict::TooSmall;
    offer.grant.slots = best->slices;
    offer.grant.memory = best->memory;
    offer.grant.cores = best->cores;
    offer.grant.tag = static_cast<uint32_t>(best - profiles.data());
    return Verdict::Fits;
  }

  void encode(const Writer& writer) const override {
    Chip::encode(writer);
    const DrsBoard& board = drs_board(writer.board);
    std::string containers;
    for (const Grant& grant : writer.grants) {
      const Profile& profile = board.profiles[grant.tag];
      add_item(containers,
               concat(json_string(container_at(host(), writer.pod(), grant.container).name()),
                      R"(:{"allocated":false,"request":)", profile.slices, R"(,"profileID":)",
                      json_string(profile.id), R"(,"profileName":)", json_string(profile.name), '}'));
    }
    writer.annotate("assigned-containers", concat('{', containers, '}'));

    const Grant& first = writer.grants.front();
    const std::string index = std::to_string(writer.card_of(first).index);
    writer.annotate(assigned_key, "false");
    writer.annotate("enflame.com/gcu-assigned-time", writer.nanoseconds());
    writer.annotate("enflame.com/gcu-assigned-index", index);
    writer.annotate("enflame.com/gcu-assigned-id", index);
    writer.annotate("enflame.com/gcu-assigned-minor", board.minors[first.card]);
    writer.annotate("enflame.com/gcu-request-size", std::to_string(first.slots));
  }

  void restore(const Record& record, std::span<Entry> entries) const override {
    const std::vector<Profile>& profiles = drs_board(record.board).profiles;
    for (Entry& entry : entries) {
      // The node cuts every instance from the first card, even if the record names others.
      entry.grant.card = entries.front().grant.card;
      for (uint32_t i = 0; i < profiles.size(); ++i) {
        if (profiles[i].memory != entry.grant.memory || profiles[i].cores != entry.grant.cores) continue;
        entry.grant.slots = profiles[i].slices;
        entry.grant.tag = i;
      }
    }
  }

  bool served(Value annotations) const override { return annotations[assigned_key].boolean() == true; }

 private:
  bool is_sized(const Container& container) const {
    return container.wants(model().memory_resource) || container.wants(model().cores_resource);
  }
};

class GcuChip : public Chip {
 public:
  using Chip::Chip;

  std::unique_ptr<Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    return cards_from_count(node, "-GCU-", whole_percent);
  }
};

class Enflame : public Backend {
 public:
  static Description describe() {
    return description(
        "enflame", "Enflame GCUs, whole or as DRS instances",
        {text_argument("count_resource", "enflame.com/gcu", "The resource that counts whole cards",
                       "enflame.resourceNameGCU"),
         text_argument("slice_resource", "enflame.com/drs-gcu",
                       "The resource that counts an instance's slices",
                       "enflame.resourceNameDRSGCU|enflame.resourceNameVGCU"),
         text_argument("memory_resource", "enflame.com/gcu-memory",
                       "The resource for an instance's memory, in GB or MiB",
                       "enflame.resourceNameGCUMemory"),
         text_argument("cores_resource", "enflame.com/gcu-core", "The resource for an instance's cores",
                       "enflame.resourceNameGCUCore")});
  }

  Enflame(Host host, Value arguments) : Backend(host, arguments) {
    add<DrsChip>({.word = "Enflame",
                  .count_resource = resource_from(arguments, "slice_resource"),
                  .memory_resource = resource_from(arguments, "memory_resource"),
                  .cores_resource = resource_from(arguments, "cores_resource"),
                  .memory_unit = gigabyte,
                  .register_key = "enflame.com/gcu-drs-capacity",
                  .lists = record_only("enflame-vgpu"),
                  .selectors = uuid_selectors("enflame.com/"),
                  .binding = {SCORIA_HANDOVER_IN_TURN, ""},
                  .serves = {.init_containers = false, .different_cards = false}});
    add<GcuChip>({.word = "GCU",
                  .count_resource = resource_from(arguments, "count_resource"),
                  .default_cores = whole_percent,
                  .lists = both_lists("enflame-gcu"),
                  .binding = without_lock()});
  }
};

}  // namespace

SCORIA_EXPORT(Enflame)
