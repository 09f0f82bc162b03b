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
    if (status.kind != Status::Yes) signature.resize(start);
    return status;
  }

  Preparation prepare(const Pod& pod) override {
    scoria_prepare_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_prepare_args, prepared),
                             .pod = &pod.view};
    Status status = this->call(prepare_name_, shaper_.prepare, args);
    PluginData data = this->instance().own(release_name_, args.prepared, shaper_.release, this->self());
    if (status.kind != Status::Yes) return {std::move(status)};
    return {std::move(status), std::move(data), args.is_volatile != 0};
  }

 protected:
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
  static void write_text(std::string& signature, scoria_str words) {
    append_signature(signature, text(words));
  }
  static void write_value(std::string& signature, const scoria_value* value) {
    append_signature(signature, Value(value));
  }

  scoria_shaper shaper_;
  const char* sign_name_;
  const char* prepare_name_;
  const char* release_name_;
};

}  // namespace scoria::host
