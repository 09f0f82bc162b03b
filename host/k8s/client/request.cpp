#include "k8s/client/request.hpp"

#include <simdjson.h>

#include <algorithm>

#include "scoria/text.hpp"

namespace scoria::kube {

std::string Response::describe() const {
  const std::string outcome = answered() ? "HTTP " + std::to_string(status) : "no answer";
  return message.empty() ? outcome : outcome + ": " + message;
}

void Response::read_status() {
  simdjson::dom::parser parser;
  auto document = parser.parse(body);
  std::string_view text;
  if (document["reason"].get(text) == simdjson::SUCCESS) reason = text;
  if (document["message"].get(text) == simdjson::SUCCESS) {
    message = text;
    return;
  }
  // Proxies answer in plain text or HTML, of which one short line is enough.
  constexpr size_t max_excerpt = 200;
  message = trim(body).substr(0, max_excerpt);
  std::ranges::replace_if(
      message, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
}

}  // namespace scoria::kube
