// Says what a call into a plugin is about, so that a crash or a hang can be blamed on one object.
#pragma once

#include <array>

#include "core/model/decision.hpp"
#include "core/model/inventory.hpp"
#include "scoria/abi.h"

namespace scoria::host {

/// The engine holds this in place of a plugin's `prepared`, since calls about nodes name no pod.
struct PreparedShape {
  /// The nodes for which one function has returned.
  class Passes {
   public:
    void add(const scoria_node* node) {
      several_ |= node == nullptr || (last_ != nullptr && last_ != node);
      last_ = node;
    }
    bool any_but(const scoria_node* node) const { return several_ || (last_ != nullptr && last_ != node); }

   private:
    const scoria_node* last_ = nullptr;  ///< It is only compared, since the node may be gone.
    bool several_ = false;
  };

  PluginData data;
  uint64_t key = 0;             ///< It is the same for alike pods, and after a restart.
  ObjectName pod;               ///< The shape was prepared from this pod.
  mutable Passes batch_passes;  ///< These are of `filter`, `score` or `fit`.
  mutable Passes card_passes;   ///< These are of `rank` or `propose`.
};

/// It lives on the stack for one call. A signal handler reads it.
struct Subject {
  const char* version = nullptr;  ///< Incidents are filed under this name of the plugin's file.
  const scoria_pod* pod = nullptr;
  const scoria_str* pod_uid = nullptr;
  const scoria_job* job = nullptr;
  const scoria_queue* queue = nullptr;
  const scoria_node* node = nullptr;
  const scoria_object_args* object = nullptr;
  const ApiKind* object_kind = nullptr;
  const PreparedShape* shape = nullptr;
  bool several_nodes = false;
  bool passed_elsewhere = false;  ///< The function has returned for this shape on another node.
};

template <typename Args>
Subject subject_of(const Args& args) {
  Subject subject;
  if constexpr (requires { Subject{.pod = args.pod}; }) subject.pod = args.pod;
  if constexpr (requires { Subject{.job = args.job}; }) subject.job = args.job;
  if constexpr (requires { Subject{.node = args.node}; }) subject.node = args.node;
  if constexpr (requires { args.inventory->node; }) {
    if (args.inventory != nullptr) subject.node = args.inventory->node;
  }
  return subject;
}

// A quota or a bind step cannot steer pods away from a node, so no node is blamed for them.
inline Subject subject_of(const scoria_quota_args& args) {
  return {.pod = args.pod, .job = args.job};
}
inline Subject subject_of(const scoria_bind_begin_args& args) {
  return {.pod = args.pod};
}
inline Subject subject_of(const scoria_bind_step_args& args) {
  return {.pod_uid = &args.uid};
}
inline Subject subject_of(const scoria_object_args& args) {
  return {.object = &args};
}
inline Subject subject_of(const scoria_victim_args& args) {
  return {.pod = args.count > 0 ? args.pods[0] : nullptr, .job = args.claimant};
}
inline Subject subject_of(const scoria_order_args& args) {
  return {.pod = args.pods != nullptr ? args.pods[0] : nullptr,
          .job = args.jobs != nullptr ? args.jobs[0] : nullptr,
          .queue = args.queues != nullptr ? args.queues[0] : nullptr};
}

/// Hashes texts without allocating, and alike in every process.
class KeyHash {
 public:
  explicit KeyHash(std::string_view domain) { add(domain); }

  KeyHash& add(std::string_view words) { return add(NameHash()(words)); }
  KeyHash& add(uint64_t number) {
    hash_ = (hash_ ^ number) * 0x9E37'79B9'7F4A'7C15;
    hash_ ^= hash_ >> 29;
    return *this;
  }
  /// A key is never 0, which stands for none.
  uint64_t key() const { return hash_ | 1; }

 private:
  uint64_t hash_ = 0;
};

enum class SubjectKind : uint8_t { Pod, Job, Queue, Object, Shape, ShapeOnNode, Node };

/// These are the labels of a metric, in the order of SubjectKind.
constexpr auto subject_kind_names =
    std::to_array<std::string_view>({"pod", "job", "queue", "object", "shape", "shape_on_node", "node"});

/// Names a subject in a way that outlasts the process. A key of 0 stands for none.
struct SubjectKeys {
  uint64_t own = 0;  ///< It names the pod, the job, the queue, or one version of the object.
  uint64_t job = 0;
  uint64_t owner = 0;  ///< It names the pod's controller, or the object in all its versions.
  uint64_t shape = 0;
  uint64_t node = 0;
  SubjectKind own_kind = SubjectKind::Pod;
  bool several_nodes = false;
  bool passed_elsewhere = false;

  uint64_t shape_on_node() const {
    return shape != 0 && node != 0 ? KeyHash("pair").add(shape).add(node).key() : 0;
  }
};

/// A signal handler may call this.
SubjectKeys keys_of(const Subject& subject);

}  // namespace scoria::host
