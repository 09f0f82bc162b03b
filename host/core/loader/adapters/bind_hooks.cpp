// Adapts the bind hook.
#include "base/json/reader.hpp"
#include "core/hooks/bind_steps.hpp"
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

struct StepSink {
  const std::vector<ApiKind>& kinds;
  BindStep& step;
  const Cluster& cluster;
  std::string_view uid;
};

Document patch_of(std::string_view json) {
  std::optional<Document> patch = parse_json(json);
  if (!patch || !patch->root().is_object()) throw std::out_of_range("its patch is not a JSON object");
  return std::move(*patch);
}

template <ObjectWrite::Verb Verb>
void add_write(StepSink& sink, const scoria_write* theirs) {
  const auto write = copy_table<scoria_write>(theirs);
  if (write.kind >= sink.kinds.size()) throw std::out_of_range("it wrote to a kind that it does not observe");
  if (write.name.size == 0) throw std::out_of_range("it wrote to an object without a name");
  const std::string_view subresource = text(write.subresource);
  if (!subresource.empty() && subresource != "status")
    throw std::out_of_range(concat("it wrote to the subresource ", subresource));
  sink.step.writes.push_back({sink.kinds[write.kind], concat(write.namespace_name), concat(write.name),
                              std::string(subresource), patch_of(text(write.merge_patch)), Verb});
}

void add_pod_status(StepSink& sink, scoria_str merge_patch) {
  const Pod* pod = find_in(sink.cluster.pods, sink.uid);
  if (pod == nullptr) return;
  const ObjectName name = name_of(pod->object.meta);
  const Document status = patch_of(text(merge_patch));
  ObjectWrite write{
      .kind = {"v1", "Pod", "pods"},
      .namespace_name = name.namespace_name,
      .name = name.name,
      .subresource = "status",
      .merge_patch = DocumentBuilder().begin_object().key("status").copy(status.root()).end().finish(),
      .pod_uid = name.uid};
  if (PatchedObject(sink.cluster, write).problem.empty()) sink.step.writes.push_back(std::move(write));
}

void add_awaited(StepSink& sink, scoria_str what) {
  if (sink.step.awaited.empty()) sink.step.awaited = what.size > 0 ? text(what) : "a plugin";
}

class BindAdapter final : public Adapter<BindHook, scoria_bind> {
 public:
  BindAdapter(Instance& instance, const scoria_bind& table)
      : Adapter(instance, table), kinds_(observed_kinds(instance)) {
    require(table.begin, "bind", "begin");
    require(table.advance, "bind", "advance");
    require(table.end, "bind", "end");
  }

  Status begin(const Pod& pod) override {
    return call("bind.begin", table().begin,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_bind_begin_args, node),
                 .pod = &pod.view,
                 .node = &pod.allocation.node->view});
  }

  BindStep advance(std::string_view uid) override { return step("bind.advance", table().advance, uid); }

  BindStep undo(std::string_view uid) override {
    return table().undo != nullptr ? step("bind.undo", table().undo, uid) : BindStep();
  }

  void end(std::string_view uid) override {
    instance().tell("bind.end", [&] { table().end(self(), to_abi(uid)); });
  }

 private:
  BindStep step(const char* hook, decltype(scoria_bind::advance) function, std::string_view uid) {
    BindStep result;
    StepSink target{kinds_, result, cluster(), uid};
    Sink<StepSink> sink{instance(), target};
    Status status = call(hook, function,
                         {.struct_size = SCORIA_SIZE_THROUGH(scoria_bind_step_args, set_pod_status),
                          .uid = to_abi(uid),
                          .sink = &sink,
                          .write = Sink<StepSink>::callback<add_write<ObjectWrite::Update>>,
                          .wait_for = Sink<StepSink>::callback<add_awaited>,
                          .create = Sink<StepSink>::callback<add_write<ObjectWrite::Create>>,
                          .remove = Sink<StepSink>::callback<add_write<ObjectWrite::Delete>>,
                          .set_pod_status = Sink<StepSink>::callback<add_pod_status>});
    return status.kind == Status::Yes ? result : BindStep{std::move(status)};
  }

  std::vector<ApiKind> kinds_;
};

}  // namespace

void add_bind_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_bind>(SCORIA_BIND))
    hooks.binds.push_back(std::make_unique<BindAdapter>(instance, *table));
}

}  // namespace scoria::host
