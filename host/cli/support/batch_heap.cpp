#include "cli/support/batch_heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace scoria::host {

void use_batch_heap() {
  // Large blocks then come from the heap too, and freeing one leaves the heap its size.
  if (mallopt(M_MMAP_MAX, 0) != 1 || mallopt(M_TRIM_THRESHOLD, -1) != 1) return;
  // Advice holds only for addresses that are mapped already. They cost nothing until they are used.
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t size = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) / 2 * page;
  void* room = std::aligned_alloc(page, size);
  if (room != nullptr) madvise(room, size, MADV_HUGEPAGE);
  std::free(room);
}

}  // namespace scoria::host
