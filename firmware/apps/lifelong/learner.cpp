#include "dlavp/firmware/apps/lifelong/learner.h"

namespace dlavp::lifelong {
namespace {

/// A new node's response to its own sample, and how far towards the mean sample it still responds, in sixteenths.
constexpr int32_t first_activation = 40;
constexpr int32_t reach = 12;
constexpr int32_t first_vote = 20;
constexpr int32_t vote_rate = 8;
constexpr int32_t weight_rate = 128;
/// No step is taken for a smaller error, nor for fainter inputs: it would cost much and change little.
constexpr int32_t least_error = 6;
constexpr int32_t faint = 6;
/// Nodes may merge if both respond this much, and their weights' cosine, in 64ths, is as high.
constexpr int32_t shared_activation = 20;
constexpr int32_t least_likeness = 57;
/// This counts the steps that a node may go without being useful.
constexpr int32_t patience = 2000;

constexpr int32_t certain = 256;

constexpr int16_t saturate(int32_t value) {
    return value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : value;
}

/// Mixes each value with its neighbours at `distance`, as 1:2:1.
void blur(uint8_t* values, uint32_t count, uint32_t distance) {
    for (uint32_t first = 0; first < distance; ++first) {
        uint32_t before = 0;
        for (uint32_t i = first; i < count; i += distance) {
            const uint32_t here = values[i];
            values[i] = (before + 2 * here + (i + distance < count ? values[i + distance] : 0) + 2) / 4;
            before = here;
        }
    }
}

bool are_alike(const int16_t* one, const int16_t* other, uint32_t count) {
    int32_t product = 0;
    int32_t squares = 0;
    for (uint32_t i = 0; i < count; ++i) {
        product += whole_part(one[i]) * whole_part(other[i]);
        squares += whole_part(one[i]) * whole_part(one[i]) + whole_part(other[i]) * whole_part(other[i]);
    }
    return 2 * product >= squares / 64 * least_likeness;
}

/// The label's probability less the softmax of the scores, for each class, out of `certain`.
void find_errors(const int8_t* scores, uint32_t classes, uint32_t label, int32_t* errors) {
    constexpr int32_t halvings[DLAVP_SCORE_PER_DOUBLING] = {65536, 55109, 46341, 38968};
    const int32_t highest = scores[best_class(scores, classes)];
    int32_t sum = 0;
    for (uint32_t c = 0; c < classes; ++c) {
        const int32_t below = highest - scores[c];
        const int32_t doublings = below / DLAVP_SCORE_PER_DOUBLING;
        errors[c] = doublings > 16 ? 0 : halvings[below % DLAVP_SCORE_PER_DOUBLING] >> doublings;
        sum += errors[c];
    }
    for (uint32_t c = 0; c < classes; ++c)
        errors[c] = (c == label ? certain : 0) - (errors[c] * certain + sum / 2) / sum;
}

}  // namespace

Learner::Learner(Dimensions dimensions, uint32_t steps, ForwardPass& pass)
    : dimensions_(dimensions),
      steps_(steps),
      pass_(pass),
      nodes_(firmware::make_array<Node>(most_nodes)),
      all_inputs_(firmware::make_array<uint16_t>(dimensions.inputs)),
      mean_input_(allocate_zeroed<int16_t>(dimensions.inputs)),
      impression_(allocate_zeroed<uint8_t>(dimensions.inputs)),
      lit_inputs_(firmware::make_array<uint16_t>(dimensions.inputs)) {
    for (uint32_t i = 0; i < dimensions.inputs; ++i) all_inputs_[i] = i;
}

dlavp_change Learner::learn(uint32_t label) {
    ++step_;
    look_at_input();
    const bool right = count_ != 0 && best_class(pass_.scores, dimensions_.classes) == label;
    descend(label);
    dlavp_change change = DLAVP_UNCHANGED;
    forget(label);
    if (!right && count_ < most_nodes) {
        expand(label);
        change = DLAVP_EXPANDED;
    } else if (right && generalise(label)) {
        change = DLAVP_GENERALISED;
    }
    pass_.resize(count_);
    return change;
}

void Learner::look_at_input() {
    const uint32_t inputs = dimensions_.inputs;
    memcpy(impression_, pass_.input, inputs);
    if (dimensions_.width != 0) {
        blur(impression_, inputs, 1);
        blur(impression_, inputs, dimensions_.width);
    }
    // The mean follows each sample by one part in the number seen, rounded to a power of two, and at least in 128.
    uint32_t inertia = 1;
    while (inertia < 7 && step_ >> inertia != 0) ++inertia;
    lit_inputs_.count = 0;
    for (uint32_t i = 0; i < inputs; ++i) {
        mean_input_[i] = saturate(mean_input_[i] + (((pass_.input[i] << fraction_bits) - mean_input_[i]) >> inertia));
        if (impression_[i] >= faint) lit_inputs_[lit_inputs_.count++] = i;
    }
}

void Learner::store(uint32_t node, Array<uint16_t> changed) {
    const Node& stored = nodes_[node];
    pass_.store_weights(node, stored.weights, {changed.items, changed.count});
    pass_.store_bias(node, saturate(stored.bias >> bias_shift));
    pass_.store_votes(node, stored.votes);
}

// The node's sum falls with the squared distance from the sample. That distance is linear in the input but for the
// input's own square, which is taken to be the input times this sample's typical brightness.
void Learner::expand(uint32_t label) {
    Node& node = nodes_[count_];
    if (node.weights == nullptr) {
        node.weights = firmware::make_array<int16_t>(dimensions_.inputs).items;
        node.votes = firmware::make_array<int16_t>(dimensions_.classes).items;
    }
    int32_t brightness = 1;
    int32_t overlap = 0;
    for (const uint16_t i : all_inputs_) {
        brightness += pass_.input[i];
        overlap += impression_[i] * pass_.input[i];
    }
    const int32_t half_brightness = (overlap + INT8_MAX) / (2 * brightness);
    int32_t drop = 0;
    for (const uint16_t i : all_inputs_) {
        drop += (impression_[i] - half_brightness) * (pass_.input[i] - whole_part(mean_input_[i]));
    }
    // A sample close to the mean would need weights beyond their range, so its node reaches further.
    const int32_t peak = first_activation << dimensions_.hidden_shift();
    const int32_t fall = drop / 16 * reach;
    const int32_t gain = fall < peak / 2 ? 2 << fraction_bits : (peak << 4) / (fall >> (fraction_bits - 4));
    node.bias = peak;
    for (const uint16_t i : all_inputs_) {
        node.weights[i] = saturate((impression_[i] - half_brightness) * gain);
        node.bias -= whole_part(node.weights[i]) * pass_.input[i];
    }
    for (uint32_t c = 0; c < dimensions_.classes; ++c) node.votes[c] = c == label ? first_vote << fraction_bits : 0;
    node.label = label;
    node.last_useful = step_;
    store(count_++, all_inputs_);
}

// Cross-entropy's gradient reaches only the nodes that responded, and their weights for the inputs that were lit.
void Learner::descend(uint32_t label) {
    int32_t errors[DLAVP_MOST_LEARNER_CLASSES] = {};
    find_errors(pass_.scores, dimensions_.classes, label, errors);
    if (errors[label] < least_error) return;
    const auto eagerness = static_cast<int32_t>(64 - uint64_t{58} * step_ / steps_);
    for (uint32_t c = 0; c < dimensions_.classes; ++c) errors[c] = errors[c] * eagerness / 64;
    for (uint32_t n = 0; n < count_; ++n) {
        const int32_t activation = pass_.activations[n];
        if (activation == 0) continue;
        Node& node = nodes_[n];
        int32_t blame = 0;
        for (uint32_t c = 0; c < dimensions_.classes; ++c) {
            blame += errors[c] * whole_part(node.votes[c]);
            node.votes[c] = saturate(node.votes[c] + errors[c] * activation * vote_rate / 64);
        }
        const int32_t step = blame * weight_rate / 1024;
        const Array<uint16_t> changed{lit_inputs_.items, step == 0 ? 0 : lit_inputs_.count};
        for (const uint16_t i : changed)
            node.weights[i] = saturate(node.weights[i] + ((step * impression_[i] + 8) >> 4));
        store(n, changed);
    }
}

// Two nodes of one class that both respond strongly to a sample give way to one that has what they share.
bool Learner::generalise(uint32_t label) {
    uint32_t found[2];
    uint32_t count = 0;
    for (uint32_t n = 0; n < count_ && count < 2; ++n) {
        if (nodes_[n].label == label && pass_.activations[n] >= shared_activation) found[count++] = n;
    }
    if (count < 2) return false;
    Node& kept = nodes_[found[0]];
    const Node& other = nodes_[found[1]];
    if (!are_alike(kept.weights, other.weights, dimensions_.inputs)) return false;
    for (const uint16_t i : all_inputs_) kept.weights[i] = saturate((kept.weights[i] + other.weights[i]) / 2);
    for (uint32_t c = 0; c < dimensions_.classes; ++c) kept.votes[c] = saturate(kept.votes[c] + other.votes[c]);
    kept.bias = (kept.bias + other.bias) / 2;
    kept.last_useful = step_;
    store(found[0], all_inputs_);
    remove(found[1]);
    return true;
}

// A node is useful when it is among the strongest voices for the right class.
void Learner::forget(uint32_t label) {
    const auto voice = [&](uint32_t n) { return pass_.activations[n] * whole_part(nodes_[n].votes[label]); };
    int32_t loudest = 1;
    for (uint32_t n = 0; n < count_; ++n) loudest = voice(n) > loudest ? voice(n) : loudest;
    for (uint32_t n = count_; n-- > 0;) {
        if (2 * voice(n) >= loudest) nodes_[n].last_useful = step_;
        if (step_ - nodes_[n].last_useful > uint32_t{patience}) remove(n);
    }
}

// The last node takes the place, so that the network stays dense.
void Learner::remove(uint32_t node) {
    const uint32_t last = --count_;
    const Node removed = nodes_[node];
    nodes_[node] = nodes_[last];
    nodes_[last] = removed;
    pass_.activations[node] = pass_.activations[last];
    if (node != last) store(node, all_inputs_);
}

}  // namespace dlavp::lifelong
