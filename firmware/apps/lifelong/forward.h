#pragma once

#include <stdint.h>

#include "dlavp/firmware/start/heap.h"

// The growing network's forward pass, in integers:
//
//     activation = clamp((weights . input + (bias << bias_shift)) >> hidden_shift, 0, 127)    for each concept node
//     score = clamp((votes . activations) >> score_shift, -128, 127)                          for each class
//
// Shifts round to nearest, with ties away from zero.
namespace dlavp::lifelong {

using firmware::Array;

inline constexpr uint32_t most_nodes = 1024;
inline constexpr uint32_t bias_shift = 8;
inline constexpr uint32_t score_shift = 7;
/// The learner keeps weights and votes with this many more bits than the pass uses.
inline constexpr uint32_t fraction_bits = 8;

struct Dimensions {
    uint32_t inputs = 0;
    uint32_t classes = 0;
    uint32_t width = 0;  ///< of an image's lines, or 0

    /// Sums grow with the number of inputs.
    constexpr uint32_t hidden_shift() const {
        uint32_t shift = 3;
        for (uint32_t rest = inputs; rest != 0; rest >>= 1) ++shift;
        return shift;
    }
};

constexpr int8_t whole_part(int16_t value) { return static_cast<int8_t>(value >> fraction_bits); }

constexpr int8_t scale_down(int32_t sum, uint32_t shift) {
    const int32_t rounded = (sum + (1 << (shift - 1)) - (sum < 0 ? 1 : 0)) >> shift;
    return static_cast<int8_t>(rounded < INT8_MIN ? INT8_MIN : rounded > INT8_MAX ? INT8_MAX : rounded);
}

using Word [[gnu::may_alias]] = uint32_t;

/// Holds the network in the layout that suits its processor, and is told of every change. The concept nodes, which are
/// nearly all the work, are the subclass's. Only a few of them respond to a sample, and the host adds up their votes.
class ForwardPass {
public:
    void resize(uint32_t count) { count_ = count; }
    virtual void store_weights(uint32_t node, const int16_t* weights, Array<const uint16_t> changed) = 0;
    virtual void store_bias(uint32_t node, int16_t bias) = 0;
    void store_votes(uint32_t node, const int16_t* votes);

    /// From `input` to `activations` and `scores`.
    void run();

    int8_t* const input;  ///< 0 to 127
    int8_t* const activations;
    int8_t* const scores;

protected:
    explicit ForwardPass(Dimensions dimensions);
    ~ForwardPass() = default;

    virtual void activate() = 0;

    Dimensions dimensions_;
    uint32_t count_ = 0;

private:
    int8_t* votes_;  ///< by node, then class
};

ForwardPass& make_accelerator_pass(Dimensions dimensions);
ForwardPass& make_host_pass(Dimensions dimensions);

/// The first of the highest.
inline uint32_t best_class(const int8_t* scores, uint32_t classes) {
    uint32_t best = 0;
    for (uint32_t c = 1; c < classes; ++c) best = scores[c] > scores[best] ? c : best;
    return best;
}

/// Zeroed, and aligned for the cores.
template <typename T>
T* allocate_zeroed(uint32_t count) {
    return static_cast<T*>(memset(dlavp_allocate(count * sizeof(T), 256), 0, count * sizeof(T)));
}

}  // namespace dlavp::lifelong
