/* The quota hook: limits, shares and the right to reclaim. */
#ifndef SCORIA_ABI_QUOTA_H
#define SCORIA_ABI_QUOTA_H

#include "scoria/abi/nodes.h"

#define SCORIA_QUOTA "scoria.quota/1"

/* [host, call] */
typedef struct scoria_quota_args {
  uint32_t struct_size;
  uint32_t wants_message; /* Otherwise nobody reads the message of a refusal. */
  const scoria_job* job;
  const scoria_pod* pod;      /* For `charge`. Otherwise NULL. */
  const scoria_job* claimant; /* For `give_back`. Otherwise NULL. */
  const scoria_amounts* amounts;

  /* Out, with a refusal from `admit` or `charge`. They steer the search for victims, and autoscalers. */
  const scoria_queue*
      full_queue; /* The host's queue that is at its limit. NULL if the limit is not a queue's. */
  scoria_resource short_of;
  uint32_t more_nodes_help; /* A flag. */

  /* Since 1.1. Out, with SCORIA_OK from `claim`: the queue above the job's whose share covers the claim,
   * which then counts only against queues outside that one. It stays NULL for the job's own share. */
  const scoria_queue* ancestor;
  /* Since 1.1. For `charge` with `wants_placement`: where the pod would run, and its grants, with one offer
   * for each chip. The node is NULL while the host asks only about amounts, and no offer is given then. */
  const scoria_node* node;
  const scoria_offer* offers;
  size_t offer_count;
} scoria_quota_args;

/* [host, call] */
typedef struct scoria_divide_args {
  uint32_t struct_size;
  uint32_t only_demand_changed; /* Since the last call, the queues and the cluster's total are the same. */
  void* sink;
  /* A share covers the resources that it lists, zeros included. */
  void (*set_share)(void* sink, const scoria_queue* queue, const scoria_amounts* share);

  /* Since 1.1. With only_demand_changed: the queues whose demand may have changed, ancestors included. */
  const scoria_queue* const* changed;
  size_t changed_count;
} scoria_divide_args;

/* Any function may be NULL. The last three go together, and only one loaded plugin may have them.
 * [plugin, instance] */
typedef struct scoria_quota {
  uint32_t struct_size;

  /* May the job reserve these amounts: its minResources, less what it holds? */
  scoria_status (*admit)(void* self, scoria_quota_args* args);

  /* May the pod be charged these amounts? A refusal must also hold for any larger ones. */
  scoria_status (*charge)(void* self, scoria_quota_args* args);

  /* What does each queue deserve? Called before any other function once its inputs have changed. Queues that
   * are not set keep their share. */
  scoria_status (*divide)(void* self, const scoria_divide_args* args);

  /* May the job take these amounts back from other queues? They are its accelerators, and whatever else it
   * lacks where it would run. */
  scoria_status (*claim)(void* self, scoria_quota_args* args);

  /* Must the job give up these amounts to the claimant? The host has found by the shares that they are
   * borrowed, or that the pods would fit elsewhere at once. */
  scoria_status (*give_back)(void* self, scoria_quota_args* args);
  /* Since 1.1. Also call `charge` for each node and set of cards that a pod is about to get. After a refusal,
   * the host tries other cards and the next best node. */
  uint32_t wants_placement;
  uint32_t padding;
} scoria_quota;

#endif
