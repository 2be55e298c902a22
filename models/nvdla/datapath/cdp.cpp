#include "dlavp/models/nvdla/datapath/cdp.h"

#include <array>
#include <vector>

#include "dlavp/models/nvdla/datapath/arithmetic/lut.h"
#include "dlavp/models/nvdla/datapath/elements.h"
#include "dlavp/models/nvdla/datapath/transfer.h"

namespace dlavp::datapath {
namespace {

class IntegerNormaliser {
public:
    using Value = std::int64_t;

    IntegerNormaliser(const arch::Cdp& cdp, EngineCounts& counts)
        : cdp_(cdp),
          counts_(counts),
          bits_(element_bits(cdp.precision)),
          input_converter_(cdp.input_converter),
          output_converter_(cdp.output_converter) {
        if (bits_ != 8) return;
        input_converter_.offset = static_cast<std::int32_t>(wrap(input_converter_.offset, 8));
        output_converter_.offset = static_cast<std::int32_t>(wrap(output_converter_.offset, 25));
    }

    Value prepare(std::int16_t element) const { return saturate(convert(element, input_converter_), bits_ + 1); }

    std::int64_t normalise(const Value* centre) const {
        const int reach = static_cast<int>(cdp_.window / 2);
        Value squares = 0;
        for (int i = -reach; cdp_.sum_squares && i <= reach; ++i) squares += centre[i] * centre[i];
        const Value factor = cdp_look_up(cdp_.lut, cdp_.sum_squares ? squares : *centre, 2 * bits_ + 6, counts_.lut);
        const std::int64_t result = convert(cdp_.multiply ? factor * *centre : factor, output_converter_);
        counts_.saturated += saturate(result, bits_) != result;
        return saturate(result, bits_);
    }

private:
    const arch::Cdp& cdp_;
    EngineCounts& counts_;
    unsigned bits_;
    arch::Converter input_converter_;
    arch::Converter output_converter_;
};

/// In fp16 the converters only change the format.
class FloatNormaliser {
public:
    using Value = Fp17;

    FloatNormaliser(const arch::Cdp& cdp, EngineCounts& counts) : cdp_(cdp), counts_(counts) {}

    static Value prepare(std::int16_t element) { return float_cast<Fp17>(Fp16::from_bits(element)); }

    std::int64_t normalise(const Value* centre) const {
        const auto square = [&](int i) { return float_cast<Fp32>(centre[i]) * float_cast<Fp32>(centre[i]); };
        Fp32 squares = (square(-1) + square(1)) + square(0);
        for (int i = 2; i <= static_cast<int>(cdp_.window / 2); ++i) squares = squares + (square(-i) + square(i));
        const Fp17 factor = cdp_look_up(cdp_.lut, cdp_.sum_squares ? squares : float_cast<Fp32>(*centre), counts_.lut);
        return float_cast<Fp16>(cdp_.multiply || centre->is_nan() ? *centre * factor : factor).bits;
    }

private:
    const arch::Cdp& cdp_;
    EngineCounts& counts_;
};

/// Works in place. Channels beyond the cube's, an atom's unused ones included, are zero after the input converter.
template <typename Normaliser>
void normalise_cube(const arch::Config& config, const arch::Cdp& cdp, const Normaliser& normaliser,
                    std::span<std::uint8_t> data) {
    constexpr std::uint32_t margin = 4;
    const arch::Cube cube = arch::packed_cube(config, cdp.precision, cdp.input.size);
    const std::uint32_t bytes = arch::element_bytes(cdp.precision);
    const std::uint32_t channels = arch::align_up(cube.size.channels, arch::atom_channels(config, cdp.precision));
    std::vector<std::uint64_t> offsets(channels);
    for (std::uint32_t c = 0; c < channels; ++c) offsets[c] = feature_offset(config, cdp.precision, cube, c, 0, 0);

    std::vector<typename Normaliser::Value> column(channels + 2 * margin);
    for (std::uint64_t position = 0; position < cube.size.positions(); ++position) {
        std::uint8_t* first = &data[position * config.memory_atom];
        for (std::uint32_t c = 0; c < cube.size.channels; ++c) {
            column[margin + c] = normaliser.prepare(load_element(first + offsets[c], bytes));
        }
        for (std::uint32_t c = 0; c < channels; ++c) {
            store_element(first + offsets[c], bytes, normaliser.normalise(&column[margin + c]));
        }
    }
}

/// Without the sum of squares an int8 result depends on one byte, so each of those is worked out once.
void normalise_bytes(const arch::Config& config, const arch::Cdp& cdp, std::span<std::uint8_t> data,
                     EngineCounts& counts) {
    constexpr std::size_t unused_channel = 256;
    std::array<std::uint8_t, unused_channel + 1> results{};
    std::array<EngineCounts, unused_channel + 1> events{};
    for (std::size_t i = 0; i < results.size(); ++i) {
        const IntegerNormaliser normaliser(cdp, events[i]);
        const std::int64_t value = i == unused_channel ? 0 : normaliser.prepare(static_cast<std::int8_t>(i));
        results[i] = static_cast<std::uint8_t>(normaliser.normalise(&value));
    }
    std::array<std::uint32_t, unused_channel + 1> uses{};
    const std::size_t lanes = config.memory_atom;
    std::uint8_t* element = data.data();
    for (std::size_t first = 0; first < cdp.input.size.channels; first += lanes) {
        const std::size_t used_lanes = cdp.input.size.channels - first;
        for (std::size_t i = 0; i < cdp.input.size.positions() * lanes; ++i, ++element) {
            const std::size_t index = (i & (lanes - 1)) < used_lanes ? *element : unused_channel;
            ++uses[index];
            *element = results[index];
        }
    }
    for (std::size_t i = 0; i < uses.size(); ++i) {
        counts.saturated += uses[i] * events[i].saturated;
        for (const auto counter : {&LutCounts::le_hit, &LutCounts::lo_hit, &LutCounts::hybrid, &LutCounts::underflow,
                                   &LutCounts::overflow}) {
            counts.lut.*counter += uses[i] * events[i].lut.*counter;
        }
    }
}

}  // namespace

EngineCounts run_cdp(Context& context, const arch::Cdp& cdp) {
    EngineCounts counts;
    const std::span<std::uint8_t> data =
        read_region(context.memory, cube_region(context.config, cdp.precision, cdp.input), context.input);
    if (cdp.precision == arch::Precision::fp16) {
        screen_floats(data, cdp.nan_to_zero, counts.input);
        normalise_cube(context.config, cdp, FloatNormaliser(cdp, counts), data);
        counts.nan_outputs = count_nans(data);
    } else if (context.simd && cdp.precision == arch::Precision::int8 && !cdp.sum_squares) {
        normalise_bytes(context.config, cdp, data, counts);
    } else {
        normalise_cube(context.config, cdp, IntegerNormaliser(cdp, counts), data);
    }
    arch::Cube output = cdp.output;
    output.size = cdp.input.size;
    write_region(context.memory, cube_region(context.config, cdp.precision, output), data.data());
    return counts;
}

}  // namespace dlavp::datapath
