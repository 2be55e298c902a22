#include "dlavp/support/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace dlavp {

void prefer_huge_pages(std::span<std::uint8_t> bytes) {
    void* first = bytes.data();
    std::size_t room = bytes.size();
    if (std::align(huge_page_bytes, huge_page_bytes, first, room) == nullptr) return;
    madvise(first, room - room % huge_page_bytes, MADV_HUGEPAGE);  // only advice, so failing does no harm
}

std::vector<std::uint8_t> room_in_huge_pages(std::size_t size) {
    std::vector<std::uint8_t> bytes;
    bytes.reserve(size);
    prefer_huge_pages({bytes.data(), size});
    return bytes;
}

void start_heap_in_huge_pages() {
    constexpr int reserve = 64 << 20;
    constexpr int largest_on_heap =
        32 << 20;  // This is the most that glibc allows, and reaches by itself in long runs.
    mallopt(M_TOP_PAD, reserve);
    mallopt(M_MMAP_THRESHOLD, largest_on_heap);
    // The heap begins at a random address, and what lay before the next whole huge page would be in small ones.
    sbrk(static_cast<std::intptr_t>(-reinterpret_cast<std::uintptr_t>(sbrk(0)) % huge_page_bytes));
    auto* const first = static_cast<std::uint8_t*>(sbrk(0));
    void* volatile const grown = std::malloc(largest_on_heap / 2);
    std::free(grown);
    prefer_huge_pages({first, static_cast<std::uint8_t*>(sbrk(0))});
}

}  // namespace dlavp
