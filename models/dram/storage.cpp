#include "dlavp/models/dram/storage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <random>
#include <vector>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::dram {
namespace {

/// Fresh zero pages, in place of those at `address` if that is not null.
std::uint8_t* map_zeros(void* address, std::uint64_t bytes) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address != nullptr ? MAP_FIXED : 0);
    void* pages = mmap(address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED) {
        refuse("memory", "the host cannot reserve {} of addresses; simulate a smaller memory, or raise 'ulimit -v'",
               size_text(bytes));
    }
    return static_cast<std::uint8_t*>(pages);
}

}  // namespace

Storage::~Storage() {
    for (const auto& entry : blocks_) munmap(entry.second.data(), entry.second.size());
}

std::span<std::uint8_t> Storage::block(std::uint64_t offset) {
    const std::uint64_t base = offset - offset % block_bytes;
    if (const auto found = blocks_.find(base); found != blocks_.end()) return found->second;
    const std::uint64_t bytes = std::min(block_bytes, size_ - base);
    return blocks_.emplace(base, std::span(map_zeros(nullptr, bytes), bytes)).first->second;
}

template <typename Visit>
void Storage::for_each_piece(std::uint64_t offset, std::uint64_t bytes, Visit visit) {
    if (!holds(offset, bytes)) {
        throw SimulationFault(
            fmt::format("{} bytes at offset {:#x} lie outside a memory of {}", bytes, offset, size_text(size_)));
    }
    for (std::uint64_t done = 0; done < bytes;) {
        const auto rest = block(offset + done).subspan((offset + done) % block_bytes);
        const auto piece = rest.first(std::min<std::uint64_t>(rest.size(), bytes - done));
        visit(piece, done);
        done += piece.size();
    }
}

void Storage::read(std::uint64_t offset, std::span<std::uint8_t> bytes) {
    for_each_piece(offset, bytes.size(), [&](std::span<std::uint8_t> piece, std::uint64_t done) {
        std::memcpy(bytes.data() + done, piece.data(), piece.size());
    });
}

void Storage::write(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
    for_each_piece(offset, bytes.size(), [&](std::span<std::uint8_t> piece, std::uint64_t done) {
        std::memcpy(piece.data(), bytes.data() + done, piece.size());
    });
}

void Storage::zero(std::uint64_t offset, std::uint64_t bytes) {
    const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    for_each_piece(offset, bytes, [&](std::span<std::uint8_t> piece, std::uint64_t done) {
        const std::uint64_t head = std::min<std::uint64_t>(piece.size(), (page - (offset + done) % page) % page);
        const std::uint64_t whole = (piece.size() - head) / page * page;
        std::memset(piece.data(), 0, head);
        if (whole != 0) map_zeros(piece.data() + head, whole);
        std::memset(piece.data() + head + whole, 0, piece.size() - head - whole);
    });
}

void Storage::scramble(std::uint32_t seed) {
    constexpr std::uint64_t period = 4 << 20;
    std::vector<std::uint64_t> pattern(period / sizeof(std::uint64_t));
    std::generate(pattern.begin(), pattern.end(), std::mt19937_64(seed));
    // Private mappings of one file share its pages until they are written.
    const int file = memfd_create("dlavp-fill", MFD_CLOEXEC);
    bool filled = file >= 0 && ::write(file, pattern.data(), period) == static_cast<ssize_t>(period);
    for (std::uint64_t offset = 0; filled && offset < size_; offset += period) {
        filled = mmap(block(offset).data() + offset % block_bytes, std::min(period, size_ - offset),
                      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, file, 0) != MAP_FAILED;
    }
    const int error = errno;
    if (file >= 0) close(file);
    if (!filled) refuse("memory.fill", "the host cannot map the pattern: {}", std::strerror(error));
}

}  // namespace dlavp::dram
