// What is sent to the API server, and what comes back.
#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace scoria::kube {

enum class Method { Get, Post, Put, Patch, Delete };

namespace media {
inline constexpr const char* json = "application/json";
inline constexpr const char* merge_patch = "application/merge-patch+json";
inline constexpr const char* protobuf = "application/vnd.kubernetes.protobuf";
}  // namespace media

struct Request {
  Method method = Method::Get;
  std::string path;  // The path is escaped and has its query, as paths.hpp makes it.
  std::string body;
  std::string content_type = media::json;
  std::string accept = media::json;
  // The time-out covers the whole request, with its retries and any wait for credentials.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // How often to repeat it when the server says to come back later.
  int max_retries = 5;
};

struct Response {
  int status = 0;  // The status is 0 when no whole answer came.
  std::string body;
  std::string message;  // A failure has the message of the server's Status, or the cause of no answer.
  std::string reason;   // The server's Status gives this reason, such as AlreadyExists.
  std::optional<std::chrono::seconds> retry_after;
  // A failed write may have taken effect, or still may: some attempt got no answer or a 5xx. Treat a 409
  // the same way, since a proxy may send a request again, which then conflicts with itself.
  bool outcome_unknown = false;
  bool untrusted = false;  // Nothing was sent, since the server's certificate was not accepted.

  bool answered() const { return status != 0; }
  bool ok() const { return status >= 200 && status < 300; }
  std::string describe() const;  // "HTTP 403: ..." or "no answer: ..."

  // Sets the message and reason from the body of a failure.
  void read_status();
};

}  // namespace scoria::kube
