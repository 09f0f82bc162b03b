/* The services of the host. A plugin links to nothing. */
#ifndef SCORIA_ABI_HOST_H
#define SCORIA_ABI_HOST_H

#include "scoria/abi/cluster.h"

enum { SCORIA_LOG_DEBUG = 0, SCORIA_LOG_INFO = 1, SCORIA_LOG_WARNING = 2 };

/* Why a node was refused. 0 means that it was not. */
typedef uint16_t scoria_reason;
enum {
  SCORIA_REASON_EVICTION_HELPS = 1,
  SCORIA_REASON_ANY_NODE = 2, /* It would hold for a new node too, so autoscalers must not buy one. */
  /* Since 1.1. The text may name a tenant's objects. It holds for any node, and no eviction helps. Its code
   * goes to another text after SCORIA_PASSING_REASONS others, so only a volatile filter may use it, and asks
   * for it again in each call. */
  SCORIA_REASON_PASSING = 4
};
enum { SCORIA_PASSING_REASONS = 256 };

/* Since 1.1. Further flags of a reason, like kube-scheduler's queueing hints: what could cure a volatile
 * filter's refusal. The pod sleeps until then. With none of them, it is tried again after any change. */
enum {
  SCORIA_CURED_BY_NODE = 8, /* A new node, or new labels, taints, cards or amounts. The others imply it. */
  SCORIA_CURED_BY_DEPARTURE = 16, /* A pod gives its room back, or changes its labels. */
  SCORIA_CURED_BY_PLACEMENT = 32, /* A pod takes room, or changes its labels. */
  SCORIA_CURED_BY_OBJECT = 64     /* An object of an observed kind changes. */
};

/* Card memory or cores: charged as granted, and unlimited unless a queue or quota names it. */
enum { SCORIA_RESOURCE_ON_CARD = 1 };
/* Since 1.1. A resource model/WORD, which counts the granted cards of some models in thousandths. It is also
 * SCORIA_RESOURCE_ON_CARD. A waiting pod has no model yet, so it adds no demand for one. */
enum { SCORIA_RESOURCE_MODEL = 2 };

/* Since 1.1. Why pods are evicted. */
enum {
  SCORIA_EVICT_PREEMPT = 0,
  SCORIA_EVICT_RECLAIM = 1,
  SCORIA_EVICT_ROLLBACK = 2,    /* Their gang cannot become whole. */
  SCORIA_EVICT_MOVE = 3,        /* Room is held elsewhere for their replacements. */
  SCORIA_EVICT_BORROWER = 4,    /* They have borrowed room that is reserved for the claimant. */
  SCORIA_EVICT_MAINTENANCE = 5, /* Their node is to be empty. */
  SCORIA_EVICT_PROPOSAL = 6     /* A plugin has proposed it. */
};

/* Since 1.1. A Kubernetes event. [plugin, callback] */
typedef struct scoria_event {
  uint32_t struct_size;
  uint32_t is_warning;
  const scoria_value* object; /* What it is about. The host reads the metadata. */
  scoria_str api_version;     /* These two are the object's. */
  scoria_str kind;
  scoria_str reason; /* One word in CamelCase. */
  scoria_str message;
} scoria_event;

/* Since 1.1. It stands for a node index in `score_again`. */
#define SCORIA_EVERY_NODE UINT32_MAX

