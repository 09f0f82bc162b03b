#include "geometry.hpp"

namespace {

using namespace scoria;
using namespace scoria::device;

using namespace scoria::volcano;

constexpr std::string_view group_policy_key = "volcano.sh/vgpu-podgroup-policy";
constexpr std::string_view phase_key = "volcano.sh/bind-phase";

/// Pods that have all these labels do not share a card.
struct ExclusiveRule {
  std::vector<std::pair<std::string, std::string>> labels;

  bool matches(const Pod& pod) const {
    return std::all_of(labels.begin(), labels.end(), [&pod](const auto& label) {
      const Value value = Value(pod.labels)[label.first];
      return value && value.text() == label.second;
    });
  }
};

struct VgpuRequest : Request {
  uint64_t shunned_job = 0;
  std::vector<const ExclusiveRule*> rules;

  bool shuns(const Pod& pod) const {
    return (pod.job != nullptr && pod.job->id == shunned_job) ||
           std::any_of(rules.begin(), rules.end(),
                       [&pod](const ExclusiveRule* rule) { return rule->matches(pod); });
  }
};

struct VgpuBoard : Board {
  std::vector<const Geometry*> geometries;  ///< By card. Null unless it is in MIG mode.
};

const Geometry* geometry_of(const Board& board, const Grant& grant) {
  return board.carves_partitions ? static_cast<const VgpuBoard&>(board).geometries[grant.card] : nullptr;
}

/// Memory is in the resource's unit in every annotation too.
class VgpuChip : public Chip {
 public:
  VgpuChip(Host host, Model model, std::vector<Geometry> geometries, std::vector<ExclusiveRule> rules)
      : Chip(host, std::move(model)), geometries_(std::move(geometries)), rules_(std::move(rules)) {}

  /// "id,count,memory,type,health,mode:" for each card. The last one's mode is the node's.
  std::unique_ptr<Board> discover(const Node& /*node*/, std::string_view annotation) const override {
    auto board = std::make_unique<VgpuBoard>();
    for (const std::string_view entry : split(annotation, ':')) {
      const std::vector<std::string_view> fields = split(entry, ',');
      if (fields.size() == 1) continue;
      if (fields.size() < 6) refuse(excerpt(entry), " does not have 6 fields");
      const auto number = [](std::string_view digits) {
        return std::max(0, parse_integer<int32_t>(digits).value_or(0));
      };
      board->cards.push_back(
          {.id = std::string(fields[0]),
           .slots = number(fields[1]),
           .memory = checked_amount("memory", Quantity(number(fields[2])) * model().memory_unit),
           .cores = whole_percent,
           .model = std::string(fields[3]),
           .healthy = parse_boolean(fields[4]) == true});
      board->carves_partitions = fields[5] == "mig";
    }
    if (board->carves_partitions) {
      for (Card& card : board->cards) board->geometries.push_back(switch_to_mig(card));
    }
    return board;
  }

  void sign(const Pod& pod, Signature signature) const override {
    if (const uint64_t job = shunned_job(pod); job != 0) signature.add_text(std::to_string(job));
    for (const ExclusiveRule& rule : rules_) signature.add_text(rule.matches(pod) ? "y" : "n");
  }

  std::unique_ptr<Request> new_request(const Pod& pod) const override {
    auto request = std::make_unique<VgpuRequest>();
    request->shunned_job = shunned_job(pod);
    for (const ExclusiveRule& rule : rules_) {
      if (rule.matches(pod)) request->rules.push_back(&rule);
    }
    return request;
  }

  Demand read(const Pod& pod, const Container& container) const override {
    Demand demand = Chip::read(pod, container);
    if (container.is_init())
      container.reject(model().count_resource, "cannot be served to an init container");
    // Unlike HAMi, Volcano lets a percentage win.
    if (demand.percent > 0) demand.memory = 0;
    return demand;
  }

  Verdict adjust(const Trial& trial, const Demand& /*demand*/, const Usage& card,
                 Offer& offer) const override {
    Grant& grant = offer.grant;
    if (model().memory_unit > 1) grant.memory = in_units(grant.memory) * model().memory_unit;
    if (const Geometry* geometry = geometry_of(trial.board, grant)) {
      if (const Verdict verdict = geometry->place(card, grant); verdict != Verdict::Fits) return verdict;
    }
    const auto& request = static_cast<const VgpuRequest&>(trial.request);
    if (request.shunned_job == 0 && request.rules.empty()) return Verdict::Fits;
    for (const scoria_tenant& tenant : tenants_of(card)) {
      if (request.shuns(*tenant.pod)) return Verdict::WrongCompany;
    }
    return Verdict::Fits;
  }

  /// Slots stand for the app containers only, and have ";" between them.
  void encode(const Writer& writer) const override {
    std::string list;
    const uint32_t first = init_count(writer.pod());
    for (uint32_t container = first, count = container_count(writer.pod()); container < count; ++container) {
      if (container > first) list += ';';
      append_slot(list, writer, container);
    }
    write_lists(writer, list);
    write_progress(writer,
                   {"volcano.sh/vgpu-node", "volcano.sh/vgpu-time", "volcano.sh/bind-time", phase_key});
  }

