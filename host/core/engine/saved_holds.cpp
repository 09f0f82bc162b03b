#include "core/engine/saved_holds.hpp"

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

/// The names are in the order of KeptRoom::Purpose.
constexpr auto purpose_names = std::to_array<std::string_view>({"claimant", "moved-pod", "lost-member"});

JsonObject amounts_object(const ResourceTable& resources, Amounts amounts) {
  JsonObject object;
  for (const auto [resource, quantity] : amounts) object.number(resources.name(resource), quantity.units());
  return object;
}

std::string room_to_json(const Cluster& cluster, const std::string& job_key, const KeptRoom& room) {
  const std::string cards = json_array(room.cards, [&](const CardHold& hold) {
    return concat('[', json_string(cluster.resources.name(cluster.chips[hold.chip].count)), ',', hold.card,
                  ',', hold.tenant.slots, ',', hold.tenant.memory, ',', hold.tenant.cores, ',',
                  static_cast<int64_t>(hold.tenant.partitions), ']');
  });
  return JsonObject()
      .text("job", job_key)
      .text("purpose", purpose_names[room.purpose])
      .text("node", room.node)
      .text("queue", room.queue)
      .text("pod", room.pod_uid)
      .text("movedFor", room.moved_for)
      .object("request", amounts_object(cluster.resources, room.request))
      .object("charge", amounts_object(cluster.resources, room.charge))
      .raw("cards", cards)
      .number("since", room.since)
      .number("until", room.until)
      .json();
}

Resources amounts_from(Cluster& cluster, Value object) {
  Resources amounts;
  for (const Value member : object)
    amounts.add(cluster.resource(member.key()), Quantity(std::max<int64_t>(member.integer().value_or(0), 0)));
  return amounts;
}

std::vector<CardHold> cards_from(Cluster& cluster, Value rows) {
  std::vector<CardHold> cards;
  for (const Value row : rows) {
    const auto number = [row](size_t position) {
      return std::max(parse_integer<int32_t>(row.at(position).text()).value_or(0), 0);
    };
    const std::optional<ChipIndex> chip = cluster.resources.chip(cluster.resource(row.at(0).text()));
    if (!chip) continue;
    cards.push_back({*chip,
                     static_cast<uint32_t>(number(1)),
                     {.slots = number(2),
                      .memory = number(3),
                      .cores = number(4),
                      .partitions = static_cast<uint64_t>(row.at(5).integer().value_or(0))}});
  }
  return cards;
}

bool is_sound_room(Value room) {
  const auto is_time = [](Value field) { return field.integer() >= 0 && field.integer() < unknown_end; };
  return std::ranges::count(purpose_names, room["purpose"].text()) > 0 && is_time(room["since"]) &&
         is_time(room["until"]);
}

/// Whether the room is kept already, or was taken after it was saved.
bool is_known_or_used(const EngineContext& context, const std::string& job_key, const KeptRoom& room) {
  const std::vector<KeptRoom>* known = find_in(context.timetable.kept(), job_key);
  if (known != nullptr && std::ranges::count(*known, room.pod_uid, &KeptRoom::pod_uid) > 0) return true;
  const Job* job = find_in(context.cluster.jobs, job_key);
  return job != nullptr && std::ranges::any_of(job->pods, [&](const Pod* pod) {
           if (pod->object.node_name.empty()) return false;
           if (room.purpose == KeptRoom::Claimant) return pod->object.meta.uid == room.pod_uid;
           return pod->object.meta.uid != room.pod_uid && pod->object.node_name == room.node &&
                  pod->view.scheduled > room.since;
         });
}

void restore_room(EngineContext& context, Value json) {
  const std::string job_key(json["job"].text());
  KeptRoom room{.purpose = static_cast<KeptRoom::Purpose>(
                    std::ranges::find(purpose_names, json["purpose"].text()) - purpose_names.begin()),
                .node = concat(json["node"].text()),
                .queue = concat(json["queue"].text()),
                .pod_uid = concat(json["pod"].text()),
                .moved_for = concat(json["movedFor"].text()),
                .since = *json["since"].integer(),
                .until = *json["until"].integer()};
  if (room.until <= context.now() || is_known_or_used(context, job_key, room)) return;
  room.request = amounts_from(context.cluster, json["request"]);
  room.charge = amounts_from(context.cluster, json["charge"]);
  room.cards = cards_from(context.cluster, json["cards"]);
  context.timetable.keep(job_key, std::move(room));
}

}  // namespace

std::string holds_to_json(const EngineContext& context) {
  std::vector<std::string> rooms;
  for (const auto& [job_key, kept] : context.timetable.kept()) {
    for (const KeptRoom& room : kept) rooms.push_back(room_to_json(context.cluster, job_key, room));
  }
  JsonObject borrowers;
  for (const Job* job : context.timetable.holders()) {
    if (!job->borrowers.empty()) borrowers.raw(job->key, json_array(job->borrowers, json_string));
  }
  JsonObject displaced;
  for (const auto& [job_key, time] : context.timetable.displaced()) displaced.number(job_key, time);
  return JsonObject()
      .raw("rooms", json_array(rooms))
      .object("borrowers", borrowers)
      .object("displaced", displaced)
      .json();
}

bool restore_holds(EngineContext& context, Value json) {
  const Value rooms = json["rooms"];
  if (!rooms.is_array() || !std::all_of(rooms.begin(), rooms.end(), is_sound_room)) return false;
  for (const Value room : rooms) restore_room(context, room);
  for (const Value entry : json["borrowers"]) {
    Job* job = find_in(context.cluster.jobs, entry.key());
    if (job == nullptr) continue;
    job->borrowers.clear();
    for (const Value uid : entry) job->borrowers.emplace_back(uid.text());
    std::ranges::sort(job->borrowers);
    context.timetable.mark_stale(*job);
  }
  for (const Value entry : json["displaced"]) {
    context.timetable.note_displaced(concat(entry.key()),
                                     std::clamp<Millis>(entry.integer().value_or(0), 0, context.now()));
  }
  return true;
}

}  // namespace scoria::host