/* Each instance gets a table of its own. [host, instance] */
typedef struct scoria_host {
  uint32_t struct_size;
  void* context; /* The first argument of every function here. */
  const scoria_cluster* cluster;

  /* `level` is one of SCORIA_LOG_*. A recent warning is not repeated. */
  void (*log)(void* context, uint32_t level, scoria_str text);

  /* The message for the SCORIA_REFUSE or SCORIA_FAULT that the running call is about to return. */
  void (*explain)(void* context, scoria_str text);

  /* A code for a text that reads well after a count of nodes, such as "cordoned" or "with too little cpu".
   * Equal texts give equal codes. Codes are few and never freed, so keep pods' own text out of all but
   * passing ones. `flags` is a sum of SCORIA_REASON_* and SCORIA_CURED_BY_*. */
  scoria_reason (*reason)(void* context, scoria_str text, uint32_t flags);

  /* Numbers and names are [host, instance]. Numbering a new name can move the cluster's columns. */
  scoria_resource (*resource)(void* context, scoria_str name);
  scoria_str (*resource_name)(void* context, scoria_resource resource);
  uint32_t (*resource_flags)(void* context, scoria_resource resource); /* A sum of SCORIA_RESOURCE_*. */

  /* Reads a Kubernetes quantity in the resource's unit, rounding up. SCORIA_REFUSE if it is none. */
  scoria_status (*parse_quantity)(void* context, scoria_resource resource, scoria_str text, int64_t* value);

  /* These two results are [host, call]. parse_json gives NULL for malformed text. */
  scoria_str (*format_quantity)(void* context, scoria_resource resource, int64_t value);
  const scoria_value* (*parse_json)(void* context, scoria_str text);

  /* Once the running call returns, forget every prepared shape and cached answer, and retry waiting jobs.
   * If the caller is a device backend, also discover its cards again on every node. */
  void (*invalidate)(void* context);

  /* Retry the jobs that this plugin refused, once the clock reaches this time in Unix milliseconds. */
  void (*retry_at)(void* context, int64_t time);

  /* Since 1.1. Before the next decision, call scoria_device.discover again for the node of this name. A node
   * that is not known yet is discovered when it comes. A call made while the host does so does
   * nothing. */
  void (*rediscover)(void* context, scoria_str node_name);

  /* Since 1.1. Before the next decision, sign this pod again if it is waiting. It is for a signature that
   * depends on the other pods of the job. If the pod is bound, ask scoria_supply.consume again. A call made
   * while the host does so does nothing. */
  void (*sign_again)(void* context, const scoria_pod* pod);

  /* Since 1.1. Forget the cached answers about the node at this index, since something has changed there
   * that is neither the node nor its pods. Call it from `observe.object`, a bind step, a timer or a placement
   * that is no trial. */
  void (*filter_again)(void* context, uint32_t node);

  /* Since 1.1. Forget the cached scores of the node at this index, or with SCORIA_EVERY_NODE of all. A score
   * refuses nobody, so waiting jobs sleep on. Call it where `filter_again` may be, or from `observe.arrival`.
   */
  void (*score_again)(void* context, uint32_t node);

  /* Since 1.1. Before the next decision, call scoria_supply.provide again for the node of this name. With an
   * empty name, call it for every node and for what belongs to none. */
  void (*provide_again)(void* context, scoria_str node_name);

  /* The rest is since 1.1. Times are in Unix milliseconds, on the clock of scoria_cluster.now. */

  /* What the running call answers holds only until this time, when the host asks again. It is for the keys of
   * queues and jobs, and for the answers about shapes and nodes. */
  void (*valid_until)(void* context, int64_t time);
  /* Before the next decision, ask again for the keys of this queue's jobs. With NULL, ask for those of the
   * queues. */
  void (*order_again)(void* context, const scoria_queue* queue);
  /* Call scoria_upkeep.timer once the clock has reached this time. It replaces the instance's earlier time,
   * and 0 cancels that. A time that has passed counts as one within the next second. */
  void (*set_timer)(void* context, int64_t time);
  /* What scoria_upkeep.save would write has changed, so the leader saves it within seconds. */
  void (*state_changed)(void* context);
  /* An equal event about the same object is written once. */
  void (*event)(void* context, const scoria_event* event);
  /* Before the next decision, evict this running pod, with its gang if that needs it. The host drops the
   * proposal if eviction is off, if the pod is protected, if a victim guard refuses, or if the rate limit is
   * reached. scoria_observe.placement tells of those that it carries out. The reason must not be empty. */
  void (*propose_eviction)(void* context, const scoria_pod* pod, scoria_str reason);
} scoria_host;

#endif
