#include "dlavp/models/nvdla/datapath/convolution/weights.h"

#include "dlavp/models/nvdla/datapath/elements.h"
#include "dlavp/models/nvdla/datapath/transfer.h"

namespace dlavp::datapath {
namespace {

/// Of stored weights; their rearranged copies take about as much again. Layers beyond it are not kept.
constexpr std::uint64_t weight_cache_bytes = std::uint64_t{256} << 20;

/// The vector kernel's 32-bit sums cannot overflow with fewer int8 products than this.
constexpr std::uint64_t most_vector_products = 1U << 17;

/// Every kernel group holds a multiple of this many kernels, but for the last.
constexpr std::uint32_t least_group_kernels = 8;

/// Each set bit of the mask, from the lowest up, takes the next stored weight.
std::span<const std::uint8_t> decompress(Context& context, const arch::Weights& weights,
                                         const arch::WeightLayout& layout) {
    const auto stored = read_region(context.memory, {weights.at, weights.bytes}, context.operands[0]);
    const auto mask =
        read_region(context.memory, {{weights.at.ram, weights.mask_address}, weights.mask_bytes}, context.operands[1]);
    const std::span<std::uint8_t> expanded = context.input.take(layout.bytes());
    std::size_t next = 0;
    for (std::size_t i = 0; i < expanded.size(); ++i) {
        const std::size_t weight = i / layout.weight_bytes;
        const bool present = weight / 8 < mask.size() && (mask[weight / 8] >> weight % 8 & 1) && next < stored.size();
        expanded[i] = present ? stored[next++] : 0;
    }
    return expanded;
}

std::span<const std::uint8_t> stored_weights(Context& context, const arch::Weights& weights,
                                             const arch::WeightLayout& layout) {
    if (weights.compressed) return decompress(context, weights, layout);
    if (const std::uint8_t* in_place = context.memory.direct(weights.at, layout.bytes(), false)) {
        return {in_place, layout.bytes()};
    }
    return read_region(context.memory, {weights.at, layout.bytes()}, context.input);
}

/// Channels of one kernel position that lie together in memory, in each of a few kernels.
struct WeightRuns {
    std::uint32_t first_kernel = 0;
    std::uint32_t kernels = 0;
    std::uint32_t position = 0;
    std::uint32_t first_channel = 0;
    std::uint32_t channels = 0;
    std::uint64_t offset = 0;
    std::uint64_t kernel_step = 0;
};

/// Visits all of the kernels from `first`, a multiple of `least_group_kernels`, up to `end`.
template <typename Visit>
void for_each_weight_run(const arch::WeightLayout& layout, std::uint32_t first, std::uint32_t end, Visit visit) {
    const arch::Size size = layout.kernel;
    const std::uint32_t run = layout.image ? 1 : layout.block_channels;
    for (std::uint32_t k = first; k < end; k += least_group_kernels) {
        const std::uint32_t kernels = std::min(end - k, least_group_kernels);
        for (std::uint32_t c = 0; c < size.channels; c += run) {
            for (std::uint32_t position = 0; position < size.positions(); ++position) {
                const std::uint32_t y = position / size.width;
                const std::uint32_t x = position % size.width;
                const std::uint64_t offset = layout.offset(k, c, y, x);
                const std::uint64_t step = kernels > 1 ? layout.offset(k + 1, c, y, x) - offset : 0;
                visit(WeightRuns{k, kernels, position, c, std::min(run, size.channels - c), offset, step});
            }
        }
    }
}

std::vector<std::int16_t> weight_values(const arch::WeightLayout& layout, const std::uint8_t* stored) {
    std::vector<std::int16_t> values(layout.bytes() / layout.weight_bytes);
    for_each_weight_run(layout, 0, layout.kernels, [&](const WeightRuns& runs) {
        for (std::uint32_t k = 0; k < runs.kernels; ++k) {
            const std::size_t position = (runs.first_kernel + k) * layout.kernel.positions() + runs.position;
            const std::uint8_t* source = stored + runs.offset + k * runs.kernel_step;
            for (std::uint32_t i = 0; i < runs.channels; ++i) {
                values[position * layout.kernel.channels + runs.first_channel + i] =
                    load_element(source + i * layout.weight_bytes, layout.weight_bytes);
            }
        }
    });
    return values;
}

/// A block with only a few zero quads keeps them, since the fastest methods need it whole.
void drop_zero_quads(KernelBlock& block, std::size_t quad_bytes) {
    const std::size_t all_quads = block.weights.size() / quad_bytes;
    for (std::uint32_t quad = 0; quad < all_quads; ++quad) {
        const std::int8_t* weights = &block.weights[quad * quad_bytes];
        if (std::any_of(weights, weights + quad_bytes, [](std::int8_t weight) { return weight != 0; })) {
            block.quads.push_back(quad);
        }
    }
    if (4 * block.quads.size() > 3 * all_quads) {
        block.quads = std::vector<std::uint32_t>();
        return;
    }
    block.sparse = true;
    std::vector<std::int8_t> kept(block.quads.size() * quad_bytes);
    for (std::size_t i = 0; i < block.quads.size(); ++i) {
        std::copy_n(&block.weights[block.quads[i] * quad_bytes], quad_bytes, &kept[i * quad_bytes]);
    }
    block.weights = std::move(kept);
}

template <std::uint32_t depth>
KernelBlock pack_block(const arch::WeightLayout& layout, const std::uint8_t* stored, std::uint32_t first,
                       std::size_t block_kernels) {
    const std::size_t position_quads = arch::divide_up(layout.kernel.channels, 4);
    const std::size_t quad_bytes = 4 * block_kernels;
    KernelBlock block;
    block.weights.resize(layout.kernel.positions() * position_quads * quad_bytes);
    const auto end = static_cast<std::uint32_t>(std::min<std::size_t>(first + block_kernels, layout.kernels));
    for_each_weight_run(layout, first, end, [=, packed = block.weights.data()](const WeightRuns runs) {
        std::int8_t* column =
            packed + runs.position * position_quads * quad_bytes + (runs.first_kernel - first) * depth;
        const auto place = [=](std::uint32_t c) { return column + c / depth * depth * block_kernels + c % depth; };
        const std::uint8_t* source = stored + runs.offset;
        std::uint32_t i = 0;
        for (; runs.kernels == least_group_kernels && i + depth <= runs.channels; i += depth) {
            std::int8_t* row = place(runs.first_channel + i);
#pragma GCC unroll 8
            for (std::size_t k = 0; k < least_group_kernels; ++k) {
                std::memcpy(row + k * depth, source + k * runs.kernel_step + i, depth);
            }
        }
        for (; i < runs.channels; ++i) {
            std::int8_t* row = place(runs.first_channel + i);
            for (std::size_t k = 0; k < runs.kernels; ++k)
                std::memcpy(row + k * depth, source + k * runs.kernel_step + i, 1);
        }
    });

    drop_zero_quads(block, quad_bytes);
    return block;
}

BufferedWeights arrange_weights(const Context& context, const arch::Convolution& conv, const arch::WeightLayout& layout,
                                const std::uint8_t* stored) {
    BufferedWeights weights{layout, conv.precision};
    if (context.simd && conv.precision == arch::Precision::int8 && !conv.winograd &&
        layout.kernel_bytes() < most_vector_products) {
        const auto pack = context.simd->weight_depth == 2 ? pack_block<2> : pack_block<4>;
        const std::uint32_t kernels = arch::align_up(layout.kernels, context.config.memory_atom);
        for (std::uint32_t first = 0; first < kernels; first += context.simd->block_kernels) {
            weights.blocks.push_back(pack(layout, stored, first, context.simd->block_kernels));
        }
        return weights;
    }
    weights.values = weight_values(layout, stored);
    if (conv.precision == arch::Precision::fp16) {
        screen_floats({reinterpret_cast<std::uint8_t*>(weights.values.data()), layout.bytes()}, conv.nan_to_zero,
                      weights.specials);
    }
    return weights;
}

}  // namespace

std::shared_ptr<const BufferedWeights> WeightCache::fetch(Context& context, const arch::Convolution& conv) {
    const arch::WeightLayout layout = weight_layout(context.config, conv);
    const std::span<const std::uint8_t> stored = stored_weights(context, conv.weights, layout);
    const Key key{conv.weights.at.ram, conv.weights.at.address, layout.bytes()};
    const auto [known, first_sight] = entries_.try_emplace(key);
    Entry& entry = known->second;
    if (entry.weights && entry.weights->suits(context.config, conv) && entry.nan_to_zero == conv.nan_to_zero &&
        std::memcmp(entry.stored.data(), stored.data(), stored.size()) == 0) {
        if (on_trial_ == &entry) on_trial_ = nullptr;
        return entry.weights;
    }
    drop(entry);
    if (first_sight && on_trial_ != nullptr) drop(*on_trial_);
    if (first_sight) on_trial_ = &entry;
    auto weights = std::make_shared<const BufferedWeights>(arrange_weights(context, conv, layout, stored.data()));
    if (stored_bytes_ + stored.size() <= weight_cache_bytes) {
        entry = {{stored.begin(), stored.end()}, conv.nan_to_zero, weights};
        stored_bytes_ += stored.size();
    }
    return weights;
}

void WeightCache::drop(Entry& entry) {
    stored_bytes_ -= entry.stored.size();
    entry = {};
}

}  // namespace dlavp::datapath