  /// The list shows what was asked for, even if an instance is larger.
  void append(std::string& list, const Writer& writer, const Grant& grant) const override {
    const Geometry* geometry = geometry_of(writer.board, grant);
    const int32_t asked = writer.request.demand_of(grant).memory_on(writer.cards[grant.card]);
    append_entry(list,
                 concat(writer.card_of(grant).id, geometry != nullptr ? geometry->suffix_of(grant) : ""),
                 "NVIDIA", in_units(asked), grant.cores);
  }

  std::vector<Entry> decode(const Record& record) const override {
    const std::string_view list = record.annotations[model().lists.allocated].text();
    std::vector<Entry> entries = read_list(list, BadEntries::Skip);
    const auto slots = static_cast<uint32_t>(std::count(list.begin(), list.end(), ';') + 1);
    find_containers(record.pod, entries, init_count(record.pod), slots);
    return entries;
  }

  void restore(const Record& record, std::span<Entry> entries) const override {
    for (Entry& entry : entries) {
      Grant& grant = entry.grant;
      const int64_t all = record.board.cards[grant.card].memory;
      grant.memory = static_cast<int32_t>(std::min(int64_t{grant.memory} * model().memory_unit, all));
      const Geometry* geometry = geometry_of(record.board, grant);
      if (geometry != nullptr && !geometry->restore(entry.id, grant)) grant.partitions = all_partitions;
    }
  }

  bool served(Value annotations) const override {
    return annotations[phase_key].text() == "failed" || list_is_used_up(annotations);
  }

 private:
  int32_t in_units(int32_t memory) const { return std::max(1, memory / model().memory_unit); }

  static uint64_t shunned_job(const Pod& pod) {
    return pod.job != nullptr && Value(pod.annotations)[group_policy_key].text() == "spread" ? pod.job->id
                                                                                             : 0;
  }

  /// A model with no geometry stays shared in software.
  const Geometry* switch_to_mig(Card& card) const {
    for (const Geometry& geometry : geometries_) {
      if (!geometry.covers(card.model)) continue;
      card.mode = "mig";
      card.memory = geometry.memory();
      return &geometry;
    }
    return nullptr;
  }

  std::vector<Geometry> geometries_;
  std::vector<ExclusiveRule> rules_;
};

std::vector<Geometry> read_geometries(Value rows) {
  std::vector<Geometry> geometries;
  for (const Value row : rows) geometries.emplace_back(row);
  return geometries;
}

std::vector<ExclusiveRule> read_rules(Value tables) {
  std::vector<ExclusiveRule> rules;
  for (const Value table : tables) {
    if (!table.is_object() || table.empty()) refuse("each rule must be a table of labels");
    ExclusiveRule& rule = rules.emplace_back();
    for (const Value label : table) rule.labels.emplace_back(label.key(), label.text());
  }
  return rules;
}

class VolcanoVgpu : public Backend {
 public:
  static Description describe() {
    return description(
        "volcano-vgpu", "NVIDIA GPUs under Volcano's vGPU device plugin",
        {count_argument("volcano.sh/vgpu-number", "volcano:nvidia"),
         memory_argument("volcano.sh/vgpu-memory", "volcano:nvidia"),
         cores_argument("volcano.sh/vgpu-cores", "volcano:nvidia"),
         text_argument("percent_resource", "volcano.sh/vgpu-memory-percentage",
                       "The resource for memory in per cent", "volcano:nvidia.resourceMemoryPercentageName"),
         factor_argument("volcano:nvidia.gpuMemoryFactor"),
         {"mig_geometries", SCORIA_ARGUMENT_LIST, std::string(shipped_geometries),
          "How each model can be cut, with the keys of Volcano's table", "volcano:nvidia.knownMigGeometries"},
         {"exclusive_rules", SCORIA_ARGUMENT_LIST, "[]",
          "Tables of labels. Pods that match the same one share no card", "deviceshare.GPUExclusiveRules"}},
        {.device_policy = "deviceshare.SchedulePolicy",
         .node_policy = "deviceshare.SchedulePolicy",
         .lock_seconds = ""});
  }

  VolcanoVgpu(Host host, Value arguments) : Backend(host, arguments) {
    add<VgpuChip>({.word = "vGPU",
                   .count_resource = resource_from(arguments, "count_resource"),
                   .memory_resource = resource_from(arguments, "memory_resource"),
                   .cores_resource = resource_from(arguments, "cores_resource"),
                   .percent_resource = resource_from(arguments, "percent_resource"),
                   .memory_unit = factor_from(arguments),
                   .register_key = "volcano.sh/node-vgpu-register",
                   .lists = {.allocated = "volcano.sh/vgpu-ids-new",
                             .to_allocate = "volcano.sh/devices-to-allocate",
                             .read_in_any_phase = true},
                   .selectors = uuid_selectors("volcano.sh/vgpu-") +
                                use_and_nouse(SelectorKey::Model, "nvidia.com/", "gputype") +
                                SelectorKeys{{"volcano.sh/vgpu-mode", SelectorKey::Mode, true}},
                   .binding = {SCORIA_HANDOVER_TIME_LOCK, "hamivgpu"},
                   .serves = {.several_containers = false}},
                  read_argument(arguments, "mig_geometries", read_geometries),
                  read_argument(arguments, "exclusive_rules", read_rules));
  }
};

}  // namespace

SCORIA_EXPORT(VolcanoVgpu)
