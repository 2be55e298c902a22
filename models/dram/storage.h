#pragma once

#include <cstdint>
#include <map>
#include <span>

namespace dlavp::dram {

/// Bytes that read as zero until written, and that take host memory only where they are touched.
class Storage {
public:
    /// Consecutive bytes are consecutive on the host within each aligned block of this size.
    static constexpr std::uint64_t block_bytes = std::uint64_t{1} << 34;

    explicit Storage(std::uint64_t size) : size_(size) {}
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    std::uint64_t size() const { return size_; }
    bool holds(std::uint64_t offset, std::uint64_t bytes) const { return offset <= size_ && bytes <= size_ - offset; }

    /// The whole block that `offset` lies in. It never moves.
    std::span<std::uint8_t> block(std::uint64_t offset);

    // These throw SimulationFault unless the storage holds the range.
    void read(std::uint64_t offset, std::span<std::uint8_t> bytes);
    void write(std::uint64_t offset, std::span<const std::uint8_t> bytes);
    /// Gives whole pages back to the host.
    void zero(std::uint64_t offset, std::uint64_t bytes);
    /// Fills everything with a pseudo-random pattern that repeats every few MiB, and still takes no host memory.
    void scramble(std::uint32_t seed);

private:
    template <typename Visit>
    void for_each_piece(std::uint64_t offset, std::uint64_t bytes, Visit visit);

    std::uint64_t size_;
    std::map<std::uint64_t, std::span<std::uint8_t>> blocks_;
};

}  // namespace dlavp::dram
