// Adapts the bind hook.
#include "base/json/reader.hpp"
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

struct StepSink {
  const std::vector<ApiKind>& kinds;
  BindStep& step;
};

void add_write(StepSink& sink, const scoria_write* theirs) {
  const auto write = copy_table<scoria_write>(theirs);
  if (write.kind >= sink.kinds.size()) throw std::out_of_range("it wrote to a kind that it does not observe");
  if (write.name.size == 0) throw std::out_of_range("it wrote to an object without a name");
  const std::string_view subresource = text(write.subresource);
  if (!subresource.empty() && subresource != "status")
    throw std::out_of_range(concat("it wrote to the subresource ", subresource));
  std::optional<Document> patch = parse_json(text(write.merge_patch));
  if (!patch || !patch->root().is_object()) throw std::out_of_range("its patch is not a JSON object");
  sink.step.writes.push_back({sink.kinds[write.kind], concat(write.namespace_name), concat(write.name),
                              std::string(subresource), std::move(*patch)});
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
    StepSink target{kinds_, result};
    Sink<StepSink> sink{instance(), target};
    Status status = call(hook, function,
                         {.struct_size = SCORIA_SIZE_THROUGH(scoria_bind_step_args, wait_for),
                          .uid = to_abi(uid),
                          .sink = &sink,
                          .write = Sink<StepSink>::callback<add_write>,
                          .wait_for = Sink<StepSink>::callback<add_awaited>});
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
