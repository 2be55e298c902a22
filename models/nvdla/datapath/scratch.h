#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace dlavp::datapath {

/// Working memory that only grows, so that a long run allocates nothing. It is aligned for any vector, and kernels may
/// run up to `slack` elements past its end.
template <typename T>
class Scratch {
public:
    static constexpr std::size_t slack = 128;

    /// The content is unspecified.
    std::span<T> take(std::size_t count) {
        constexpr std::size_t alignment = 64;
        if (storage_.size() < count + slack + alignment) storage_.assign(count + slack + alignment, T{});
        void* start = storage_.data();
        std::size_t room = storage_.size() * sizeof(T);
        return {static_cast<T*>(std::align(alignment, count * sizeof(T), start, room)), count};
    }

private:
    std::vector<T> storage_;
};

}  // namespace dlavp::datapath
