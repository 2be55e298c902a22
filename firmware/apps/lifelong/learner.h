#pragma once

#include "dlavp/firmware/abi/learning.h"
#include "dlavp/firmware/apps/lifelong/forward.h"

namespace dlavp::lifelong {

/// Grows a network from nothing by the four rules of Lifelong Learning from Zero: expansion, generalisation, forgetting
/// and gradient steps. docs/firmware.md says what is published and what is our own.
class Learner {
public:
    /// Its learning rate falls as it nears the last of `steps`.
    Learner(Dimensions dimensions, uint32_t steps, ForwardPass& pass);

    /// Learns from the sample that the pass has just run.
    dlavp_change learn(uint32_t label);
    uint32_t nodes() const { return count_; }

private:
    struct Node {
        int16_t* weights = nullptr;
        int16_t* votes = nullptr;
        int32_t bias = 0;    ///< in the units of the sum
        uint32_t label = 0;  ///< of the sample that it was made for
        uint32_t last_useful = 0;
    };

    void look_at_input();
    void expand(uint32_t label);
    void descend(uint32_t label);
    bool generalise(uint32_t label);
    void forget(uint32_t label);
    void remove(uint32_t node);
    void store(uint32_t node, Array<uint16_t> changed);

    Dimensions dimensions_;
    uint32_t steps_;
    ForwardPass& pass_;
    Array<Node> nodes_;
    uint32_t count_ = 0;
    uint32_t step_ = 0;

    Array<uint16_t> all_inputs_;
    int16_t* mean_input_;         ///< with fraction bits
    uint8_t* impression_;         ///< the present sample, blurred if it is an image
    Array<uint16_t> lit_inputs_;  ///< where that is not faint
};

}  // namespace dlavp::lifelong
