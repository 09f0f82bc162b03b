#include "k8s/auth/server_url.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {
namespace {

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(url, part, &text, CURLU_DEFAULT_PORT);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

bool ServerUrl::is_loopback() const {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

ServerUrl parse_server_url(const std::string& url, const std::string& place) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  ServerUrl server{.scheme = part_of(parsed.get(), CURLUPART_SCHEME),
                   .host = part_of(parsed.get(), CURLUPART_HOST),
                   .port = part_of(parsed.get(), CURLUPART_PORT),
                   .prefix = part_of(parsed.get(), CURLUPART_PATH)};
  if (code != CURLUE_OK || (server.scheme != "https" && server.scheme != "http")) {
    throw ConfigError(place, "the server must be a URL like https://host:6443");
  }
  if (!part_of(parsed.get(), CURLUPART_USER).empty()) {
    throw ConfigError(place, "a user name in the server's URL is not supported");
  }
  while (server.prefix.ends_with('/')) server.prefix.pop_back();
  return server;
}

}  // namespace scoria::kube
