#include "k8s/auth/pem.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>

#include "k8s/auth/settings.hpp"

namespace scoria::kube {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

// Without this, OpenSSL asks the terminal for the password of an encrypted key.
int no_password(char*, int, int, void*) {
  return -1;
}

template <typename T>
Owned<T> read_pem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*), void (*release)(T*)) {
  const Owned<BIO> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  Owned<T> object(input ? read(input.get(), nullptr, no_password, nullptr) : nullptr, release);
  ERR_clear_error();
  return object;
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

void check_authorities(std::string_view pem, const std::string& place) {
  if (!read_pem(pem, PEM_read_bio_X509, X509_free)) {
    throw ConfigError(place, "the certificate authority is not a PEM certificate");
  }
}

void check_key_pair(std::string_view certificate_pem, std::string_view key_pem, const std::string& place) {
  const auto certificate = read_pem(certificate_pem, PEM_read_bio_X509, X509_free);
  if (!certificate) throw ConfigError(place, "the client certificate is not a PEM certificate");
  const auto key = read_pem(key_pem, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!key) throw ConfigError(place, "the client key is not an unencrypted PEM key");
  const bool matches = X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  if (!matches) throw ConfigError(place, "the client key does not belong to the client certificate");
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string encode_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), bytes_of(bytes),
                              static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> decode_base64(std::string_view text) {
  // OpenSSL takes a dash for the end of the input, so it would decode a PEM text to nothing.
  if (text.find('-') != std::string_view::npos) return std::nullopt;
  const Owned<EVP_ENCODE_CTX> decoder(EVP_ENCODE_CTX_new(), EVP_ENCODE_CTX_free);
  if (!decoder) throw std::bad_alloc();
  std::string bytes(text.size(), '\0');
  auto* out = reinterpret_cast<unsigned char*>(bytes.data());
  int body = 0;
  int tail = 0;
  EVP_DecodeInit(decoder.get());
  if (EVP_DecodeUpdate(decoder.get(), out, &body, bytes_of(text), static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(decoder.get(), out + body, &tail) < 0) {
    return std::nullopt;
  }
  bytes.resize(body + tail);
  return bytes;
}

}  // namespace scoria::kube
