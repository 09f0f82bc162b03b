#include "core/model/listed_accelerators.hpp"

#include <algorithm>

#include "core/model/card_register.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view mig_mark = "/mig-";
constexpr std::string_view mig_model_mark = "-MIG-";
/// It keeps the products of counts far from overflow.
constexpr int64_t most_listed = 1 << 24;

bool has_text(std::string_view words, std::string_view part) {
  return words.find(part) != std::string_view::npos;
}

std::string_view without_suffix(std::string_view words, std::string_view suffix) {
  return words.substr(0, words.size() - (words.ends_with(suffix) ? suffix.size() : 0));
}

/// Returns what follows the mark, or nothing if there is none.
std::string_view text_after(std::string_view words, std::string_view mark) {
  return has_text(words, mark) ? words.substr(words.find(mark) + mark.size()) : "";
}

int64_t listed_number(std::string_view digits) {
  return std::clamp<int64_t>(parse_integer(digits).value_or(0), 0, most_listed);
}

/// Returns the number that stands right before the unit, as 40 does in A100-40GB.
int64_t number_before(std::string_view words, std::string_view unit) {
  if (!has_text(words, unit)) return 0;
  words = words.substr(0, words.rfind(unit));
  return listed_number(words.substr(words.find_last_not_of("0123456789") + 1));
}

/// GPU feature discovery and its likes name their labels after the resource, as it was before time-slicing
/// renamed it.
std::string_view label_about(const Node& node, std::string_view resource, std::string_view suffix) {
  return Value(node.view.labels)[concat(without_suffix(resource, ".shared"), suffix)].text();
}

std::string_view product_of(const Node& node, std::string_view resource) {
  const std::string_view product = label_about(node, resource, ".product");
  return !product.empty() ? product : label_about(node, resource, ".product-name");
}

/// Returns the resource of the whole cards that a MIG resource is cut from.
std::string whole_resource_of(std::string_view resource) {
  return concat(resource.substr(0, resource.find('/')), "/gpu");
}

bool is_accelerator(const Node& node, std::string_view resource) {
  constexpr auto names = std::to_array<std::string_view>(
      {"/gpu", "/tpu", "/npu", "/dcu", "/mlu", "/gcu", "/gaudi", "/neuron", "/i915", "/xe"});
  const std::string_view name = without_suffix(resource, ".shared");
  return std::ranges::any_of(names, [name](std::string_view end) { return name.ends_with(end); }) ||
         has_text(name, mig_mark) || (has_text(name, "/Ascend") && !has_text(name, "-")) ||
         !product_of(node, name).empty();
}

/// A resource whose count stands for accelerators.
struct ListedCount {
  NodeAccelerators kind;
  std::string_view name;
  int64_t installed = 0;  ///< It includes the unhealthy ones.
  int64_t replicas = 1;   ///< So many of the count are one card, or one MIG instance.
  std::string_view profile;
  int64_t slices = 0;  ///< One MIG instance has so many compute slices. It is 0 without MIG.
};

int64_t installed_count(const Node& node, Resource resource, std::string_view name) {
  const Quantity listed = node.object.allocatable[resource];
  const Value capacity = Value(node.view.object)["status"]["capacity"][name];
  const Quantity installed = std::max(parse_quantity(Unit::Count, capacity.text()).value_or(listed), listed);
  return std::clamp<int64_t>(installed.units(), 0, most_listed);
}

/// Returns a MIG profile, such as 3g.20gb, or nothing.
std::string_view profile_of(const Node& node, std::string_view resource) {
  if (has_text(resource, mig_mark)) return text_after(resource, mig_mark);
  const std::string_view in_product = text_after(product_of(node, resource), mig_model_mark);
  return !in_product.empty() ? in_product
                             : Value(node.view.labels)["cloud.google.com/gke-gpu-partition-size"].text();
}

ListedCount read_count(const Node& node, Resource resource, std::string_view name) {
  ListedCount count{.kind = {.resources = {resource}, .model = std::string(model_by_labels(node, name))},
                    .name = name,
                    .installed = installed_count(node, resource, name),
                    .profile = profile_of(node, name)};
  // A node that lists more than it has cards lists slots.
  const int64_t cards = listed_number(label_about(node, name, ".count"));
  const Value gke_replicas = Value(node.view.labels)["cloud.google.com/gke-max-shared-clients-per-gpu"];
  count.replicas =
      std::max({listed_number(label_about(node, name, ".replicas")), listed_number(gke_replicas.text()),
                cards > 0 ? count.installed / cards : 0, int64_t{1}});
  count.slices = std::min<int64_t>(
      std::max(number_before(count.profile, "g."), listed_number(label_about(node, name, ".slices.gi"))), 7);
  return count;
}

/// Sets the size of one of the count, and from it the cards.
void set_size(const Node& node, ListedCount& count, int64_t factor, int64_t divisor) {
  NodeAccelerators& kind = count.kind;
  kind.factor = factor;
  kind.divisor = divisor;
  const Quantity installed(count.installed);
  kind.total = kind.physical(installed * SCORIA_WHOLE_CARD);
  kind.healthy =
      kind.physical(std::min(node.object.allocatable[kind.resources.front()], installed) * SCORIA_WHOLE_CARD);
}

int64_t divided_up(int64_t amount, int64_t divisor) {
  return (amount + divisor - 1) / divisor;
}

