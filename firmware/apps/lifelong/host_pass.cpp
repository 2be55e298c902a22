#include "dlavp/firmware/apps/lifelong/forward.h"

// The concept nodes on the host, tuned for RV32IM: it skips inputs that are zero,
// multiplies two weights at once in the halves of a word, keeps its sums in registers, and uses whole cache lines.
namespace dlavp::lifelong {
namespace {

/// Nodes whose weights for one input fill a cache line. Weights lie by block, then input, then node.
constexpr uint32_t block_nodes = 64;
/// Nodes whose sums fit in the registers.
constexpr uint32_t sweep_nodes = 16;
/// Stored weights are raised by this, so that the halves of a word cannot borrow from each other.
constexpr int32_t weight_offset = 128;

class HostPass final : public ForwardPass {
public:
    explicit HostPass(Dimensions dimensions)
        : ForwardPass(dimensions),
          weights_(allocate_zeroed<uint8_t>(most_nodes * dimensions.inputs)),
          biases_(allocate_zeroed<int32_t>(most_nodes)),
          lit_(allocate_zeroed<LitInput>(dimensions.inputs + 1)) {}

    void store_weights(uint32_t node, const int16_t* weights, Array<const uint16_t> changed) override {
        uint8_t* column = column_of(node);
        for (const uint16_t i : changed) column[i * block_nodes] = whole_part(weights[i]) + weight_offset;
    }

    void store_bias(uint32_t node, int16_t bias) override { biases_[node] = bias * (1 << bias_shift); }

private:
    struct LitInput {
        uint32_t offset = 0;  ///< of its weights in a block
        uint32_t value = 0;
    };

    void activate() override {
        const int32_t excess = list_lit_inputs() * weight_offset;
        const uint32_t shift = dimensions_.hidden_shift();
        for (uint32_t first = 0; first < count_; first += sweep_nodes) {
            uint32_t sums[sweep_nodes];
            sweep(column_of(first), sums);
            for (uint32_t node = first; node < first + sweep_nodes; ++node) {
                const int32_t sum = static_cast<int32_t>(sums[node - first]) - excess + biases_[node];
                activations[node] = sum <= 0 ? int8_t{0} : scale_down(sum, shift);
            }
        }
    }

    uint8_t* column_of(uint32_t node) const {
        return weights_ + (node - node % block_nodes) * dimensions_.inputs + node % block_nodes;
    }

    /// Lists an even number of inputs, and returns their sum.
    int32_t list_lit_inputs() {
        LitInput* next = lit_;
        uint32_t sum = 0;
        const Word* words = reinterpret_cast<const Word*>(input);
        for (uint32_t first = 0; first < dimensions_.inputs; first += sizeof(Word)) {
            uint32_t offset = first * block_nodes;
            for (uint32_t rest = *words++; rest != 0; rest >>= 8, offset += block_nodes) {
                if ((rest & 0xff) == 0) continue;
                *next++ = {offset, rest & 0xff};
                sum += rest & 0xff;
            }
        }
        if ((next - lit_) % 2 != 0) *next++ = {};
        lit_end_ = next;
        return static_cast<int32_t>(sum);
    }

    // Two products fit in a half. `both` adds up whole words, and taking the high halves' sum out leaves the low.
    [[gnu::noinline]] void sweep(const uint8_t* column, uint32_t* sums) const {
        constexpr uint32_t pairs = sweep_nodes / 2;
        constexpr uint32_t even_bytes = 0x00ff00ff;
        uint32_t both[pairs] = {};
        uint32_t high[pairs] = {};
        for (const LitInput* lit = lit_; lit != lit_end_; lit += 2) {
            const Word* a = reinterpret_cast<const Word*>(column + lit[0].offset);
            const Word* b = reinterpret_cast<const Word*>(column + lit[1].offset);
#pragma GCC unroll 8
            for (uint32_t pair = 0; pair < pairs; ++pair) {
                const uint32_t shift = pair % 2 * 8;
                const uint32_t products = (a[pair / 2] >> shift & even_bytes) * lit[0].value +
                                          (b[pair / 2] >> shift & even_bytes) * lit[1].value;
                both[pair] += products;
                high[pair] += products >> 16;
            }
        }
#pragma GCC unroll 8
        for (uint32_t pair = 0; pair < pairs; ++pair) {
            const uint32_t node = pair / 2 * 4 + pair % 2;
            sums[node] = both[pair] - (high[pair] << 16);
            sums[node + 2] = high[pair];
        }
    }

    uint8_t* weights_;
    int32_t* biases_;
    LitInput* lit_;
    const LitInput* lit_end_ = nullptr;
};

}  // namespace

ForwardPass& make_host_pass(Dimensions dimensions) {
    return *new (dlavp_allocate(sizeof(HostPass), alignof(HostPass))) HostPass(dimensions);
}

}  // namespace dlavp::lifelong
