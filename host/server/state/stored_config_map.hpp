// Reads and writes one of the leader's ConfigMaps. Its requests go straight to the client, so they never wait
// behind binds.
#pragma once

#include "base/json/document.hpp"
#include "base/json/writer.hpp"
#include "server/api/request_queue.hpp"
#include "server/report/stored_state.hpp"

namespace scoria::host {

struct StoreContext {
  Env& env;
  Metrics& metrics;
  RequestQueue::TimeLeft time_left;
  StatePlace place;
};

/// It has one request at a time, which goes when it does.
class StoredConfigMap {
 public:
  /// A Fault may pass soon. A No needs somebody's help, like a missing right or a damaged object. A Skip
  /// means that the object had changed since it was read.
  using Done = std::function<void(const Status&)>;

  StoredConfigMap(const StoreContext& context, std::string name, std::string_view role)
      : context_(context), name_(std::move(name)), role_(role) {}
  StoredConfigMap(const StoredConfigMap&) = delete;
  StoredConfigMap& operator=(const StoredConfigMap&) = delete;
  ~StoredConfigMap() { context_.env.cancel(request_); }

  void read(Done done);
  /// Replaces the data of the object as it was last seen, or creates it. Call it only after a good read.
  void write(JsonObject data, const StringPairs& annotations, Done done);

  /// It is absent if there is no such object.
  Value object() const { return object_.root(); }
  std::string title() const { return concat("ConfigMap ", context_.place.namespace_name, "/", name_); }

 private:
  void send(kube::Request request, kube::Client::Callback callback);

  const StoreContext& context_;
  std::string name_;
  std::string_view role_;
  Document object_;
  Env::Id request_ = 0;
};

}  // namespace scoria::host
