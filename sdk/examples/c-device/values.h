/* Helpers for the ABI's text, which is not terminated, and its JSON, in which NULL is an absent value. */
#ifndef CNPU_VALUES_H
#define CNPU_VALUES_H

#include <stdbool.h>
#include <string.h>

#include "scoria/abi.h"

static inline scoria_str str(const char* terminated) {
  return (scoria_str){terminated, strlen(terminated)};
}

static inline bool same(scoria_str a, scoria_str b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool has_char(scoria_str text, char wanted) {
  return text.size > 0 && memchr(text.data, wanted, text.size) != NULL;
}

/* Takes the text up to the next separator, or all of it, off the front. */
static inline scoria_str take_piece(scoria_str* text, char separator) {
  scoria_str piece = {text->data, 0};
  while (piece.size < text->size && piece.data[piece.size] != separator) ++piece.size;
  const size_t taken = piece.size < text->size ? piece.size + 1 : piece.size;
  *text = (scoria_str){text->data + taken, text->size - taken};
  return piece;
}

/* A number from 0 to INT32_MAX, or else -1. */
static inline int32_t read_number(scoria_str digits) {
  int64_t number = 0;
  for (size_t i = 0; i < digits.size; ++i) {
    if (digits.data[i] < '0' || digits.data[i] > '9') return -1;
    number = number * 10 + (digits.data[i] - '0');
    if (number > INT32_MAX) return -1;
  }
  return digits.size > 0 ? (int32_t)number : -1;
}

/* A string, or the spelling of a number or boolean. Empty for anything else. */
static inline scoria_str text_of(const scoria_value* value) {
  const bool scalar = value != NULL && value->kind != SCORIA_NULL && value->kind < SCORIA_ARRAY;
  return scalar ? (scoria_str){value->data, value->size} : str("");
}

static inline uint32_t item_count(const scoria_value* array) {
  return array != NULL && array->kind == SCORIA_ARRAY ? array->size : 0;
}

static inline const scoria_value* item(const scoria_value* array, uint32_t index) {
  return index < item_count(array) ? (const scoria_value*)array->data + index : NULL;
}

static inline const scoria_value* member(const scoria_value* object, const char* name) {
  if (object == NULL || object->kind != SCORIA_OBJECT) return NULL;
  const scoria_value* members = object->data;
  for (uint32_t i = 0; i < object->size; ++i) {
    if (same((scoria_str){members[i].key, members[i].key_size}, str(name))) return &members[i];
  }
  return NULL;
}

#endif
