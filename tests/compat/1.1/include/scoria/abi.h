/* The Scoria plugin ABI 1.1, in C11, for 64-bit Linux. Include this, or "scoria/plugin.hpp" for C++.
 *
 * Owner and lifetime. Whoever allocates also frees. Each struct has a tag, which holds for every field and
 * all that it points to, unless that field has a tag of its own:
 *
 * - [host, call]: the plugin may read it until the running call returns, and must copy what it keeps.
 * - [host, instance]: the plugin may keep the pointer until `destroy`.
 * - [plugin, callback]: the host has copied it by the time that its callback returns.
 * - [plugin, next call]: it must last until the host next calls this instance.
 * - [plugin, release]: the host only passes it back, for the last time to the function that releases it.
 * - [plugin, instance]: it must stay as it is until `destroy`.
 * - [plugin, file]: it must stay as it is while the file is loaded.
 *
 * A plugin writes only to fields marked "Out", which the host has zeroed. No pointer is NULL unless its
 * comment says so, or its count is 0. A flag is a uint32_t that is 0 or 1.
 *
 * Threads. Every function here has the same rule: the host makes one call at a time into an instance, on any
 * thread. Services and callbacks may be used only by that thread, during that call. Two instances of one
 * file can run at once, as during a reload, so keep all state behind `self`.
 *
 * Growth. A struct that opens with struct_size may gain fields at its end, where zero means the old
 * behaviour. Set the size with SCORIA_SIZE_THROUGH. The layout of every other struct is final.
 *
 * Purity. Hooks do not block, do I/O or read the system's clock. Equal inputs give equal outputs. An answer
 * that depends on scoria_cluster.now says until when it holds, with scoria_host.valid_until.
 *
 * Trust. A plugin is native code in the scheduler's process. The host checks its answers, not its memory.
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
#include "scoria/abi/supply.h"
#include "scoria/abi/upkeep.h"

#endif
