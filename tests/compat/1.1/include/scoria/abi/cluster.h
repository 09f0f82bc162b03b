/* What a plugin sees of the cluster. The host owns all of it and keeps every sum.
 * Sums include trial placements and evictions, so a hook needs no undo of its own. */
#ifndef SCORIA_ABI_CLUSTER_H
#define SCORIA_ABI_CLUSTER_H

#include "scoria/abi/base.h"

/* A plugin that divides shares may keep pointers to the queues of the tree until its next `divide`.
 * [host, call] */
typedef struct scoria_queue {
  uint32_t struct_size;
  uint32_t index; /* In scoria_cluster.queues. It can change whenever the queues do. */
  scoria_str name;
  const scoria_value* object;        /* NULL for `root` or `default` without one. */
  const struct scoria_queue* parent; /* NULL for the root. */
  const struct scoria_queue* const* children;
  uint32_t child_count;
  int32_t weight;
  int32_t priority;

  /* From the spec. A resource that is not listed is not limited. */
  const scoria_amounts* capability;
  const scoria_amounts* deserved;
  const scoria_amounts* guarantee;

  const scoria_amounts* share; /* What scoria_quota.divide last gave it. */

  /* Sums over the jobs of this queue and all below it. */
  const scoria_amounts* allocated; /* What their pods are charged. */
  const scoria_amounts* reserved;  /* What the admitted ones still lack of their minResources. */
  const scoria_amounts* demand;    /* What they hold, and what they wait for. */
} scoria_queue;

/* The pods of a job that have one value of volcano.sh/task-spec. [host, call] */
typedef struct scoria_role {
  scoria_str name;
  int32_t minimum; /* From minTaskMember. */
  int32_t started; /* Placed and not terminating, or succeeded. */
  int32_t waiting; /* Pending and not gated. */
  uint32_t padding;
} scoria_role;

/* Pods of a job that start together or not at all, as scoria_gang.subgroup names them. It may have none.
 * [host, call] */
typedef struct scoria_subgroup {
  scoria_str name;
  uint32_t policy; /* For plugins to agree on: the position in subGroupPolicy. */
  int32_t minimum;
  int32_t started; /* As for a role. */
  int32_t waiting;
} scoria_subgroup;

#define SCORIA_NO_SUBGROUP UINT32_MAX

/* A PodGroup, or the group that Volcano's controller would make for pods without one. [host, call] */
typedef struct scoria_job {
  uint32_t struct_size;
  int32_t priority;
  uint64_t id; /* Unique while the host runs, and never 0. */
  scoria_str namespace_name;
  scoria_str name;
  const scoria_value* object; /* NULL without a PodGroup. */
  const scoria_queue* queue;  /* Never NULL, but outside the tree while the queue is missing or broken. */
  int64_t created;            /* Unix milliseconds. */
  int32_t min_member;         /* How many pods must start together. */
  int32_t started;            /* Sums over the roles. */
  int32_t waiting;
  uint32_t role_count;
  const scoria_role* roles;
  const scoria_amounts* allocated;          /* What its pods are charged, until they are gone or finished. */
  const scoria_amounts* namespace_reserved; /* What all admitted jobs of its namespace reserve. */
  const struct scoria_pod* const* pods;     /* In any state, and in no particular order. */
  uint32_t pod_count;
  uint32_t subgroup_count;
  const scoria_subgroup* subgroups;
} scoria_job;

/* [host, call] */
typedef struct scoria_pod {
  uint32_t struct_size;
  int32_t priority;
  scoria_str namespace_name;
  scoria_str name;
  scoria_str uid;
  const scoria_value* object;
  const scoria_value* labels; /* These three are short cuts into the object, and NULL where it lacks them. */
  const scoria_value* annotations;
  const scoria_value* spec;
  const scoria_job* job;          /* NULL for another scheduler's pod. */
  uint32_t role;                  /* In job->roles. */
  uint32_t terminating;           /* A flag. */
  const scoria_amounts* request;  /* As Kubernetes adds it up, with one of `pods`. See also supply.h. */
  const scoria_amounts* charge;   /* Once placed: the request, with card memory and cores as granted. */
  int64_t scheduled;              /* Once bound: since when, in Unix milliseconds. */
  const struct scoria_node* node; /* Where it holds room, or NULL. */
  uint32_t subgroup;              /* In job->subgroups, or SCORIA_NO_SUBGROUP. */
  int64_t deletion;               /* Its deletionTimestamp in Unix milliseconds, or 0. */
  /* Since 1.1. Both are in milliseconds, and 0 if nobody has stated one. */
  int64_t time_limit;        /* It is stopped after running this long. */
  int64_t expected_run_time; /* Its owner's estimate. */
} scoria_pod;

/* [host, call] */
typedef struct scoria_node {
  uint32_t struct_size;
  uint32_t index; /* In scoria_cluster.nodes. Once it has gone, another node may get it. */
  scoria_str name;
  const scoria_value* object; /* NULL if pods are on a node that has gone, or is not seen yet. */
  const scoria_value* labels; /* Short cuts, as for a pod. */
  const scoria_value* annotations;
  const scoria_value* spec;
  const scoria_pod* const* pods; /* All that hold room here, in no particular order. */
  uint32_t pod_count;
  uint32_t ready; /* It is in this scheduler's pool, and its Ready condition is true or absent. */
  /* scoria_cluster.node_revision when its cards last changed, or its object in more than a heartbeat. */
  uint64_t revision;
  const struct scoria_inventory* const* inventories; /* One for each chip model that it lists. */
  size_t inventory_count;
} scoria_node;

/* A chip's count resource counts requests. `cards` counts its cards, of which a whole one is
 * SCORIA_WHOLE_CARD and a slice its larger part of the memory and the cores. Charges, the queues' sums and
 * the cluster's total have both. It is SCORIA_RESOURCE_ON_CARD, and no manifest names it. [host, call] */
typedef struct scoria_card_resource {
  scoria_resource count;
  scoria_resource cards;
} scoria_card_resource;

enum { SCORIA_WHOLE_CARD = 1000 };

/* The struct itself is [host, instance], to be read during any call. What it points to is [host, call]. */
typedef struct scoria_cluster {
  uint32_t struct_size;
  uint32_t node_count;               /* The length of `nodes`, and of each column. */
  const scoria_node* const* nodes;   /* By node index. NULL where a node has gone. */
  const int64_t* const* allocatable; /* [resource][node index], for every resource that has a number. */
  const int64_t* const* used;        /* Likewise. */
  const scoria_queue* const* queues; /* The root first, and parents before their children. */
  uint32_t queue_count;
  uint32_t autoscaling; /* Nodes come on demand, so a shortage of them must not refuse admission. */
  /* What the queues can share: ready, uncordoned nodes less other schedulers' pods, and whatever the queues
   * hold elsewhere. Card memory and cores come from the inventories. */
  const scoria_amounts* total;
  int64_t now;                                /* Unix milliseconds. */
  uint64_t node_revision;                     /* Rises whenever a node comes, goes or gets a new revision. */
  const scoria_card_resource* card_resources; /* One for each chip model, once all plugins are loaded. */
  size_t card_resource_count;
} scoria_cluster;

#endif
