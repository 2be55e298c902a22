#include "dlavp/models/nvdla/datapath/sdp/layer.h"

#include "dlavp/models/nvdla/datapath/sdp/native_floats.h"
#include "dlavp/models/nvdla/datapath/transfer.h"

namespace dlavp::datapath {

SdpLayer::SdpLayer(Context& context, const arch::Sdp& sdp, double input_bound, EngineCounts& counts,
                   std::shared_ptr<const SdpProgram>* kept)
    : context_(context),
      sdp_(sdp),
      counts_(counts),
      lanes_(atom_channels(context.config, sdp.precision)),
      positions_(sdp.input.size.positions()),
      program_(kept != nullptr ? *kept : nullptr),
      output_(context.output.take(sdp_output_region(context.config, sdp).bytes())),
      first_surface_(output_.data()),
      surface_step_(positions_ * lanes_) {
    if (program_) return;
    const std::array streams{sdp.bs.stream, sdp.bn.stream, sdp.ew.stream};
    for (std::size_t stage = 0; stage < streams.size(); ++stage) {
        if (!streams[stage].enabled) continue;
        const arch::Region region = operand_region(context.config, sdp, streams[stage]);
        operands_[stage] = {streams[stage], read_region(context.memory, region, context.operands[stage])};
    }
    program_ = make_sdp_program(context, sdp, operands_, input_bound);
    native_floats_ = context.simd != nullptr && suits_native_floats(sdp, operands_);
    // A table remembers its results, which would take too much memory for every layer of a network.
    if (kept != nullptr && program_ && program_->self_contained && !program_->lut) *kept = program_;
}

void SdpLayer::store_at_once(const arch::Region& region) {
    const bool is_one_run = region.lines == 1 || region.line_stride == region.line_bytes;
    if (!program_ || !is_one_run || positions_ * lanes_ % simd::SdpSurface::batch != 0) return;
    std::uint8_t* const first = context_.memory.direct(region.at, region.extent(), true);
    if (first == nullptr) return;
    first_surface_ = first;
    surface_step_ = region.surface_stride;
    output_ = {};
}

simd::SdpSurface SdpLayer::vector_task(std::uint32_t surface) const {
    const std::size_t elements = positions_ * lanes_;
    return {program_->steps,    surface * lanes_, lanes_,
            surface * elements, elements,         first_surface_ + surface * surface_step_,
            &program_->estimate};
}

void SdpLayer::process_surface(std::uint32_t surface, const std::int32_t* values) {
    if (program_) return context_.simd->sdp_from_sums(vector_task(surface), values);
    if (native_floats_ && process_native_floats(sdp_, operands_, surface, values,
                                                &output_[surface * positions_ * context_.config.memory_atom])) {
        return;
    }
    process_plainly(surface, values);
}

void SdpLayer::process_plainly(std::uint32_t surface, const std::int32_t* values) {
    const arch::Config& config = context_.config;
    const arch::Cube cube = packed_cube(config, sdp_.output_precision, sdp_.input.size);
    const std::uint32_t bytes = element_bytes(sdp_.output_precision);
    for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
        const std::uint32_t channel = surface * lanes_ + lane;
        std::uint8_t* output = &output_[feature_offset(config, sdp_.output_precision, cube, channel, 0, 0)];
        ElementOperands operands;
        for (std::size_t stage = 0; stage < operands.size(); ++stage) {
            if (!operands_[stage].stream.per_element) operands[stage] = operands_[stage].at(channel);
        }
        for (std::size_t position = 0; position < positions_; ++position, output += config.memory_atom) {
            const std::size_t element = (surface * positions_ + position) * lanes_ + lane;
            for (std::size_t stage = 0; stage < operands.size(); ++stage) {
                if (operands_[stage].stream.per_element) operands[stage] = operands_[stage].at(element);
            }
            store_element(output, bytes, sdp_element(sdp_, values[position * lanes_ + lane], operands, counts_));
        }
    }
}

void SdpLayer::process_memory(std::uint32_t batch) {
    const arch::Config& config = context_.config;
    const arch::Precision precision = sdp_.input_precision;
    const auto input = read_region(context_.memory, sdp_input_region(config, sdp_, batch), context_.input);
    const bool floats = sdp_.precision == arch::Precision::fp16;
    if (floats) screen_floats(input, false, counts_.input);

    const arch::Cube cube = packed_cube(config, precision, sdp_.input.size);
    for (std::uint32_t surface = 0; surface < surface_count(config, sdp_.precision, cube.size.channels); ++surface) {
        if (program_ && precision == arch::Precision::int8) {
            context_.simd->sdp_from_bytes(vector_task(surface), &input[surface * positions_ * lanes_]);
            continue;
        }
        const std::span<std::int32_t> values = context_.sums.take(positions_ * lanes_);
        for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
            const std::uint8_t* first = &input[feature_offset(config, precision, cube, surface * lanes_ + lane, 0, 0)];
            for (std::size_t position = 0; position < positions_; ++position) {
                const std::int16_t value =
                    load_element(first + position * config.memory_atom, element_bytes(precision));
                values[position * lanes_ + lane] =
                    floats ? static_cast<std::int32_t>(float_cast<Fp32>(Fp16::from_bits(value)).bits) : value;
            }
        }
        process_surface(surface, values.data());
    }
}

}  // namespace dlavp::datapath
