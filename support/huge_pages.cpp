#include "dlavp/support/huge_pages.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace dlavp {
namespace {

constexpr int heap_reserve = 256 << 20;
/// This is the most that glibc allows, and reaches by itself in long runs.
constexpr int largest_on_heap = 32 << 20;

std::uint8_t* heap_start = nullptr;

std::uint8_t* heap_end() { return static_cast<std::uint8_t*>(sbrk(0)); }

bool is_limited(int resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/// Has `malloc` take its reserve now.
void extend_heap() {
    void* volatile const grown = std::malloc(largest_on_heap - huge_page_bytes);
    std::free(grown);
    prefer_huge_pages({heap_start, heap_end()});
}

/// The same, but leaves out the rest of the present huge page, which can now only be had in small ones. The reserve's
/// header is written before the advice, so it stays in that page too.
void extend_heap_afresh() {
    constexpr std::uintptr_t header_bytes = 64;
    sbrk(static_cast<std::intptr_t>(-(reinterpret_cast<std::uintptr_t>(heap_end()) + header_bytes) % huge_page_bytes));
    extend_heap();
}

}  // namespace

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
    // The reserve would count against a limit, and a sanitizer's allocator refuses the option.
    if (is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) || mallopt(M_TOP_PAD, heap_reserve) == 0) return;
    mallopt(M_MMAP_THRESHOLD, largest_on_heap);
    heap_start = heap_end();
    extend_heap_afresh();
    // A child that inherited free memory would have to copy it, one small page at a time.
    pthread_atfork([] { malloc_trim(0); }, extend_heap, extend_heap_afresh);
}

}  // namespace dlavp
