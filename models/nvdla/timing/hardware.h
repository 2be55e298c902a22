#pragma once

#include <algorithm>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/timing/timeline.h"

// The pipeline depths, queue sizes and rates that the timing model is made of. docs/timing.md says where each comes
// from. Depths are in cycles and are the same in every configuration of one design.

namespace dlavp::timing {

/// A depth that differs between NVIDIA's configurable design and the older one of nv_full.
struct ByDesign {
    Time configurable = 0;
    Time older = 0;

    constexpr Time operator()(const arch::Config& config) const { return config.older_design ? older : configurable; }
};

/// The memory interface, MCIF or CVIF.
namespace mcif {
/// The most beats that CFG_OUTSTANDING_CNT lets a port have in flight, in each direction.
inline constexpr Count outstanding_beats = 256;
/// Requests that wait between a client and the arbiter. The client counts a stall only once they are full.
inline constexpr Count queued_requests = 6;
/// From a beat on the port to the request that takes its place in that count.
inline constexpr Time outstanding_turnaround = 3;
/// From a beat on the port, through the client's FIFO, to its engine. The FIFO's credit travels back meanwhile, and
/// lets a new request out in the same cycle.
inline constexpr ByDesign read_path{14, 16};
/// From the acknowledgement of the last write to the done bit.
inline constexpr ByDesign completion_path{6, 7};
/// Atoms that PDP_RDMA and CDP_RDMA hold between their FIFO and their engine.
inline constexpr Count reorder_atoms = 32;
/// From the enable of an RDMA to its first request.
inline constexpr ByDesign rdma_start{20, 22};

/// The longest burst that MCIF arbitrates. The older design cuts it into single beats afterwards.
constexpr Count dram_burst(const arch::Config& config) {
    return config.older_design ? config.sram_max_burst : config.max_burst;
}

/// Beats in the FIFO of a client that takes `bytes_per_cycle`: enough for the design latency, at no more than a
/// quarter of the port's rate.
constexpr Count read_fifo_beats(const arch::Config& config, Count bytes_per_cycle) {
    const Count bus = config.bus_bytes();
    return std::max<Count>(4, config.design_latency * std::min(bytes_per_cycle, bus / 4) / bus);
}
}  // namespace mcif

/// From the end of a layer in one unit, through the switch of register groups, to its start on the next.
inline constexpr Time group_switch = 4;

namespace cdma {
/// From the enable to the first request.
inline constexpr ByDesign start{22, 25};
/// The handshake in which CDMA and CSC empty CBUF before its banks are divided anew.
inline constexpr Time bank_change = 6;
/// CDMA asks for at most this many atoms at a time, and remembers this many requests.
inline constexpr Count request_atoms = 8;
inline constexpr Count request_queue = 128;
/// Atoms that the weight reader asks for beyond the room in its banks. They wait in a FIFO of one request.
constexpr Count weight_overshoot(const arch::Config& config) {
    return config.memory_atom == config.atomic_c ? request_atoms : 0;
}
/// From a beat on the port to CSC's knowing that it is in CBUF.
inline constexpr ByDesign weight_path{12, 9};
inline constexpr ByDesign feature_path{24, 22};
/// Pixels pass through the packer too.
inline constexpr ByDesign image_path{28, 24};
/// From then to the done bit.
inline constexpr Time weight_done = 9;
inline constexpr Time input_done = 2;
/// From the enable to the done bit of a fetch that reuses what is in CBUF.
inline constexpr Time reuse_done = 10;
}  // namespace cdma

namespace csc {
/// From the enable to the first stripe's place in the sequence queue.
inline constexpr Time start = 10;
/// From the arrival of data or weights to the start of a weight load.
inline constexpr Time sequence_queue = 4;
/// From the last read of weights or data to the first request for the entries that it frees.
inline constexpr Time release_path = 25;
/// From the issue of the last stripe's end to the end of the layer: CSC_SG_DONE_FLUSH.
inline constexpr Time done_flush = 48;

/// A stripe of an image must start on a CBUF entry, so it is longer where entries are wide.
constexpr Count image_stripe(const arch::Config& config) {
    return config.atomic_k * (config.atomic_c >= 4 * config.atomic_k ? 4 : 2);
}
}  // namespace csc

namespace cacc {
/// From CSC's issue of an atomic operation, through CBUF, CMAC and the delivery buffer, to SDP.
inline constexpr ByDesign result_path{36, 46};
/// From a position's leaving to CSC's use of its credit.
inline constexpr Time credit_path = 2;
inline constexpr Time done_path = 1;

/// Finished positions that the delivery buffer holds. The older design counts them in words of SDP's width.
constexpr Count positions(const arch::Config& config, Count kernels_per_group) {
    constexpr Count older_words = 256;
    return config.older_design ? older_words * config.sdp_throughput / kernels_per_group : csc::image_stripe(config);
}
/// No configuration and mode has more.
inline constexpr Count most_positions = 256;

/// Except in the older design, the buffer is read only once the position before has left, which costs a cycle.
constexpr Time cycles_per_position(const arch::Config& config, Count kernels_per_group) {
    return static_cast<Time>(divide_up(kernels_per_group, config.sdp_throughput) + (config.older_design ? 0 : 1));
}
}  // namespace cacc

namespace sdp {
/// From the input to a write request, with every stage bypassed.
inline constexpr ByDesign depth{14, 16};
/// The part of that before the results go on to PDP and SDP is done.
inline constexpr Time depth_to_pdp = 9;
/// The part before EW.
inline constexpr Time depth_to_ew = 5;
/// What a stage and its parts add.
inline constexpr Time stage_depth = 4;
inline constexpr Time alu_depth = 2;
inline constexpr Time multiplier_depth = 1;
inline constexpr Time lut_depth = 8;
/// Operands take this much longer than the input to get from their FIFO to their stage.
inline constexpr Time operand_unpacking = 3;
/// The registers of the ALU and the multiplier have skid buffers, so each holds this many beats when it is blocked.
inline constexpr Time beats_per_skid_register = 2;
/// Atoms that MRDMA holds between its FIFO and SDP.
inline constexpr Count input_atoms = 8;
/// Behind its FIFO, an operand RDMA holds so many beats while it unpacks them, and the operands of so many atoms while
/// it puts them in order.
inline constexpr Count unpacked_beats = 4;
inline constexpr Count ordered_atoms = 4;
/// Bytes that a stage's stream can carry for each element: two 16-bit operands.
inline constexpr Count operand_bytes = 4;
}  // namespace sdp

namespace pdp {
/// From the input to a write request, for input from memory, and what PDP adds to SDP's depth.
inline constexpr ByDesign depth{18, 22};
inline constexpr Time depth_after_sdp = 14;
/// PDP_RDMA has one register more before its FIFO than the other RDMAs.
inline constexpr ByDesign extra_read_path{1, 0};
/// Beats from SDP that wait at PDP's input when PDP is the slower: a FIFO of four, and a skid register.
inline constexpr Time input_queue = 6;
/// The line buffer cannot be read again so soon after a write, which shows when a line has one position.
inline constexpr Time one_position_pause = 3;
/// PDP compares the banks of flushed lines with at most this many that the next surface opens at once.
inline constexpr Count checked_opening_banks = 6;
}  // namespace pdp

namespace cdp {
inline constexpr ByDesign depth{24, 26};
/// What the sum of squares adds.
inline constexpr Time sum_depth = 10;
/// CDP works through all the channels of this many positions before it moves on.
inline constexpr Count block_positions = 8;
/// The sum lags the input by half of the widest window.
inline constexpr Count lag_channels = 4;
/// WDMA gathers a block, and then writes it at this many cycles an atom.
inline constexpr ByDesign write_cycles_per_atom{2, 0.5};
}  // namespace cdp

namespace bdma {
inline constexpr Count fifo_beats = 245;
/// From the launch to the first request.
inline constexpr Time start = 20;
/// From the input to a write request.
inline constexpr Time depth = 1;
}  // namespace bdma

namespace rubik {
inline constexpr Count fifo_beats = 80;
/// From the input to a write request, apart from the time that a block spends in the register file.
inline constexpr Time depth = 5;
/// The register file holds two blocks. One is 8 positions of an output line when RUBIK contracts, and
/// otherwise 64 positions of one surface.
inline constexpr Count blocks = 2;
inline constexpr Count contracted_positions = 8;
inline constexpr Count block_positions = 64;
}  // namespace rubik

/// What only the older design has.
namespace older {
/// A rule in config_rules.h allows that design with no other parameters.
inline constexpr const arch::Config& design = arch::nv_full;
/// Its memory interface cuts every request at multiples of so many atoms, and moves two atoms a beat.
inline constexpr Count burst_atoms = 8;
/// The FIFOs of SDP's input and of EW's operands, those of BS and BN, and those of PDP and CDP.
inline constexpr Count sdp_fifo_beats = 80;
inline constexpr Count operand_fifo_beats = 160;
inline constexpr Count pdp_fifo_beats = 61;
/// Words that the write path takes in before it holds its client up.
inline constexpr Time write_queue = 8;
/// No pass over a stripe is shorter, however few kernels there are to load.
inline constexpr Count shortest_pass = 10;
/// From a beat on the port to CSC's knowing that it is in CBUF, in Winograd mode.
inline constexpr Time winograd_path = 33;
/// SDP's stages have the same depth whichever of their ALU and multiplier they use.
inline constexpr Time stage_depth = 12;
inline constexpr Time ew_depth = 9;
inline constexpr Time lut_depth = 22;
/// What fp16 adds to the depths of CDP, and of PDP when it averages.
inline constexpr Time cdp_fp16_depth = 19;
inline constexpr Time pdp_fp16_depth = 19;
/// A block of more positions fills the FIFOs of CDP's WDMA, and the next waits until its command has left.
inline constexpr Count cdp_gathered_positions = 6;
inline constexpr Time cdp_command_wait = 2;
inline constexpr Time cdp_fp16_command_wait = 3;
}  // namespace older

}  // namespace dlavp::timing