/// Returns how many cards have been cut into these instances, of which there are so many compute slices.
int64_t count_mig_cards(const Node& node, std::span<ListedCount* const> counts, int64_t slices,
                        int64_t whole_cards) {
  const ListedCount& first = *counts.front();
  const int64_t per_card = has_text(first.kind.model, "A30") ? 4 : 7;
  int64_t fewest = divided_up(slices, per_card);
  if (counts.size() == 1) {
    int64_t instances = per_card / first.slices;
    const int64_t card_memory = number_before(first.kind.model, "GB");
    const int64_t memory = number_before(first.profile, "gb");
    if (card_memory > 0 && memory > 0) instances = std::min(instances, card_memory / memory);
    fewest = divided_up(first.installed / first.replicas, std::max<int64_t>(instances, 1));
  }
  // With the mixed strategy, a label counts all the cards, even those that have no instance. No usual layout
  // takes fewer than four slices of a card.
  const int64_t labelled =
      listed_number(label_about(node, whole_resource_of(first.name), ".count")) - whole_cards;
  return has_text(first.name, mig_mark) && labelled > fewest && labelled * 4 <= slices ? labelled : fewest;
}

/// The instances share their cards by compute slices, so that they add up to whole cards in any layout.
void size_mig_instances(const Node& node, std::vector<ListedCount>& counts) {
  std::vector<ListedCount*> cut;
  int64_t slices = 0;
  for (ListedCount& count : counts) {
    if (count.slices == 0 || count.installed < count.replicas) continue;
    cut.push_back(&count);
    slices += count.installed / count.replicas * count.slices;
  }
  if (cut.empty()) return;
  const std::string whole = whole_resource_of(cut.front()->name);
  int64_t whole_cards = 0;
  for (const ListedCount& count : counts) {
    if (count.slices == 0 && count.name.starts_with(whole)) whole_cards += count.installed / count.replicas;
  }
  const int64_t cards = count_mig_cards(node, cut, slices, whole_cards);
  Quantity rest(cards * SCORIA_WHOLE_CARD);
  for (ListedCount* count : cut) {
    set_size(node, *count, count->slices * cards, slices * count->replicas);
    rest -= count->kind.total;
  }
  // What rounding has left over goes to the last.
  NodeAccelerators& last = cut.back()->kind;
  if (last.healthy.positive()) last.healthy += rest;
  last.total += rest;
}

/// A card's memory or cores may by chance be listed with the same number as its slots.
bool is_part_of_card(std::string_view resource) {
  constexpr auto words = std::to_array<std::string_view>({"mem", "Mem", "core", "Core"});
  return std::ranges::any_of(
      words, [&](std::string_view word) { return has_text(text_after(resource, "/"), word); });
}

/// A register belongs to the resource that lists as many as it has slots.
std::optional<NodeAccelerators> take_register(const Node& node, Resource resource, std::string_view name,
                                              std::vector<CardRegister>& registers) {
  if (registers.empty() || is_part_of_card(name)) return std::nullopt;
  auto cards = std::ranges::find(registers, installed_count(node, resource, name), slots_of);
  if (cards == registers.end())
    cards = std::ranges::find(registers, node.object.allocatable[resource].units(), slots_of);
  if (cards == registers.end()) return std::nullopt;
  const std::string& model = cards->front().model;
  const int64_t healthy = node.object.allocatable[resource].positive()
                              ? std::ranges::count(*cards, true, &RegisteredCard::healthy)
                              : 0;
  NodeAccelerators kind{.resources = {resource},
                        .model = std::string(model.empty() ? model_by_labels(node, name) : model),
                        .factor = std::ssize(*cards),
                        .divisor = slots_of(*cards),
                        .total = Quantity(std::ssize(*cards) * SCORIA_WHOLE_CARD),
                        .healthy = Quantity(healthy * SCORIA_WHOLE_CARD)};
  registers.erase(cards);
  return kind;
}

}  // namespace

std::string_view model_by_labels(const Node& node, std::string_view resource) {
  std::string_view model = product_of(node, resource);
  if (model.empty() && has_text(resource, mig_mark)) model = product_of(node, whole_resource_of(resource));
  for (const std::string_view key : {"node.kubernetes.io/npu.chip.name", "cloud.google.com/gke-accelerator",
                                     "k8s.amazonaws.com/accelerator", "accelerator"}) {
    if (model.empty()) model = Value(node.view.labels)[key].text();
  }
  // The card is the same, however it is shared.
  model = without_suffix(model.substr(0, model.find(mig_model_mark)), "-SHARED");
  return model.empty() ? resource : model;
}

bool has_count_label(const Node& node, std::string_view resource) {
  return !label_about(node, resource, ".count").empty();
}

std::vector<NodeAccelerators> listed_accelerators(const Cluster& cluster, const Node& node,
                                                  std::span<const Resource> resources) {
  std::vector<NodeAccelerators> kinds;
  if (resources.empty()) return kinds;
  std::vector<CardRegister> registers = card_registers_of(node);
  std::vector<ListedCount> counts;
  for (const Resource resource : resources) {
    const std::string& name = cluster.resources.name(resource);
    const bool has_backend = cluster.resources.chip(resource).has_value();
    if (auto kind = has_backend ? std::nullopt : take_register(node, resource, name, registers)) {
      kinds.push_back(std::move(*kind));
    } else if (has_backend || is_accelerator(node, name)) {
      ListedCount& count = counts.emplace_back(read_count(node, resource, name));
      set_size(node, count, 1, count.replicas);
    }
  }
  size_mig_instances(node, counts);
  for (ListedCount& count : counts) kinds.push_back(std::move(count.kind));
  return kinds;
}

}  // namespace scoria::host
