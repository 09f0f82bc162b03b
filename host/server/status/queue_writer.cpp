#include "server/status/queue_writer.hpp"

#include "server/api/api.hpp"

namespace scoria::host {
namespace {

constexpr std::chrono::seconds between_reviews(1);

using AmountTexts = std::map<std::string_view, std::string>;

// Volcano's tools expect cpu and memory even in an empty queue.
AmountTexts spell(Amounts amounts, const ResourceTable& resources) {
  AmountTexts texts{{"cpu", "0"}, {"memory", "0"}};
  for (const auto [resource, quantity] : amounts) {
    if (quantity.positive()) texts[resources.name(resource)] = resources.format(resource, quantity);
  }
  return texts;
}

AmountTexts read_amounts(Value list) {
  AmountTexts texts;
  for (const Value amount : list) texts[amount.key()] = amount.text();
  return texts;
}

}  // namespace

void QueueWriter::queues_changed() {
  if (std::exchange(review_planned_, true)) return;
  timer_.set(next_review_, [this] {
    review_planned_ = false;
    next_review_ = context().env.now() + between_reviews;
    review(QueueTree::root_name);  // First, since Volcano's webhook refuses a queue whose parent is missing.
    for (const auto& [name, queue] : context().cluster.queues.all()) review(name);
  });
}

void QueueWriter::set_listed(bool listed) {
  listed_ = listed;
  queues_changed();
}

std::optional<ObjectWriter::Write> QueueWriter::compose(const std::string& name) {
  const Queue* queue = context().cluster.queues.find(name);
  if (queue == nullptr || context().settings.trial) return std::nullopt;
  if (!queue->has_object()) return creation(name);

  const Meta& meta = queue->object.meta;
  const Value old = meta.document.root()["status"];
  const AmountTexts allocated =
      spell(context().cluster.shown(queue->allocated.sums()), context().cluster.resources);
  if (read_amounts(old["allocated"]) == allocated) return std::nullopt;

  // The state stays as it is, even if there is none. Writing it would take it from Volcano's controller.
  JsonObject status(old);
  status.object("allocated", JsonObject::of(allocated));
  const std::string path = kube::object_path(api::queues, "", name, "status");
  return Write{.request = api::put_status(path, meta.document.root(), status),
               .version = std::string(api::version_of(meta.document)),
               .gist = meta.uid + JsonObject::of(allocated).json()};
}

std::optional<ObjectWriter::Write> QueueWriter::creation(const std::string& name) const {
  const bool is_root = name == QueueTree::root_name;
  if (!listed_ || (!is_root && name != context().settings.default_queue)) return std::nullopt;
  JsonObject body;
  body.text("apiVersion", api::queues.api_version)
      .text("kind", "Queue")
      .object("metadata", JsonObject().text("name", name))
      .object("spec", JsonObject().number("weight", 1).raw("reclaimable", is_root ? "false" : "true"));
  return Write{.request = {.method = kube::Method::Post,
                           .path = kube::collection_path(api::queues),
                           .body = body.json()},
               .gist = "create"};
}

}  // namespace scoria::host
