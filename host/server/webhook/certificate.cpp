#include "server/webhook/certificate.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>

#include "base/input_error.hpp"
#include "k8s/auth/settings.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

using X509Stack = STACK_OF(X509);
using Chain = std::shared_ptr<X509Stack>;
using Key = std::shared_ptr<EVP_PKEY>;
using Source = std::shared_ptr<BIO>;

Source source_of(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

/// OpenSSL's own callback would ask for a password on the terminal.
int no_password(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) {
  return -1;
}

Chain read_chain(const std::string& pem, const std::filesystem::path& file) {
  const Source source = source_of(pem);
  Chain chain(sk_X509_new_null(), [](X509Stack* all) { sk_X509_pop_free(all, X509_free); });
  while (X509* next = PEM_read_bio_X509(source.get(), nullptr, no_password, nullptr))
    sk_X509_push(chain.get(), next);
  const bool ended_cleanly = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  if (ended_cleanly && sk_X509_num(chain.get()) > 0) return chain;
  throw InputError(concat("--cert: ", file.string(), " is not a complete chain of PEM certificates"));
}

Key read_key(const std::string& pem, const std::filesystem::path& file) {
  Key key(PEM_read_bio_PrivateKey(source_of(pem).get(), nullptr, no_password, nullptr), EVP_PKEY_free);
  if (!key) throw InputError(concat("--key: ", file.string(), " is not an unencrypted PEM private key"));
  return key;
}

}  // namespace

struct Certificate::Pair {
  std::string chain_text;
  std::string key_text;
  Chain issuers;
  std::shared_ptr<X509> leaf;
  Key key;
};

Certificate::Certificate(std::filesystem::path chain_file, std::filesystem::path key_file)
    : chain_file_(std::move(chain_file)), key_file_(std::move(key_file)) {
  read_files();
}

Certificate::~Certificate() = default;

void Certificate::serve(SSL_CTX& context) {
  const auto on_handshake = [](SSL* connection, void* self) {
    return static_cast<Certificate*>(self)->present_on(*connection) ? 1 : 0;
  };
  SSL_CTX_set_cert_cb(&context, on_handshake, this);
}

bool Certificate::present_on(SSL& connection) {
  const std::scoped_lock lock(mutex_);
  try {
    if (read_files()) spdlog::info("serving the renewed certificate in {}", chain_file_.string());
    last_problem_.clear();
  } catch (const std::exception& error) {
    if (last_problem_ != error.what()) spdlog::warn("keeping the old certificate: {}", error.what());
    last_problem_ = error.what();
  }
  // The handshake would take what is left in this thread's queue for a failure of its own.
  ERR_clear_error();
  return SSL_use_cert_and_key(&connection, pair_->leaf.get(), pair_->key.get(), pair_->issuers.get(), 1) == 1;
}

bool Certificate::read_files() {
  Pair next{kube::read_file(chain_file_, "--cert"), kube::read_file(key_file_, "--key")};
  if (pair_ && next.chain_text == pair_->chain_text && next.key_text == pair_->key_text) return false;

  next.issuers = read_chain(next.chain_text, chain_file_);
  next.leaf = {sk_X509_shift(next.issuers.get()), X509_free};
  next.key = read_key(next.key_text, key_file_);
  const std::shared_ptr<SSL_CTX> trial(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (SSL_CTX_use_cert_and_key(trial.get(), next.leaf.get(), next.key.get(), next.issuers.get(), 1) != 1) {
    const char* cause = ERR_reason_error_string(ERR_peek_last_error());
    throw InputError(concat(chain_file_.string(), " and ", key_file_.string(),
                            " are not a usable pair: ", cause != nullptr ? cause : "unknown cause"));
  }
  pair_ = std::make_unique<Pair>(std::move(next));
  return true;
}

}  // namespace scoria::host
