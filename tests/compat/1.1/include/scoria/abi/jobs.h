/* The job-order, gang and victim hooks. */
#ifndef SCORIA_ABI_JOBS_H
#define SCORIA_ABI_JOBS_H

#include "scoria/abi/host.h"

#define SCORIA_JOB_ORDER "scoria.job-order/1"
#define SCORIA_GANG "scoria.gang/1"
#define SCORIA_VICTIM "scoria.victim/1"

/* Of the first three pointers, the one that a function is named for has `count` items. The others are NULL.
 * [host, call] */
typedef struct scoria_order_args {
  uint32_t struct_size;
  uint32_t count;
  const scoria_queue* const* queues;
  const scoria_job* const* jobs;
  const scoria_pod* const* pods;
  int64_t* keys; /* Out, one each. Lower goes first; equal keys leave it to the next plugin. */
} scoria_order_args;

/* Keys, because a faulty comparator could break the host's sort. Any function may be NULL. [plugin, instance]
 */
typedef struct scoria_job_order {
  uint32_t struct_size;
  /* Among siblings. May depend on the queue and the cluster's total. */
  scoria_status (*queue_keys)(void* self, const scoria_order_args* args);
  /* Within a queue. May depend on the job and the cluster's total. */
  scoria_status (*job_keys)(void* self, const scoria_order_args* args);
  /* Within a job. May depend on the pod alone. */
  scoria_status (*pod_keys)(void* self, const scoria_order_args* args);
  /* Since 1.1. Its queue keys come before those of the plugins without this flag, wherever it is listed. */
  uint32_t orders_queues_first;
  uint32_t padding;
} scoria_job_order;

/* How much a job needs one of its pods. The host places the most needed first. */
enum { SCORIA_NEED_SURPLUS = 0, SCORIA_NEED_FOR_JOB = 1, SCORIA_NEED_FOR_ROLE = 2 /* Or subgroup. */ };

/* [host, call] */
typedef struct scoria_gang_args {
  uint32_t struct_size;
  uint32_t need; /* Out, of the function `need`: one of SCORIA_NEED_*. */
  const scoria_job* job;
  const scoria_pod* pod; /* For `need` and `confines`. Otherwise NULL. */
  uint32_t pod_started;  /* For `need`: the job's counts include this pod. */
} scoria_gang_args;

/* [host, call] */
typedef struct scoria_subgroup_args {
  uint32_t struct_size;
  const scoria_pod* pod;
  scoria_str name; /* Out, like the rest. [plugin, next call] */
  uint32_t policy;
  int32_t minimum; /* At least 1. */
} scoria_subgroup_args;

/* Nodes that are close to each other. [plugin, callback] */
typedef struct scoria_domain {
  uint32_t struct_size;
  int32_t tier; /* Of neighbours in the list that have one tier, the host may take the cheapest to clear. */
  scoria_str name;
  const uint32_t* nodes; /* Node indexes. */
  size_t node_count;
} scoria_domain;

/* [host, call] */
typedef struct scoria_domain_args {
  uint32_t struct_size;
  uint32_t subgroup; /* SCORIA_NO_SUBGROUP to ask about the job itself. */
  const scoria_job* job;
  const uint32_t* within; /* Ascending node indexes, of which every domain is a part. NULL for all nodes. */
  uint32_t within_count;
  uint32_t evicting;           /* Room may be made, so a domain that is full may do. */
  const scoria_amounts* least; /* What the pods to place now request, at the least. */
  const scoria_amounts* all;   /* What all its waiting pods request. */
  void* sink;
  void (*offer)(void* sink, const scoria_domain* domain); /* The best first. */

  /* Out, for the reason of a job that fits in none. [plugin, next call] */
  scoria_str limit;  /* Reads well between "no" and "has room". Empty if the last domain rules nothing out. */
  scoria_str remark; /* May be empty. */
} scoria_domain_args;

/* Which pods must start together, and within which nodes? The host keeps a job's trial placements only if it
 * is then whole. A plugin has the first three functions or none of them, and likewise the last two. Only one
 * loaded plugin may have `subgroup`, and only one `domains`. [plugin, instance] */
typedef struct scoria_gang {
  uint32_t struct_size;
  /* SCORIA_REFUSE if the job would not be whole even with all its waiting pods started. */
  scoria_status (*viable)(void* self, scoria_gang_args* args);
  /* SCORIA_REFUSE, with no message, if the pods started so far are too few. The host knows that a job needs
   * one pod, so accept a job with none if any one would do: its pods then get reasons of their own. */
  scoria_status (*whole)(void* self, scoria_gang_args* args);
  /* What would the job lack without this pod? */
  scoria_status (*need)(void* self, scoria_gang_args* args);

  /* Asked, like `confines`, when a pod joins a job and when either changes. SCORIA_SKIP for no subgroup. The
   * host places a pod only if its subgroup then has its minimum. After SCORIA_REFUSE the pod waits. */
  scoria_status (*subgroup)(void* self, scoria_subgroup_args* args);

  /* SCORIA_SKIP unless this pod gives cause to ask `domains` about its job. */
  scoria_status (*confines)(void* self, scoria_gang_args* args);
  /* The sets of nodes to try. Pods anywhere in one must keep the limit, together with those already placed:
   * the host puts them nowhere else. SCORIA_SKIP if any node will do. */
  scoria_status (*domains)(void* self, scoria_domain_args* args);
} scoria_gang;

/* [host, call] */
typedef struct scoria_victim_args {
  uint32_t struct_size;
  uint32_t count;
  const scoria_job* claimant;    /* It reclaims if its queue is not theirs, and otherwise preempts. */
  const scoria_pod* const* pods; /* One surplus pod, a spare subgroup, or all that is left of one gang. */
  uint32_t whole_gang;           /* A flag: it is the last of those. */
  /* Since 1.1. One of SCORIA_EVICT_*. For a rollback, maintenance or a proposal, the claimant is their own
   * job. */
  uint32_t kind;
} scoria_victim_args;

/* Since 1.1. [host, call] */
typedef struct scoria_movable_args {
  uint32_t struct_size;
  const scoria_pod* pod;
} scoria_movable_args;

/* May these pods be evicted together for that job? A refusal is final. If the call also asks for
 * `retry_at`, the host waits rather than evict pods of higher priority in their queue. It may reuse an answer
 * for a claimant of the same queue, namespace and priority. [plugin, instance] */
typedef struct scoria_victim {
  uint32_t struct_size;
  scoria_status (*permit)(void* self, const scoria_victim_args* args);
  /* Since 1.1, and optional. SCORIA_OK if the pod may be restarted elsewhere to make room, and else
   * SCORIA_SKIP. It is asked when the pod, its job or the queues change. Each move is then put to every
   * `permit`. */
  scoria_status (*movable)(void* self, const scoria_movable_args* args);
} scoria_victim;

#endif
