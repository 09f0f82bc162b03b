// Gives bound pods the labels that their Bindings could not carry. Keys are UIDs.
#pragma once

#include "server/status/object_writer.hpp"

namespace scoria::host {

class LabelWriter : public ObjectWriter {
 public:
  explicit LabelWriter(const WriteContext& context) : ObjectWriter(context, Duration::zero()) {}

  void add(const std::string& uid, StringPairs labels);
  /// Takes the labels that `old` has not written.
  void take_over(const LabelWriter& old) {
    for (const auto& [uid, labels] : old.wanted_) add(uid, labels);
  }

  using ObjectWriter::busy;

 private:
  std::optional<Write> compose(const std::string& uid) override;

  NameMap<StringPairs> wanted_;
};

}  // namespace scoria::host
