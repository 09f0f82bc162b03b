/* What the two plugins in C share. Each of their functions logs its name. */
#ifndef COMPAT_SUPPORT_H
#define COMPAT_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scoria/abi.h"

#define TEXT(literal) ((scoria_str)SCORIA_STR(literal))

static inline int equals(scoria_str text, const char* other) {
  return text.size == strlen(other) && memcmp(text.data, other, text.size) == 0;
}

static inline const scoria_value* member(const scoria_value* object, const char* key) {
  if (object == NULL || object->kind != SCORIA_OBJECT) return NULL;
  const scoria_value* members = object->data;
  for (uint32_t i = 0; i < object->size; ++i) {
    if (equals((scoria_str){members[i].key, members[i].key_size}, key)) return &members[i];
  }
  return NULL;
}

static inline scoria_str text_of(const scoria_value* scalar) {
  return scalar != NULL ? (scoria_str){scalar->data, scalar->size} : TEXT("");
}

static inline int64_t amount_of(const scoria_amounts* amounts, scoria_resource resource) {
  for (size_t i = 0; i < amounts->count; ++i) {
    if (amounts->items[i].resource == resource) return amounts->items[i].value;
  }
  return 0;
}

/* Every instance opens with its host. */
static inline const scoria_host* host_of(const void* self) {
  return *(const scoria_host* const*)self;
}

static inline void called(const void* self, const char* function) {
  const scoria_host* host = host_of(self);
  host->log(host->context, SCORIA_LOG_DEBUG, (scoria_str){function, strlen(function)});
}

static inline scoria_status refuse(const void* self, scoria_str why) {
  host_of(self)->explain(host_of(self)->context, why);
  return SCORIA_REFUSE;
}

typedef union room {
  uint32_t struct_size;
  unsigned char bytes[256];
  max_align_t alignment;
} room;

/* Copies a struct, and follows it with bytes that make no valid pointer or count. If COMPAT_SIZE is "longer"
 * the struct takes some of them in, and if it is the name of the type the struct loses its last field. */
static inline const void* resize(room* copy, const char* type, const void* value, size_t last, size_t end) {
  const char* choice = getenv("COMPAT_SIZE");
  size_t size = choice != NULL && strcmp(choice, type) == 0 ? last : end;
  memset(copy, 0xA5, sizeof *copy);
  memcpy(copy, value, size);
  if (choice != NULL && strcmp(choice, "longer") == 0) size += 20;
  copy->struct_size = (uint32_t)size;
  return copy;
}

/* A struct to hand to the host, made in `copy` from the designated initialisers that follow. */
#define SIZED(copy, type, last, ...)                                            \
  ((const type*)resize(copy, #type, &(type){__VA_ARGS__}, offsetof(type, last), \
                       SCORIA_SIZE_THROUGH(type, last)))

#endif
