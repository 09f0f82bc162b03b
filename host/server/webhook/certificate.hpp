// Serves a certificate chain and its key from PEM files that may be replaced at any time.
#pragma once

#include <openssl/types.h>

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>

namespace scoria::host {

class Certificate {
 public:
  /// Throws InputError or kube::ConfigError.
  Certificate(std::filesystem::path chain_file, std::filesystem::path key_file);
  ~Certificate();

  /// Has each handshake present the files as they are then, or else the last pair that was usable. This must
  /// outlive the context.
  void serve(SSL_CTX& context);

 private:
  struct Pair;

  bool present_on(SSL& connection);
  /// Returns whether the files held a new pair.
  bool read_files();

  std::filesystem::path chain_file_;
  std::filesystem::path key_file_;
  std::mutex mutex_;
  std::unique_ptr<Pair> pair_;
  std::string last_problem_;
};

}  // namespace scoria::host
