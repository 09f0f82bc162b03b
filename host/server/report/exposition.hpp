// Streams gauges in Prometheus's text format. A registry would hold every series at once, which for a large
// cluster's cards is hundreds of megabytes.
#pragma once

#include <initializer_list>
#include <string>

#include "base/text_sink.hpp"

namespace scoria::host {

class Exposition {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  explicit Exposition(TextSink sink) : sink_(std::move(sink)) {}

  /// The samples that follow belong to it. One without samples is left out.
  void gauge(std::string_view name, std::string_view help);

  /// Values may hold any text. A label with an empty name is left out.
  void sample(Labels labels, double value);

  /// Hands on what is left.
  void flush();

 private:
  void append_label_value(std::string_view value);

  TextSink sink_;
  std::string name_;
  std::string heading_;
  std::string text_;
};

}  // namespace scoria::host
