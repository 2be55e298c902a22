#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace dlavp::datapath {

inline constexpr std::size_t vector_alignment = 64;

/// Bytes that are aligned for any vector, and are not cleared first.
class AlignedBytes {
public:
    explicit AlignedBytes(std::size_t count = 0)
        : lines_(count != 0 ? new Line[count / sizeof(Line) + 1] : nullptr), count_(count) {}

    std::span<std::uint8_t> span() const { return {reinterpret_cast<std::uint8_t*>(lines_.get()), count_}; }

private:
    struct alignas(vector_alignment) Line {
        std::uint8_t bytes[vector_alignment];
    };

    std::unique_ptr<Line[]> lines_;
    std::size_t count_;
};

/// Working memory that only grows, so that a long run allocates nothing. It is aligned for any vector, and kernels may
/// run up to `slack` elements past its end.
template <typename T>
class Scratch {
public:
    static constexpr std::size_t slack = 128;

    /// The content is unspecified.
    std::span<T> take(std::size_t count) {
        if (storage_.size() < count + slack + vector_alignment) storage_.assign(count + slack + vector_alignment, T{});
        void* start = storage_.data();
        std::size_t room = storage_.size() * sizeof(T);
        return {static_cast<T*>(std::align(vector_alignment, count * sizeof(T), start, room)), count};
    }

private:
    std::vector<T> storage_;
};

}  // namespace dlavp::datapath
