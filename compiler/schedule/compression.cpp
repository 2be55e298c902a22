#include "dlavp/compiler/schedule/compression.h"

namespace dlavp::compiler::schedule {

CompressedLayout compressed_layout(const Target& target, std::uint32_t kernels, std::uint64_t all, std::uint64_t kept) {
    const auto in_entries = [&](std::uint64_t bytes) {
        return static_cast<std::uint32_t>(arch::align_up(bytes, target.config.cbuf_entry_bytes()));
    };
    CompressedLayout layout{.weight_bytes = in_entries(kept * arch::element_bytes(target.precision)),
                            .mask_bytes = in_entries(arch::divide_up(all, 8))};
    layout.mask_offset = arch::align_up(layout.weight_bytes, buffer_alignment);
    layout.sizes_offset = layout.mask_offset + arch::align_up(layout.mask_bytes, buffer_alignment);
    layout.bytes =
        layout.sizes_offset + in_entries(arch::divide_up(kernels, target.group_kernels()) * sizeof(std::uint32_t));
    return layout;
}

bool can_compress(const Target& target, const Step& step) {
    const program::Convolution* conv = step.convolution();
    return target.config.weight_compression && conv && conv->weights && (conv->groups > 1 || conv->pruning);
}

}  // namespace dlavp::compiler::schedule
