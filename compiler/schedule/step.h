#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "dlavp/compiler/ir/program/program.h"
#include "dlavp/compiler/schedule/buffer.h"
#include "dlavp/compiler/schedule/target.h"
#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::compiler::schedule {

struct Span {
    std::uint32_t first = 0;
    std::uint32_t count = 0;

    bool operator==(const Span&) const = default;
    std::uint32_t end() const { return first + count; }
};

/// The `index`-th of `parts` spans that cover `extent`, whose lengths differ by one at most.
Span even_share(std::uint32_t extent, std::uint32_t parts, std::uint32_t index);

struct Box {
    Span channels{};
    Span lines{};
    Span columns{};

    arch::Size size() const { return {columns.count, lines.count, channels.count}; }
};

inline Box whole(arch::Size size) { return {{0, size.channels}, {0, size.height}, {0, size.width}}; }

/// A packed cube at the start of a buffer.
arch::Cube cube_in(const Target& target, BufferId buffer, arch::Size size);
std::uint64_t packed_bytes(const Target& target, arch::Size size);

/// `box.channels` starts on an atom.
arch::Cube crop(const Target& target, const arch::Cube& cube, const Box& box);

/// Work for one pipeline, or for the host, of any size. A part of a step is a step again: a core's share, a strip and
/// a tile are all made by `part`. It points into the program, which must outlive it.
struct Step {
    std::uint32_t id = 0;  ///< its position after lowering, which its parts inherit
    const program::QuantisedLayer* layer = nullptr;
    const program::QuantisedLayer* fused_layer = nullptr;  ///< the pool that SDP feeds

    const program::SdpLayer* sdp = nullptr;
    const arch::Pdp* pool = nullptr;
    const arch::Cdp* cdp = nullptr;
    const program::RubikLayer* rubik = nullptr;
    std::shared_ptr<const std::vector<loadable::HostStep>> host{};

    arch::Cube input{};
    std::optional<arch::Image> image{};
    arch::Pair conv_stride{};
    arch::Padding conv_padding{};
    std::array<arch::Cube, 3> operands{};  ///< of BS, BN and EW; one position if they are per channel
    arch::Size unpooled{};                 ///< SDP's output, and PDP's input
    arch::Padding pool_padding{};
    arch::Cube output{};

    /// The tensor that `output` is in, unless it only holds rearranged weights, and which part of it that is.
    std::optional<program::TensorId> result{};
    Box within{};

    /// Of the whole convolution.
    std::uint32_t all_kernels = 0;
    std::uint32_t all_channels = 0;
    /// Weights that earlier steps write, in blocks of `kernels` that lie `stride` bytes apart.
    struct RunTimeWeights {
        arch::Location at{};
        std::uint32_t kernels = 0;
        std::uint32_t stride = 0;
    };
    std::optional<RunTimeWeights> run_time_weights{};
    bool compressed = false;  ///< its weights

    bool in_strips = false;
    /// Consecutive steps of one team run at the same time, each whole on its `core`. Team 0 is none.
    std::uint32_t team = 0;
    std::uint32_t core = 0;

    const program::Convolution* conv() const { return sdp && sdp->convolution ? &*sdp->convolution : nullptr; }
    bool is_winograd() const { return conv() && conv()->winograd; }
    /// Whether any box of its output can be a part.
    bool cuts_freely() const { return !rubik && !is_winograd(); }
    std::array<const program::Stage*, 3> stages() const { return {&sdp->bs, &sdp->bn, &sdp->ew}; }
};

/// The input channels that some kernels of a convolution need, from the start of an atom. Neighbouring groups are
/// folded into one dense convolution, whose other weights are zero.
Span channel_band(const Target& target, const Step& step, Span kernels);

/// How many weights of some kernels of a convolution remain when they are compressed.
std::uint64_t kept_weights(const Step& step, Span kernels);

/// The most parts that the lines or columns of a step's output can be cut into, and one of some such parts.
std::uint32_t most_side_parts(const Step& step, std::uint32_t extent);
Span side_share(const Step& step, std::uint32_t extent, std::uint32_t parts, std::uint32_t index);

/// The work for a box of the step's output. An image cannot be cut into columns.
Step part(const Target& target, const Step& step, const Box& box);

/// The lines of its input that a step reads for some lines of its output.
Span lines_read(const Step& step, Span lines);

/// The input that a step reads for an output of this size in its middle, where no padding saves any.
arch::Size largest_input(const Step& step, arch::Size output);
arch::Size largest_unpooled(const Step& step, arch::Size output);
/// Of the tiles of a step whose output is cut evenly across and down.
arch::Size smallest_unpooled(const Step& step, arch::Pair parts);

/// Calls `visit(buffer, bytes, written)` for each cube that the step touches.
void for_each_access(const Target& target, const Step& step,
                     const std::function<void(BufferId, std::uint64_t, bool)>& visit);

/// Mixes numbers into a key for memoising.
class Hash {
public:
    template <typename... Values>
    Hash& add(Values... values) {
        (mix(static_cast<std::uint64_t>(values)), ...);
        return *this;
    }
    std::uint64_t value() const { return state_; }

private:
    void mix(std::uint64_t value) {
        state_ = (state_ ^ value) * 0x9e3779b97f4a7c15 + 1;
        state_ ^= state_ >> 29;
    }

    std::uint64_t state_ = 1;
};

/// Equal for steps that can be tiled alike and then take the same time. No constant's value goes into it.
std::uint64_t shape_key(const Target& target, const Step& step);

}  // namespace dlavp::compiler::schedule
