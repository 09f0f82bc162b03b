/* What the test plugins in C share. */
#ifndef TEST_C_SUPPORT_H
#define TEST_C_SUPPORT_H

#include <stdlib.h>
#include <string.h>

#include "scoria/abi.h"

#define STRING_ARGUMENT(key, json)                                                                     \
  &(const scoria_argument) {                                                                           \
    .struct_size = SCORIA_SIZE_THROUGH(scoria_argument, default_json), .type = SCORIA_ARGUMENT_STRING, \
    .name = SCORIA_STR(key), .default_json = SCORIA_STR(json)                                          \
  }

static inline int equals(scoria_str text, const char* literal) {
  return text.size == strlen(literal) && memcmp(text.data, literal, text.size) == 0;
}

static inline scoria_str argument(const scoria_create_args* args, const char* name) {
  const scoria_value* member = args->arguments->data;
  while (!equals((scoria_str){member->key, member->key_size}, name)) ++member;
  return (scoria_str){member->data, member->size};
}

#endif
