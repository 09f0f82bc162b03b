/* Included before the C plugins of 1.0, to make them stand for plugins of a minor version that is yet to
 * come. Their structs have all of today's fields, so the rubbish that COMPAT_SIZE=longer adds lies in fields
 * that the host lacks. */
#include "1.0/plugins/support.h"

#undef SIZED
#define SIZED(copy, type, last, ...) \
  ((const type*)resize(copy, #type, &(type){__VA_ARGS__}, offsetof(type, last), sizeof(type)))
