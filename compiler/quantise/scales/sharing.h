#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/ir/network/placement.h"
#include "dlavp/compiler/quantise/encoding.h"

// What the network's structure alone says about its scales.
namespace dlavp::compiler {

/// Tensors that must have one scale and zero point: those in one buffer, and those that pooling or copying connects.
struct ScaleGroup {
    std::vector<net::TensorId> tensors{};
    /// These are the layers that read them, but for those that keep the scale.
    std::vector<const net::Layer*> readers{};
    bool has_input = false;
    bool has_output = false;
    /// Its channels are only averaged on their way to an output or the host. Each may be a class that calibration
    /// never saw, so one channel's range says nothing about new data.
    bool holds_scores = false;
    /// Some reader cannot take a zero point.
    bool symmetric = false;
    /// This is the model's own, or one that covers several, if everything that is written here has one.
    std::optional<net::Grid> grid{};
    /// For a step of an average of a quantised tensor, this holds to which the model gives no scale: what no data can
    /// exceed.
    std::optional<Range> reachable{};
    /// The codes never stand for more than this, so saturation clips to it for free.
    Range bounds{};

    /// Says whether the user or the host reads it.
    bool leaves_accelerator() const;
};

struct Sharing {
    std::vector<net::Placement> placements{};
    std::vector<ScaleGroup> groups{};
    // By tensor.
    std::vector<std::size_t> group_numbers{};
    std::vector<const net::Layer*> producers{};
    /// Its codes are those of other tensors, viewed, pooled or copied.
    std::vector<bool> derived{};

    const ScaleGroup& group_of(net::TensorId tensor) const { return groups[group_numbers[tensor]]; }
};

/// The result points into the network.
Sharing find_sharing(const net::Network& network);

/// Gives the places among a layer's inputs where the hardware has no way to subtract a zero point.
std::vector<std::size_t> symmetric_inputs(const net::Network& network, const net::Layer& layer);

/// If a layer only copies elements: the input channel of each output channel, or -1 where it writes zeros.
std::optional<std::vector<std::int64_t>> copied_channels(const net::Network& network, const net::Layer& layer);

/// Says whether SDP needs a different factor or addend for each channel, whatever the scales.
bool works_by_channel(const net::Sdp& sdp);

/// A quantised model's convolution often saturates below the top of the grid that its result ends up on. If BN is
/// free, that limit goes there.
bool limits_in_bn(const net::Network& network, const net::Layer& layer);

Range range_of(const net::Grid& grid);
/// The range must hold 0 and something else.
net::Grid grid_covering(const Range& range, bool symmetric);

}  // namespace dlavp::compiler
