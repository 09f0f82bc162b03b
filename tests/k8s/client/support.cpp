#include "k8s/client/support.hpp"

#include <httplib.h>
#include <openssl/pem.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "k8s/auth/settings.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;

constexpr const char* exec_version = "client.authentication.k8s.io/v1";

std::string pem_of(const std::function<void(BIO*)>& write) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> output(BIO_new(BIO_s_mem()), BIO_free);
  write(output.get());
  char* data = nullptr;
  const long size = BIO_get_mem_data(output.get(), &data);
  return {data, static_cast<size_t>(size)};
}

// It asks for a client certificate and takes any, so that tests can see which one came.
std::unique_ptr<httplib::Server> make_tls_server(const KeyPair& pair) {
  const Folder folder;
  auto server = std::make_unique<httplib::SSLServer>(folder.write("crt", pair.certificate).c_str(),
                                                     folder.write("key", pair.key).c_str());
  SSL_CTX_set_verify(server->ssl_context(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  const unsigned char session_context = 1;
  SSL_CTX_set_session_id_context(server->ssl_context(), &session_context, 1);
  return server;
}

std::string client_name_of(const httplib::Request& request) {
  const X509* certificate = request.ssl != nullptr ? SSL_get0_peer_certificate(request.ssl) : nullptr;
  if (certificate == nullptr) return {};
  std::array<char, 64> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name.data(), name.size());
  return name.data();
}

}  // namespace

std::string Folder::read(const std::string& name) const {
  return read_file(path() / name, "test");
}

ExecPlugin Folder::plugin(const std::string& script) const {
  return {.place = "config:7",
          .api_version = exec_version,
          .command = "sh",
          .args = {write("plugin.sh", "cd \"$(dirname \"$0\")\"\n" + script)}};
}

std::string print_credential(const std::string& status) {
  return "cat <<END\n{\"kind\": \"ExecCredential\", \"apiVersion\": \"" + std::string(exec_version) +
         R"(", "status": {)" + status + "}}\nEND\n";
}

KeyPair::KeyPair(const std::string& name) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> secret(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> x509(X509_new(), X509_free);
  X509_NAME* subject = X509_get_subject_name(x509.get());
  X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0);
  X509_set_issuer_name(x509.get(), subject);
  X509_gmtime_adj(X509_getm_notBefore(x509.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(x509.get()), 3600);
  X509_set_pubkey(x509.get(), secret.get());
  X509_sign(x509.get(), secret.get(), nullptr);
  certificate = pem_of([&](BIO* out) { PEM_write_bio_X509(out, x509.get()); });
  key = pem_of(
      [&](BIO* out) { PEM_write_bio_PrivateKey(out, secret.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

void run_until(Client& client, const std::function<bool()>& done) {
  const auto deadline = Client::Clock::now() + 60s;
  while (!done()) {
    if (Client::Clock::now() > deadline) throw std::runtime_error("the awaited state never came");
    client.poll(10ms);
  }
}

struct FakeServer::State {
  void handle(const httplib::Request& request, httplib::Response& response) {
    std::unique_lock lock(mutex);
    seen.push_back({.method = request.method,
                    .target = request.target,
                    .body = request.body,
                    .headers = {request.headers.begin(), request.headers.end()},
                    .query = {request.params.begin(), request.params.end()},
                    .client_port = request.remote_port,
                    .client_name = client_name_of(request)});
    const size_t turn = seen.size() - 1;
    changed.wait(lock, [&] { return stopping || turn < replies.size(); });
    if (stopping) return;
    const Reply reply = replies[turn];
    response.status = reply.status;
    if (!reply.retry_after.empty()) response.set_header("Retry-After", reply.retry_after);
    response.set_chunked_content_provider(
        "application/json", [this, reply](size_t, httplib::DataSink& sink) { return write(reply, sink); });
  }

  bool write(const Reply& reply, httplib::DataSink& sink) {
    if (!reply.body.empty()) sink.write(reply.body.data(), reply.body.size());
    if (reply.end == Reply::End::Clean) sink.done();
    if (reply.end == Reply::End::Stall) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return stopping; });
    }
    return reply.end == Reply::End::Clean;
  }

  std::unique_ptr<httplib::Server> server;
  std::string url;
  std::thread thread;
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Reply> replies;
  std::vector<Seen> seen;
  bool stopping = false;
};

FakeServer::FakeServer(const std::optional<KeyPair>& tls) : state_(std::make_unique<State>()) {
  state_->server = tls ? make_tls_server(*tls) : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  const httplib::Server::Handler handle = [this](const auto& in, auto& out) { state_->handle(in, out); };
  server.Get(".*", handle).Post(".*", handle).Put(".*", handle).Patch(".*", handle).Delete(".*", handle);
  server.set_keep_alive_max_count(1000).set_keep_alive_timeout(60).set_tcp_nodelay(true);
  const int port = server.bind_to_any_port("127.0.0.1");
  if (port < 0) throw std::runtime_error("cannot listen on loopback");
  state_->url = (tls ? "https://127.0.0.1:" : "http://127.0.0.1:") + std::to_string(port);
  state_->thread = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::sleep_for(1ms);  // an earlier stop() would be lost
}

FakeServer::~FakeServer() {
  {
    const std::lock_guard lock(state_->mutex);
    state_->stopping = true;
  }
  state_->changed.notify_all();
  state_->server->stop();
  state_->thread.join();
}

std::string FakeServer::url() const {
  return state_->url;
}

void FakeServer::reply(const std::vector<Reply>& replies) {
  const std::lock_guard lock(state_->mutex);
  state_->replies.insert(state_->replies.end(), replies.begin(), replies.end());
  state_->changed.notify_all();
}

std::vector<Seen> FakeServer::seen() const {
  const std::lock_guard lock(state_->mutex);
  return state_->seen;
}

}  // namespace scoria::kube
