#include "server/report/view.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "base/html_text.hpp"
#include "server/report/view_files.hpp"

namespace scoria::host {
namespace {

/// How a content security policy names the one text that it allows.
std::string hash_source(std::string_view contents) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (EVP_Digest(contents.data(), contents.size(), digest.data(), nullptr, EVP_sha256(), nullptr) != 1)
    throw std::runtime_error("OpenSSL offers no SHA-256");
  std::array<unsigned char, 2 * digest.size()> base64{};
  const int size = EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return concat("'sha256-", std::string(base64.begin(), base64.begin() + size), "'");
}

}  // namespace

void write_view(const ViewSource& source, const TextSink& sink) {
  std::string_view rest = view_html;
  // Only the template is searched, so no name can pass for a placeholder.
  const auto fill = [&](std::string_view placeholder, std::string_view contents) {
    const size_t at = rest.find(placeholder);
    sink(concat(rest.substr(0, at), contents));
    rest.remove_prefix(at + placeholder.size());
  };
  fill("{{style hash}}", hash_source(view_css));
  fill("{{script hash}}", hash_source(view_js));
  fill("{{style}}", view_css);
  fill("{{data}}", "");
  write_view_data(source, [&](std::string_view json) { sink(json_for_script(json)); });
  fill("{{script}}", view_js);
  sink(rest);
}

}  // namespace scoria::host
