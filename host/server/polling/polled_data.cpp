#include "server/polling/polled_data.hpp"

#include <spdlog/spdlog.h>

#include <future>

#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/client/client.hpp"
#include "server/timing.hpp"

namespace scoria::host {
namespace {

using std::chrono::milliseconds;

constexpr size_t most_body_mib = 16;
constexpr milliseconds shortest_timeout = std::chrono::seconds(5);
constexpr milliseconds longest_timeout = std::chrono::minutes(2);

/// Returns where the path or the query starts.
size_t end_of_server(const std::string& url) {
  return std::min(url.find_first_of("/?#", url.find("//") + 2), url.size());
}

/// The files are read for each poll, so they can be replaced at any time.
kube::Settings settings_for(const PolledUrl& source) {
  kube::Settings settings{.server = source.url.substr(0, end_of_server(source.url))};
  if (!source.token_file.empty()) {
    settings.token.place = "the token file";
    settings.token.file = source.token_file;
  }
  if (!source.ca_file.empty()) {
    settings.authorities = kube::read_file(source.ca_file, "the CA file");
    kube::check_authorities(settings.authorities, source.ca_file);
  }
  return settings;
}

/// A page of refusal may repeat the request, so only the complaint about a bad query is quoted.
std::string failure_of(const kube::Response& response, const kube::Settings& settings) {
  if (!response.answered()) return response.describe();
  std::string status = concat("HTTP ", response.status);
  if (response.status != 400 && response.status != 422) return status;
  const Document body = parse_json(response.body).value_or(Document());
  const std::string_view complaint = body.root()["error"].text();
  const bool has_token =
      settings.token.given() && complaint.find(trim(settings.token.read())) != std::string_view::npos;
  return complaint.empty() || has_token ? status : concat(status, ": ", abridged(complaint));
}

/// Throws std::runtime_error.
Document fetch_json(const PolledUrl& source, const std::stop_token& stop) {
  kube::Client client(settings_for(source));
  const std::stop_callback waker(stop, [&client] { client.wake(); });
  std::string body;
  std::optional<kube::Response> response;
  client.stream(
      {.path = source.url.substr(end_of_server(source.url)),
       .timeout = std::clamp(milliseconds(source.interval), shortest_timeout, longest_timeout),
       .max_retries = 0},
      {.data =
           [&body](std::string_view piece) {
             if (body.size() + piece.size() > most_body_mib << 20)
               throw std::runtime_error(concat("the answer is larger than ", most_body_mib, " MiB"));
             body += piece;
           },
       .ended = [&response](const kube::Response& ended) { response = ended; }});
  while (!response && !stop.stop_requested()) client.poll(longest_timeout);
  if (!response) throw std::runtime_error("the poll was stopped");
  if (!response->ok()) throw std::runtime_error(failure_of(*response, client.settings()));
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (body.starts_with(byte_order_mark)) body.erase(0, byte_order_mark.size());
  std::optional<Document> document = parse_json(body);
  if (!document) throw std::runtime_error("the answer is not JSON");
  return std::move(*document);
}

Document polled_object(const PolledUrl& source, std::string_view key, Value content) {
  DocumentBuilder builder;
  builder.begin_object();
  builder.key("apiVersion").string(text(polled_kind.api_version)).key("kind").string(text(polled_kind.kind));
  builder.key("metadata").begin_object().key("name").string(source.name).end();
  return builder.key("time").string(format_time(wall_now())).key(key).copy(content).end().finish();
}

}  // namespace

Document poll_source(const PolledUrl& source, const std::stop_token& stop) {
  try {
    return polled_object(source, "body", fetch_json(source, stop).root());
  } catch (const std::exception& error) {
    return polled_object(source, "error", DocumentBuilder().string(printable(error.what())).finish().root());
  }
}

std::vector<Manifest> poll_sources(std::span<const PolledUrl> sources) {
  std::vector<std::future<Document>> answers;
  answers.reserve(sources.size());
  for (const PolledUrl& source : sources)
    answers.push_back(std::async(std::launch::async, [&source] { return poll_source(source); }));
  std::vector<Manifest> manifests;
  manifests.reserve(sources.size());
  for (std::future<Document>& answer : answers) {
    manifests.push_back({answer.get(), text(polled_kind.api_version), text(polled_kind.kind)});
    const Value object = manifests.back().root();
    if (object["error"])
      spdlog::warn("cannot poll {}: {}", object["metadata"]["name"].text(), object["error"].text());
  }
  return manifests;
}

std::vector<std::string_view> unpolled_sources(std::span<const PolledUrl> sources,
                                               std::span<const Manifest> manifests) {
  std::vector<std::string_view> names;
  for (const PolledUrl& source : sources) {
    const auto is_its_data = [&source](const Manifest& manifest) {
      return manifest.kind == text(polled_kind.kind) && manifest.root()["body"] &&
             manifest.root()["metadata"]["name"].text() == source.name;
    };
    if (std::ranges::none_of(manifests, is_its_data)) names.push_back(source.name);
  }
  return names;
}

}  // namespace scoria::host
