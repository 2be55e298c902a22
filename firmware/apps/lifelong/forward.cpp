#include "dlavp/firmware/apps/lifelong/forward.h"

namespace dlavp::lifelong {
namespace {

/// The cores read and write whole atoms, and the host whole words.
constexpr uint32_t slack = 64;
/// Classes whose totals fit in the registers.
constexpr uint32_t sweep_classes = 10;

constexpr uint32_t vote_stride(uint32_t classes) {
    return (classes + sweep_classes - 1) / sweep_classes * sweep_classes;
}

}  // namespace

ForwardPass::ForwardPass(Dimensions dimensions)
    : input(allocate_zeroed<int8_t>(dimensions.inputs + slack)),
      activations(allocate_zeroed<int8_t>(most_nodes + slack)),
      scores(allocate_zeroed<int8_t>(vote_stride(dimensions.classes))),
      dimensions_(dimensions),
      votes_(allocate_zeroed<int8_t>(most_nodes * vote_stride(dimensions.classes))) {}

void ForwardPass::store_votes(uint32_t node, const int16_t* votes) {
    int8_t* row = votes_ + node * vote_stride(dimensions_.classes);
    for (uint32_t c = 0; c < dimensions_.classes; ++c) row[c] = whole_part(votes[c]);
}

void ForwardPass::run() {
    if (count_ != 0) activate();
    for (uint32_t node = count_; node % sizeof(Word) != 0; ++node) activations[node] = 0;
    const uint32_t stride = vote_stride(dimensions_.classes);
    const Word* const first_word = reinterpret_cast<const Word*>(activations);
    const Word* const end = first_word + (count_ + sizeof(Word) - 1) / sizeof(Word);
    for (uint32_t first = 0; first < stride; first += sweep_classes) {
        int32_t totals[sweep_classes] = {};
        for (const Word* word = first_word; word != end; ++word) {
            if (*word == 0) [[likely]] {
                continue;
            }
            const int8_t* row = votes_ + (word - first_word) * sizeof(Word) * stride + first;
            for (uint32_t rest = *word; rest != 0; rest >>= 8, row += stride) {
                const auto activation = static_cast<int32_t>(rest & 0xff);
                if (activation == 0) continue;
#pragma GCC unroll 10
                for (uint32_t c = 0; c < sweep_classes; ++c) totals[c] += activation * row[c];
            }
        }
#pragma GCC unroll 10
        for (uint32_t c = 0; c < sweep_classes; ++c) scores[first + c] = scale_down(totals[c], score_shift);
    }
}

}  // namespace dlavp::lifelong
