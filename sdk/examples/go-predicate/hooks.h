/* The functions that hooks.go exports. It includes this too, so the compiler checks that the two agree. */
#ifndef MIN_DRIVER_HOOKS_H
#define MIN_DRIVER_HOOKS_H

#include "scoria/abi.h"

/* Go cannot spell `const`, but it can use a type that has it. */
typedef const scoria_sign_args const_sign_args;
typedef const scoria_filter_args const_filter_args;

scoria_status hook_create(scoria_create_args* args);
void hook_destroy(void* self);
scoria_status hook_sign(void* self, const_sign_args* args);
scoria_status hook_prepare(void* self, scoria_prepare_args* args);
void hook_release(void* self, void* prepared);
scoria_status hook_filter(void* self, const_filter_args* args);

#endif
