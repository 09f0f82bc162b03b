#pragma once

namespace scoria::host {

/// For a command that builds a large cluster and then exits: puts the heap on huge pages where the system
/// allows. Page faults and address translation otherwise take nearly half of its time. The heap then never
/// shrinks, so this is not for a server.
void use_batch_heap();

}  // namespace scoria::host
