#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <type_traits>

// Lets cereal carry any plain struct between two processes of one release, so that a new member needs no further line.
// These bytes are never stored.
namespace dlavp::serialisation {

struct AnyMember {
    template <typename T>
    operator T() const;
};

template <typename T, typename... Members>
constexpr std::size_t member_count() {
    if constexpr (requires { T{Members{}..., AnyMember{}}; }) {
        return member_count<T, Members..., AnyMember>();
    } else {
        return sizeof...(Members);
    }
}

}  // namespace dlavp::serialisation

namespace cereal {

template <typename Archive, typename T>
std::enable_if_t<std::is_aggregate_v<T> && std::is_class_v<T>> serialize(Archive& archive, T& value) {
#define DLAVP_MEMBERS(count, ...)                                          \
    else if constexpr (dlavp::serialisation::member_count<T>() == count) { \
        auto& [__VA_ARGS__] = value;                                       \
        archive(__VA_ARGS__);                                              \
    }
    if constexpr (std::is_trivially_copyable_v<T>) {
        archive(binary_data(&value, sizeof value));
    }
    DLAVP_MEMBERS(1, a)
    DLAVP_MEMBERS(2, a, b)
    DLAVP_MEMBERS(3, a, b, c)
    DLAVP_MEMBERS(4, a, b, c, d)
    DLAVP_MEMBERS(5, a, b, c, d, e)
    DLAVP_MEMBERS(6, a, b, c, d, e, f)
    DLAVP_MEMBERS(7, a, b, c, d, e, f, g)
    DLAVP_MEMBERS(8, a, b, c, d, e, f, g, h)
    DLAVP_MEMBERS(9, a, b, c, d, e, f, g, h, i)
    DLAVP_MEMBERS(10, a, b, c, d, e, f, g, h, i, j)
    DLAVP_MEMBERS(11, a, b, c, d, e, f, g, h, i, j, k)
    DLAVP_MEMBERS(12, a, b, c, d, e, f, g, h, i, j, k, l)
    DLAVP_MEMBERS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
    DLAVP_MEMBERS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
    DLAVP_MEMBERS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
    DLAVP_MEMBERS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
    else {
        static_assert(sizeof(T) == 0, "Add a line for this number of members.");
    }
#undef DLAVP_MEMBERS
}

}  // namespace cereal
