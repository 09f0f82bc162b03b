#include "tools/simulate/outcome_text.hpp"

#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

class Writer {
 public:
  explicit Writer(const TextSink& sink) : sink_(sink) {}

  void render(const Outcome& outcome) {
    section("{\n  \"pods\": [", outcome.pods);
    section(",\n  \"podGroups\": [", outcome.groups);
    section(",\n  \"queues\": [", outcome.queues);
    json_ += "\n}\n";
    sink_(json_);
  }

 private:
  template <typename Item>
  void section(std::string_view opening, const std::vector<Item>& items) {
    json_ += opening;
    for (const Item& item : items) {
      json_ += &item == items.data() ? "\n    " : ",\n    ";
      write(item);
      if (json_.size() < text_piece_bytes) continue;
      sink_(json_);
      json_.clear();
    }
    json_ += items.empty() ? "]" : "\n  ]";
  }

  void member(std::string_view lead, std::string_view words) {
    json_ += lead;
    append_json_string(json_, words);
  }

  void member(std::string_view lead, const StringPairs& pairs) {
    json_ += lead;
    json_ += '{';
    for (const auto& pair : pairs) {
      member(&pair == pairs.data() ? "" : ", ", pair.first);
      member(": ", pair.second);
    }
    json_ += '}';
  }

  void write(const DeviceOutcome& device) {
    member(R"({"container": )", device.container);
    member(R"(, "backend": )", device.backend);
    member(R"(, "id": )", device.id);
    json_ += concat(R"(, "memoryMiB": )", device.memory_mib, R"(, "cores": )", device.cores, "}");
  }

  void write(const PodOutcome& pod) {
    member(R"({"namespace": )", pod.namespace_name);
    member(R"(, "name": )", pod.name);
    member(R"(, "queue": )", pod.queue);
    member(R"(, "state": )", name_of(pod.fate));
    member(R"(, "node": )", pod.node);
    json_ += R"(, "devices": [)";
    for (const DeviceOutcome& device : pod.devices) {
      if (&device != pod.devices.data()) json_ += ", ";
      write(device);
    }
    json_ += R"(], "annotations": {)";
    const Value annotations = pod.annotations.root();
    for (const Value each : annotations) {
      member(each.raw() == annotations.at(0).raw() ? "" : ", ", each.key());
      member(": ", each.text());
    }
    member(R"(}, "reason": )", pod.reason);
    if (pod.bound_at) member(R"(, "boundAt": )", format_time(*pod.bound_at));
    json_ += '}';
  }

  void write(const GroupOutcome& group) {
    member(R"({"namespace": )", group.namespace_name);
    member(R"(, "name": )", group.name);
    member(R"(, "queue": )", group.queue);
    member(R"(, "phase": )", name_of(group.phase));
    member(R"(, "reason": )", group.reason);
    json_ += '}';
  }

  void write(const QueueOutcome& queue) {
    member(R"({"name": )", queue.name);
    member(R"(, "allocated": )", queue.allocated);
    member(R"(, "inqueue": )", queue.inqueue);
    member(R"(, "deserved": )", queue.deserved);
    json_ += '}';
  }

  const TextSink& sink_;
  std::string json_;
};

}  // namespace

void write_json(const Outcome& outcome, const TextSink& sink) {
  Writer(sink).render(outcome);
}

}  // namespace scoria::host
