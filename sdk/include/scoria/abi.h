/* The Scoria plugin ABI, in C11. Include this file, or "scoria/plugin.hpp" for the C++ layer.
 *
 * Conventions
 *   Growth     A struct that opens with struct_size only ever gains fields at its end, and zero in a new
 * field means the old behaviour. Set it with SCORIA_SIZE_THROUGH. Every other struct is frozen. Ownership
 * Whoever allocates also frees. What the host passes in is borrowed for that call, unless its comment says
 * otherwise. The host copies what a plugin hands to a callback before it returns. Threads    The host makes
 * one call at a time into a plugin instance, on any thread. Host services may be used only during such a
 * call. Purity     Hooks do not block, do I/O or read the clock. Equal inputs give equal outputs. Trust A
 * plugin is native code in the scheduler's process. The host checks its answers, not its memory.
 */
#ifndef SCORIA_ABI_H
#define SCORIA_ABI_H

#include "scoria/abi/bind.h"
#include "scoria/abi/device.h"
#include "scoria/abi/jobs.h"
#include "scoria/abi/module.h"
#include "scoria/abi/nodes.h"
#include "scoria/abi/observe.h"
#include "scoria/abi/quota.h"

#endif
