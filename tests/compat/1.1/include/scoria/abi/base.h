/* Text, statuses, JSON values and resource amounts. Each has the owner and lifetime of the field that holds
 * it. One that is passed to a service or callback is [plugin, callback]. See "scoria/abi.h" for the tags. */
#ifndef SCORIA_ABI_BASE_H
#define SCORIA_ABI_BASE_H

#include <stddef.h>
#include <stdint.h>

/* Measured to the end of the last field, so that tail padding cannot hide a later addition. */
#define SCORIA_SIZE_THROUGH(type, last) ((uint32_t)(offsetof(type, last) + sizeof(((type*)NULL)->last)))

/* UTF-8, not terminated. `data` may be NULL if `size` is 0. */
typedef struct scoria_str {
  const char* data;
  size_t size;
} scoria_str;

#define SCORIA_STR(literal) \
  { (literal), sizeof(literal) - 1 }

typedef uint32_t scoria_status;
enum {
  SCORIA_OK = 0,
  SCORIA_SKIP = 1,   /* Not this plugin's concern. */
  SCORIA_REFUSE = 2, /* An ordinary no. Say why with scoria_host.explain. */
  SCORIA_FAULT = 3   /* The plugin failed. The pods concerned wait; a faulty score or sort key is left out. */
};

enum { SCORIA_NULL = 0, SCORIA_BOOLEAN, SCORIA_NUMBER, SCORIA_STRING, SCORIA_ARRAY, SCORIA_OBJECT };

/* A read-only JSON value. A NULL pointer to one stands for an absent value. */
typedef struct scoria_value {
  const char* key;  /* Its name, of `key_size` chars, if it is a member of an object. */
  const void* data; /* `size` chars for a scalar, numbers and booleans too; else `size` scoria_values. */
  uint32_t size;
  uint16_t key_size;
  uint16_t kind; /* SCORIA_NULL to SCORIA_OBJECT. */
} scoria_value;

/* A resource name as a dense number. See scoria_host.resource. */
typedef uint32_t scoria_resource;
enum { SCORIA_CPU = 0, SCORIA_MEMORY = 1, SCORIA_PODS = 2 };

/* Millicores for cpu. Every other resource is in the whole units of its name, such as bytes or GPUs. */
typedef struct scoria_amount {
  scoria_resource resource;
  uint32_t padding;
  int64_t value;
} scoria_amount;

/* Sorted by resource, each at most once. */
typedef struct scoria_amounts {
  const scoria_amount* items;
  size_t count;
} scoria_amounts;

#endif
