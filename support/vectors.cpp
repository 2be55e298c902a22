#include "dlavp/support/vectors.h"

#include <algorithm>

namespace dlavp {
namespace {

Vectors vector_limit = Vectors::avx512;

Vectors processor_vectors() {
#if defined(__x86_64__) || defined(__i386__)
#define DLAVP_HAS(feature) (__builtin_cpu_supports(feature) != 0)
    __builtin_cpu_init();
    if (!(DLAVP_HAS("sse4.2") && DLAVP_HAS("pclmul") && DLAVP_HAS("aes"))) return Vectors::baseline;
    if (!(DLAVP_HAS("avx2") && DLAVP_HAS("bmi") && DLAVP_HAS("bmi2") && DLAVP_HAS("fma"))) return Vectors::sse4;
    if (!(DLAVP_HAS("avx512vl") && DLAVP_HAS("avx512dq") && DLAVP_HAS("avx512bw"))) return Vectors::avx2;
    return DLAVP_HAS("avx512vnni") ? Vectors::avx512 : Vectors::avx2;
#undef DLAVP_HAS
#else
    return Vectors::baseline;
#endif
}

}  // namespace

Vectors best_vectors() {
    static const Vectors present = processor_vectors();
    return std::min(present, vector_limit);
}

void limit_vectors(Vectors most) { vector_limit = most; }

}  // namespace dlavp
