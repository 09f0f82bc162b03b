/* Which cards a pod gets. Both `fit` and `propose` go through `place`, so they agree. */
#include "backend.h"

/* A pod on one node. */
typedef struct trial {
  uint32_t card_count;
  scoria_card cards[MOST_CARDS]; /* A copy, which includes the pod's earlier containers. */
  size_t grant_count;
  scoria_grant grants[MOST_GRANTS];
} trial;

static int32_t memory_on(const scoria_card* card, const demand* wish) {
  return wish->memory > 0 ? wish->memory : card->memory;
}

static bool suits(const scoria_card* card, const demand* wish) {
  return card->healthy != 0 && card->slots > 0 && card->memory > 0 && wish->memory <= card->memory;
}

static bool has_room(const scoria_card* card, const demand* wish) {
  return suits(card, wish) && card->used_slots < card->slots &&
         memory_on(card, wish) <= card->memory - card->used_memory;
}

static bool is_fuller(const scoria_card* a, const scoria_card* b) {
  return (int64_t)a->used_memory * b->memory > (int64_t)b->used_memory * a->memory;
}

/* The policy's choice among the cards with room that the container does not have yet, or NULL. */
static scoria_card* best_card(const backend* self, trial* node, const demand* wish, const bool* taken) {
  scoria_card* best = NULL;
  for (uint32_t i = 0; i < node->card_count; ++i) {
    scoria_card* card = &node->cards[i];
    if (taken[i] || !has_room(card, wish)) continue;
    if (best == NULL || (self->packs_cards ? is_fuller(card, best) : is_fuller(best, card))) best = card;
  }
  return best;
}

static bool serve(const backend* self, trial* node, const demand* wish) {
  bool taken[MOST_CARDS] = {false};
  for (int32_t i = 0; i < wish->count; ++i) {
    scoria_card* card = best_card(self, node, wish, taken);
    if (card == NULL) return false;
    const scoria_grant grant = {.container = wish->container,
                                .card = (uint32_t)(card - node->cards),
                                .slots = 1,
                                .memory = memory_on(card, wish)};
    node->grants[node->grant_count++] = grant;
    taken[grant.card] = true;
    if (wish->transient) continue;
    card->used_slots += grant.slots;
    card->used_memory += grant.memory;
  }
  return true;
}

static bool place(const backend* self, const request* wanted, const scoria_inventory* inventory,
                  trial* node) {
  node->card_count = inventory->card_count;
  node->grant_count = 0;
  for (uint32_t i = 0; i < inventory->card_count; ++i) node->cards[i] = inventory->cards[i];
  for (size_t i = 0; i < wanted->size; ++i) {
    if (!serve(self, node, &wanted->demands[i])) return false;
  }
  return true;
}

/* The host looks for pods to evict only where the reason says that it could help. */
static scoria_reason why_not(const backend* self, const request* wanted, const scoria_inventory* inventory) {
  for (size_t i = 0; i < wanted->size; ++i) {
    int32_t suitable = 0;
    for (uint32_t card = 0; card < inventory->card_count; ++card) {
      if (suits(&inventory->cards[card], &wanted->demands[i])) ++suitable;
    }
    if (suitable < wanted->demands[i].count) return self->unsuitable;
  }
  return self->crowded;
}

static int32_t score(const backend* self, const scoria_inventory* inventory) {
  double used = 0;
  double size = 0;
  for (uint32_t i = 0; i < inventory->card_count; ++i) {
    used += inventory->cards[i].used_memory;
    size += inventory->cards[i].memory;
  }
  if (inventory->card_count == 0) {
    const scoria_cluster* cluster = self->host->cluster;
    used = (double)cluster->used[inventory->count_resource][inventory->node->index];
    size = (double)cluster->allocatable[inventory->count_resource][inventory->node->index];
  }
  const double fullness = used < size ? used / size : 1;
  return (int32_t)((self->packs_nodes ? fullness : 1 - fullness) * SCORIA_MAX_SCORE);
}

scoria_status cnpu_fit(void* self, const scoria_fit_args* args) {
  trial node;
  for (uint32_t i = 0; i < args->count; ++i) {
    const scoria_inventory* inventory = args->inventories[i];
    /* Without cards, the node runs a plain device plugin, and the host checks the count. */
    if (inventory->card_count == 0 || place(self, args->prepared, inventory, &node)) {
      args->scores[i] = score(self, inventory);
    } else {
      args->reasons[i] = why_not(self, args->prepared, inventory);
    }
  }
  return SCORIA_OK;
}

scoria_status cnpu_propose(void* self, const scoria_propose_args* args) {
  trial node;
  if (args->limit > 0 && place(self, args->prepared, args->inventory, &node)) {
    args->add_proposal(args->sink, node.grants, node.grant_count);
  }
  return SCORIA_OK;
}
