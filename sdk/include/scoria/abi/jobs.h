/* The job-order, gang and victim hooks. */
#ifndef SCORIA_ABI_JOBS_H
#define SCORIA_ABI_JOBS_H

#include "scoria/abi/host.h"

#define SCORIA_JOB_ORDER "scoria.job-order/1"
#define SCORIA_GANG "scoria.gang/1"
#define SCORIA_VICTIM "scoria.victim/1"

/* Each function has one of the first three pointers set. */
typedef struct scoria_order_args {
  uint32_t struct_size;
  uint32_t count;
  const scoria_queue* const* queues;
  const scoria_job* const* jobs;
  const scoria_pod* const* pods;
  int64_t* keys; /* Out, one each. Lower goes first; equal keys leave it to the next plugin. */
} scoria_order_args;

/* Keys, because a faulty comparator could break the host's sort. Any function may be NULL. */
typedef struct scoria_job_order {
  uint32_t struct_size;
  /* Among siblings. May depend on the queue and the cluster's total. */
  scoria_status (*queue_keys)(void* self, const scoria_order_args* args);
  /* Within a queue. May depend on the job and the cluster's total. */
  scoria_status (*job_keys)(void* self, const scoria_order_args* args);
  /* Within a job. May depend on the pod alone. */
  scoria_status (*pod_keys)(void* self, const scoria_order_args* args);
} scoria_job_order;

/* How much a job needs one of its pods. The host places the most needed first. */
enum { SCORIA_NEED_SURPLUS = 0, SCORIA_NEED_FOR_JOB = 1, SCORIA_NEED_FOR_ROLE = 2 };

typedef struct scoria_gang_args {
  uint32_t struct_size;
  uint32_t need; /* Out, of `need`. */
  const scoria_job* job;
  const scoria_pod* pod; /* For `need`. */
  uint32_t pod_started;  /* For `need`: the job's counts include this pod. */
} scoria_gang_args;

/* Which pods must start together? The host keeps a job's trial placements only if it is then whole. */
typedef struct scoria_gang {
  uint32_t struct_size;
  /* SCORIA_REFUSE if the job would not be whole even with all its waiting pods started. */
  scoria_status (*viable)(void* self, scoria_gang_args* args);
  /* SCORIA_REFUSE, with no message, if the pods started so far are too few. The host knows that a job needs
   * one pod, so accept a job with none if any one would do: its pods then get reasons of their own. */
  scoria_status (*whole)(void* self, scoria_gang_args* args);
  /* What would the job lack without this pod? */
  scoria_status (*need)(void* self, scoria_gang_args* args);
} scoria_gang;

typedef struct scoria_victim_args {
  uint32_t struct_size;
  uint32_t count;
  const scoria_job* claimant;
  const scoria_pod* const* pods; /* One surplus pod, or all that is left of one gang. */
  uint32_t whole_gang;
  uint32_t reclaim; /* From another queue. Otherwise it is preemption. */
} scoria_victim_args;

/* May these pods be evicted together for that job? A refusal is final. The host may reuse an answer for
 * a claimant of the same queue, namespace and priority. */
typedef struct scoria_victim {
  uint32_t struct_size;
  scoria_status (*permit)(void* self, const scoria_victim_args* args);
} scoria_victim;

#endif
