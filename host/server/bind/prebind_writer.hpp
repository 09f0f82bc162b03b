// Makes plugins' writes, an update as a PUT of the last observed object, and one at a time for each object.
// Answers never reach the engine: a write is over once the watch has shown it.
#pragma once

#include "core/hooks/bind_steps.hpp"
#include "k8s/client/backoff.hpp"
#include "server/api/write_context.hpp"

namespace scoria::host {

class PrebindWriter {
 public:
  struct Put {
    enum State : uint8_t { Queued, Sent, Accepted, Failed, Dropped };

    ObjectWrite write;
    std::string version;  ///< The resourceVersion that the write is based on, if any.
    State state = Queued;
    Moment retry_at;      ///< A failed write may be repeated then, or once the object has a newer version.
    std::string problem;  ///< Why it failed or was refused.
    bool refused = false;
    bool unwanted = false;  ///< Set this to drop it, unless it has been sent.
  };
  using SharedPut = std::shared_ptr<Put>;

  /// `wake` is called with the time at which a put will next be worth a look.
  PrebindWriter(const WriteContext& context, std::function<void(Moment)> wake)
      : context_(context), wake_(std::move(wake)) {}

  /// Returns null while an earlier write to the object is not over. `pause` follows a failure that may pass.
  SharedPut start(const ObjectWrite& write, Duration pause);

  bool is_over(const Put& put) const;
  void forget_finished();

 private:
  bool is_current(const Put& put) const;
  void send(const SharedPut& put, kube::Request request, kube::Client::Callback answered);
  void put_as_protobuf(const SharedPut& put, const std::string& path, Duration pause);
  void on_answer(Put& put, Duration pause, const kube::Response& response);

  const WriteContext& context_;
  std::function<void(Moment)> wake_;
  NameMap<SharedPut> latest_;
};

}  // namespace scoria::host
