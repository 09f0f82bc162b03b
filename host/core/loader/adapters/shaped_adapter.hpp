// Implements the signing and preparing of pods, which predicates, scores and chips have in common.
#pragma once

#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {

template <typename Interface, typename Table>
class ShapedAdapter : public Adapter<Interface, Table> {
 public:
  ShapedAdapter(Instance& instance, const Table& table, void* self, std::string_view table_name)
      : Adapter<Interface, Table>(instance, table, self),
        shaper_(copy_table<scoria_shaper>(table.shaper)),
        sign_name_(lasting_name(concat(table_name, ".sign"))),
        prepare_name_(lasting_name(concat(table_name, ".prepare"))),
        release_name_(lasting_name(concat(table_name, ".release"))) {
    require(shaper_.sign, table_name, "sign");
    require(shaper_.prepare, table_name, "prepare");
  }

  int64_t weight() const final { return this->instance().weight(); }

  Status sign(const Pod& pod, std::string& signature) final {
    using Signature = Sink<std::string>;
    Signature sink{this->instance(), signature};
    const size_t start = signature.size();
    Status status = this->call(sign_name_, shaper_.sign,
                               {.struct_size = SCORIA_SIZE_THROUGH(scoria_sign_args, write_value),
                                .pod = &pod.view,
                                .sink = &sink,
                                .write_text = Signature::callback<write_text>,
                                .write_value = Signature::callback<write_value>});
    last_signed_ = {&pod, NameHash()(std::string_view(signature).substr(start))};
    if (this->instance().quarantine() != nullptr && status.ok()) [[unlikely]]
      status = unless_quarantined(pod, status);
    if (status.kind != Status::Yes) signature.resize(start);
    return status;
  }

  Preparation prepare(const Pod& pod) override {
    scoria_prepare_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_prepare_args, prepared),
                             .pod = &pod.view};
    Status status = this->call(prepare_name_, shaper_.prepare, args);
    PluginData data = this->instance().own(release_name_, args.prepared, shaper_.release, this->self());
    if (status.kind != Status::Yes) return {std::move(status)};
    auto shape = std::make_shared<PreparedShape>(
        PreparedShape{std::move(data), shape_key(pod), name_of(pod.object.meta)});
    last_signed_ = {};
    return {std::move(status), std::move(shape), args.is_volatile != 0};
  }

 protected:
  static const PreparedShape& shape_of(const void* prepared) {
    static thread_local const PreparedShape none;
    return prepared != nullptr ? *static_cast<const PreparedShape*>(prepared) : none;
  }

  /// Makes a call about a shape and one node, or about several nodes if `node` is null.
  template <typename Args>
  Status call_on(const scoria_node* node, const PreparedShape& shape, PreparedShape::Passes& passes,
                 const char* hook, scoria_status (*function)(void*, Args*), std::type_identity_t<Args>& args,
                 Refusal refusal = Refusal::Explained) {
    const Subject subject{.node = node,
                          .shape = &shape,
                          .several_nodes = node == nullptr,
                          .passed_elsewhere = passes.any_but(node)};
    Status status = this->instance().call_about(subject, hook, function, this->self(), args, refusal);
    if (status.kind != Status::Fault) passes.add(node);
    return status;
  }

  /// Has `ask(node, first, count)` answer for a batch: at once, or node by node for a plugin that has failed
  /// on some node. A quarantined node is refused if there are `reasons`, and its score stays 0.
  template <typename NodeAt, typename AskPart>
  Status ask_about_nodes(const char* hook, const PreparedShape& shape, size_t count,
                         std::span<Reason> reasons, const NodeAt& node_at, const AskPart& ask) {
    Quarantine* quarantine = this->instance().quarantine();
    if (count == 0) return {};
    if (quarantine == nullptr || !quarantine->splits_batches()) [[likely]]
      return ask(count == 1 ? node_at(0) : nullptr, 0, static_cast<uint32_t>(count));

    for (size_t step = 0; step < count; ++step) {
      const size_t i = (quarantine->first_of(count) + step) % count;
      if (const auto words = quarantine->check_node(hook, {.node = node_at(i), .shape = &shape})) {
        if (!reasons.empty()) reasons[i] = this->cluster().reasons.code(*words, false);
      } else if (Status status = ask(node_at(i), i, 1); !status.ok()) {
        return status;
      }
    }
    return {};
  }

  /// Checks the outputs of a batch, and zeroes them unless the answer is yes.
  Status checked(const char* hook, Status status, std::span<Reason> reasons, std::span<int32_t> scores) {
    if (status.kind == Status::Yes) {
      Reason last_reason = 0;
      for (const Reason reason : reasons) last_reason = std::max(last_reason, reason);
      uint32_t top_score = 0;  // Unsigned, so that a negative one is the highest.
      for (const int32_t score : scores) top_score = std::max(top_score, static_cast<uint32_t>(score));

      if (!this->cluster().reasons.knows(last_reason)) {
        status = this->instance().fault(hook, concat("it gave the unknown reason code ", last_reason));
      } else if (top_score > SCORIA_MAX_SCORE) {
        status = this->instance().fault(hook, concat("its score ", static_cast<int32_t>(top_score),
                                                     " is outside 0 to ", SCORIA_MAX_SCORE));
      }
    }
    if (status.kind != Status::Yes) {
      std::ranges::fill(reasons, Reason{0});
      std::ranges::fill(scores, 0);
    }
    return status;
  }

 private:
  /// Resources count by name, since their numbers differ after a restart. A pod that is prepared without
  /// being signed, as a running one is, has a shape of its own.
  uint64_t shape_key(const Pod& pod) const {
    uint64_t request = 0;
    for (const auto [resource, quantity] : pod.object.request)
      request += KeyHash(this->cluster().resources.name(resource))
                     .add(static_cast<uint64_t>(quantity.units()))
                     .key();
    const uint64_t signature = last_signed_.pod == &pod ? last_signed_.hash : NameHash()(pod.object.meta.uid);
    return KeyHash(sign_name_).add(signature).add(request).key();
  }

  /// Signing is the only call that every pod gets, so here each one learns that its shape is quarantined.
  Status unless_quarantined(const Pod& pod, const Status& status) {
    Quarantine& quarantine = *this->instance().quarantine();
    if (quarantine.taken_out()) return status.kind == Status::Yes ? quarantine.absence() : status;
    const PreparedShape shape{nullptr, shape_key(pod), name_of(pod.object.meta)};
    return quarantine.check(sign_name_, {.shape = &shape}).value_or(status);
  }

  static void write_text(std::string& signature, scoria_str words) {
    append_signature(signature, text(words));
  }
  static void write_value(std::string& signature, const scoria_value* value) {
    append_signature(signature, Value(value));
  }

  struct Signed {
    const Pod* pod = nullptr;
    uint64_t hash = 0;
  };

  scoria_shaper shaper_;
  Signed last_signed_;
  const char* sign_name_;
  const char* prepare_name_;
  const char* release_name_;
};

}  // namespace scoria::host
