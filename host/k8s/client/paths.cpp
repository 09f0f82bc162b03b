#include "k8s/client/paths.hpp"

#include <stdexcept>

#include "base/text.hpp"

namespace scoria::kube {
namespace {

void add_escaped(std::string& path, std::string_view text) {
  for (const char c : text)
    path += host::is_alnum_or({&c, 1}, "-._~") ? std::string{c} : fmt::format("%{:02X}", c & 0xFF);
}

void add_segment(std::string& path, std::string_view name) {
  // The server unescapes a path before it routes it, so escaping does not make these safe.
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string_view::npos) {
    throw std::invalid_argument("\"" + std::string(name) + "\" cannot be a name under " + path);
  }
  path += '/';
  add_escaped(path, name);
}

}  // namespace

std::string collection_path(const Resource& resource, std::string_view ns) {
  const std::string_view api_version = resource.api_version;
  const size_t slash = api_version.find('/');
  const bool in_group = slash != std::string_view::npos;
  std::string path = in_group ? "/apis" : "/api";
  if (in_group) add_segment(path, api_version.substr(0, slash));
  add_segment(path, api_version.substr(in_group ? slash + 1 : 0));
  if (!ns.empty()) {
    path += "/namespaces";
    add_segment(path, ns);
  }
  add_segment(path, resource.plural);
  return path;
}

std::string object_path(const Resource& resource, std::string_view ns, std::string_view name,
                        std::string_view subresource) {
  std::string path = collection_path(resource, ns);
  add_segment(path, name);
  if (!subresource.empty()) add_segment(path, subresource);
  return path;
}

void add_query(std::string& path, std::string_view key, std::string_view value) {
  if (value.empty()) return;
  path += path.find('?') == std::string::npos ? '?' : '&';
  add_escaped(path, key);
  path += '=';
  add_escaped(path, value);
}

}  // namespace scoria::kube
