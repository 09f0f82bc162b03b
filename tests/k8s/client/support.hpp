// Scratch files, certificates and a scripted server for the tests of the Kubernetes client.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "k8s/client/client.hpp"
#include "scratch_folder.hpp"

namespace scoria::kube {

class Folder : public test::ScratchFolder {
 public:
  std::string read(const std::string& name) const;
  // A shell script that runs in this folder, as an exec plugin.
  ExecPlugin plugin(const std::string& script) const;
};

// A shell command that prints an ExecCredential. The members of its status may use shell variables.
std::string print_credential(const std::string& status);

// Self-signed, in PEM, and valid for the one host name `name`.
struct KeyPair {
  explicit KeyPair(const std::string& name);

  std::string certificate;
  std::string key;
};

// Polls until `done`, and throws if that never comes.
void run_until(Client& client, const std::function<bool()>& done);

struct Reply {
  enum class End { Clean, Cut, Stall };

  int status = 200;
  std::string body;
  std::string retry_after;
  End end = End::Clean;
};

struct Seen {
  std::string method;
  std::string target;
  std::string body;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> query;
  int client_port = 0;
  std::string client_name;  // from its certificate
};

// Listens on loopback. The nth request gets the nth reply, and waits for it if need be.
class FakeServer {
 public:
  explicit FakeServer(const std::optional<KeyPair>& tls = std::nullopt);
  ~FakeServer();

  std::string url() const;
  void reply(const std::vector<Reply>& replies);
  std::vector<Seen> seen() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scoria::kube
