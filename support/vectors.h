#pragma once

#include <array>
#include <cstddef>
#include <type_traits>

// Chooses among the copies of a function that Highway has compiled for several instruction sets. Highway's own dispatch
// needs its shared library, which in release 1.0 spends 5 ms of every start on calibrating a timer.
namespace dlavp {

/// Each includes those before it. `baseline` is whatever the whole program is compiled for, and `avx512` has VNNI.
enum class Vectors { baseline, sse4, avx2, avx512 };

/// The best that the processor has, within the limit.
Vectors best_vectors();
/// Lets tests reach the lesser copies.
void limit_vectors(Vectors most);

/// `others` has an entry for each of `Vectors` but the first, null where there is no copy.
template <typename Function>
Function* best_copy(Function* baseline, const std::array<std::type_identity_t<Function>*, 3>& others) {
    for (auto level = static_cast<std::size_t>(best_vectors()); level > 0; --level) {
        if (others[level - 1] != nullptr) return others[level - 1];
    }
    return baseline;
}

}  // namespace dlavp

/// In place of HWY_EXPORT and HWY_DYNAMIC_DISPATCH.
#define DLAVP_BEST_COPY(function)                    \
    dlavp::best_copy(&HWY_STATIC_DISPATCH(function), \
                     {HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function)})
