// Tunes the heap for a command that builds a large cluster and then exits.
#pragma once

namespace scoria::host {

/// Puts the heap on huge pages where the system allows. Page faults and address translation otherwise take
/// nearly half of a command's time. The heap then never shrinks, so this is not for a server.
void use_batch_heap();

}  // namespace scoria::host
