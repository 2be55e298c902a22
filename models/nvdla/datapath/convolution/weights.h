#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

/// Int8 kernels side by side, as the vector kernel takes them. A quad is four channels of one kernel position.
struct KernelBlock {
    /// Leaves out the quads that are zero in all its kernels, which is most of a depthwise or grouped layer.
    bool sparse = false;
    std::vector<std::uint32_t> quads{};  ///< those that a sparse block has, counted by y, x and channel
    std::vector<std::int8_t> weights{};  ///< for each quad, see simd::KernelTable::weight_depth
};

struct BufferedWeights {
    arch::WeightLayout layout{};
    arch::Precision precision = arch::Precision::int8;
    SpecialCounts specials{};
    /// One of the two is empty.
    std::vector<std::int16_t> values{};  ///< by kernel, y, x and channel
    std::vector<KernelBlock> blocks{};

    bool suits(const arch::Config& config, const arch::Convolution& conv) const {
        return layout == weight_layout(config, conv) && precision == conv.precision;
    }
};

/// Rearranging weights costs more than comparing them, so a layer's arrangement is kept for its next run. Every fetch
/// compares all the bytes, and so notices a write however it was made. Weights that are fetched only once, as in a
/// single inference, soon give their memory back.
class WeightCache {
public:
    std::shared_ptr<const BufferedWeights> fetch(Context& context, const arch::Convolution& conv);

private:
    struct Entry {
        std::vector<std::uint8_t> stored{};
        bool nan_to_zero = false;
        std::shared_ptr<const BufferedWeights> weights{};
    };

    using Key = std::tuple<arch::Ram, std::uint64_t, std::uint64_t>;

    void drop(Entry& entry);

    std::map<Key, Entry> entries_;
    Entry* on_trial_ = nullptr;  ///< seen only once, and kept until other new weights come
    std::uint64_t stored_bytes_ = 0;
};

}  // namespace dlavp::datapath
