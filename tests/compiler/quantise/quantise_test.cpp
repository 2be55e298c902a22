#include "dlavp/compiler/quantise/quantise.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/quantise/lower/numbers.h"
#include "dlavp/support/error.h"
#include "interpreter.h"

namespace dlavp::compiler {
namespace {

using arch::Precision;
using net::Combine;
using net::TensorId;

constexpr arch::Size cube_size{6, 5, 8};
constexpr float unbounded = net::Activation::unbounded;

/// A network under construction, with two samples for each input.
class Bench {
public:
    net::Network network{.name = "bench"};
    std::vector<Tensor> samples[2];

    std::vector<float> numbers(std::size_t count, float low, float high) {
        std::vector<float> values(count);
        for (float& value : values) value = low + (high - low) * (random_() % 65536) / 65535;
        return values;
    }

    TensorId input(float low, float high, arch::Size size = cube_size) {
        network.inputs.push_back(boundary(add_tensor(size)));
        for (auto& sample : samples)
            sample.push_back({net::shape_of(size), numbers(size.positions() * size.channels, low, high)});
        return network.inputs.back().tensor;
    }

    net::Convolution convolution(std::uint32_t groups = 1) {
        const Shape shape{cube_size.channels, cube_size.channels / groups, 3, 3};
        return {.weights = std::make_shared<const Tensor>(Tensor{shape, numbers(element_count(shape), -0.3F, 0.3F)}),
                .kernel = {3, 3},
                .padding = {1, 1, 1, 1},
                .groups = groups};
    }

    TensorId layer(net::Operation operation, std::vector<TensorId> inputs, arch::Size size = cube_size) {
        const TensorId output = add_tensor(size);
        network.layers.push_back({network.tensors[output].name, std::move(operation), std::move(inputs), output});
        return output;
    }

    Quantised quantised(QuantiseOptions options = {}, std::size_t sample_count = 2) {
        if (network.outputs.empty()) network.outputs.push_back(boundary(network.layers.back().output));
        options.sample_count = sample_count;
        options.sample = [this](std::size_t i) { return samples[i]; };
        return quantise(network, arch::nv_full, options);
    }

    /// The error's size relative to the output's, on a sample of the calibration.
    double error(const QuantiseOptions& options = {}) {
        const Tensor actual = interpret(quantised(options).program, samples[0])[0];
        const Tensor expected = net::run_network(network, samples[0])[0];
        double noise = 0;
        double signal = 0;
        for (std::size_t i = 0; i < expected.values.size(); ++i) {
            noise += std::pow(actual.values[i] - expected.values[i], 2);
            signal += std::pow(expected.values[i], 2);
        }
        return std::sqrt(noise / signal);
    }

    void check_both_precisions(double int8_limit = 0.02) {
        CHECK(error() < int8_limit);
        CHECK(error({.precision = Precision::fp16}) < 0.003);
    }

private:
    TensorId add_tensor(arch::Size size) {
        network.tensors.push_back({"t" + std::to_string(network.tensors.size()), size});
        return network.tensors.size() - 1;
    }

    net::Boundary boundary(TensorId tensor) const {
        const arch::Size& size = network.tensors[tensor].size;
        return {{.name = network.tensors[tensor].name},
                tensor,
                {net::shape_of(size), static_cast<std::int64_t>(size.positions())}};
    }

    std::mt19937 random_{7};
};

net::ScalarFunction function_of(Opcode opcode) {
    return net::ScalarFunction::apply(opcode, {}, {net::ScalarFunction{}});
}

/// Two convolutions whose channels in between differ in size by up to `spread`.
void add_unbalanced_pair(Bench& bench, float spread, std::uint32_t groups) {
    std::vector<float> scales;
    net::Convolution second = bench.convolution(groups);
    Tensor weights = *second.weights;
    for (std::uint32_t c = 0; c < cube_size.channels; ++c) scales.push_back(c == 0 ? 1 : 1 / spread);
    for (std::size_t i = 0; i < weights.values.size(); ++i) weights.values[i] /= scales[i / 9 % cube_size.channels];
    second.weights = std::make_shared<const Tensor>(weights);
    const TensorId middle =
        bench.layer(net::Sdp{.convolution = bench.convolution(), .scale = scales, .activation = {.lowest = 0}},
                    {bench.input(-1, 1)});
    bench.layer(net::Sdp{.convolution = second}, {middle});
}

std::string structure_of(const program::Program& program) {
    std::string text;
    for (const program::QuantisedLayer& layer : program.layers) {
        text += layer.name + std::to_string(layer.operation.index());
        const auto* sdp = std::get_if<program::SdpLayer>(&layer.operation);
        if (sdp == nullptr) continue;
        for (const program::Stage* stage : {&sdp->bs, &sdp->bn, &sdp->ew}) {
            text +=
                fmt::format(" {} {} {};", stage->setup.enabled, stage->setup.stream.enabled, stage->operands.size());
        }
    }
    return text;
}

}  // namespace

TEST_CASE("every form of SDP layer computes its meaning, with the same stages whatever the calibration", "[slow]") {
    enum class Front { plain, uniform, by_channel, convolution, depthwise };
    const std::vector<net::Activation> activations{{},
                                                   {.lowest = 0},
                                                   {.lowest = 0, .highest = 1},
                                                   {.lowest = -0.25F, .highest = 1},
                                                   {.slopes = {0.1F}},
                                                   {.slopes = {0.5F, -0.2F, 0, 1.5F, 0.1F, 0.2F, 0.3F, 0.4F}},
                                                   {.table = function_of(Opcode::gelu)}};
    const auto front = GENERATE(Front::plain, Front::uniform, Front::by_channel, Front::convolution, Front::depthwise);
    const auto combine = GENERATE(Combine::none, Combine::add, Combine::multiply, Combine::min, Combine::max);
    for (const net::Activation& activation : activations) {
        const std::size_t most_slopes =
            combine == Combine::none ? cube_size.channels : (combine == Combine::multiply ? 0 : 1);
        if (activation.slopes.size() > most_slopes) continue;
        Bench bench;
        net::Sdp sdp{.combine = combine,
                     .operand_per_channel = front == Front::depthwise && combine != Combine::none,
                     .activation = activation};
        if (front >= Front::convolution)
            sdp.convolution = bench.convolution(front == Front::depthwise ? cube_size.channels : 1);
        if (front != Front::plain) {
            sdp.scale = front == Front::uniform ? bench.numbers(cube_size.channels, -1.3F, -1.3F)
                                                : bench.numbers(cube_size.channels, -1.5F, 1.5F);
            sdp.bias = front == Front::uniform ? bench.numbers(cube_size.channels, 0.9F, 0.9F)
                                               : bench.numbers(cube_size.channels, -1, 1);
        }
        std::vector<TensorId> inputs{bench.input(-1, 2)};
        if (combine != Combine::none)
            inputs.push_back(bench.input(-0.7F, 1.9F, sdp.operand_per_channel ? arch::Size{1, 1, 8} : cube_size));
        bench.layer(sdp, inputs);
        CAPTURE(front, net::to_string(sdp));
        bench.check_both_precisions();
        CHECK(structure_of(bench.quantised().program) == structure_of(bench.quantised({}, 0).program));
    }
}

TEST_CASE("pools, tables, LRN and run-time weights compute their meaning") {
    Bench bench;
    const arch::Padding all_round{1, 1, 1, 1};
    SECTION("an average pads with real zeros") {
        bench.layer(net::Pool{arch::PoolMethod::average, {3, 3}, {}, all_round}, {bench.input(-1, 5)});
    }
    SECTION("maximum") { bench.layer(net::Pool{arch::PoolMethod::max, {3, 3}, {}, all_round}, {bench.input(-5, 1)}); }
    SECTION("a sigmoid's input keeps its codes for where the function changes") {
        const TensorId wide = bench.layer(net::Sdp{.convolution = bench.convolution(), .scale = bench.numbers(8, 6, 6)},
                                          {bench.input(-1, 1)});
        bench.layer(net::Table{function_of(Opcode::sigmoid)}, {wide});
        CHECK(bench.quantised().encodings[wide].scale < 15.0 / 255);
    }
    SECTION("a function that is undefined below its inputs") {
        bench.layer(net::Table{function_of(Opcode::log)}, {bench.input(0.3F, 9)});
    }
    SECTION("LRN") {
        const arch::Size size{4, 4, GENERATE(32U, 5U)};
        bench.network.channel_atom = 32;
        bench.layer(net::Lrn{5, GENERATE(1e-4F, 2.0F), 0.75F, 1}, {bench.input(-2, 6, size)}, size);
    }
    SECTION("run-time weights") {
        bench.layer(net::Sdp{.convolution = net::Convolution{}, .bias = {1, 2, -1, 0}},
                    {bench.input(0, 1), bench.input(-1, 2, {2, 2, 8})}, {6, 5, 4});
    }
    bench.check_both_precisions();
}

TEST_CASE("dead channels keep their bias, and cost the live ones nothing") {
    Bench bench;
    net::Sdp sdp{.scale = {1, 0, 1e-12F, -1e-7F, 1e-4F, 1, -1, 0}, .bias = {0.1F, 1, -1, 0.5F, 2, 0, 0.3F, 0}};
    if (GENERATE(true, false)) sdp.convolution = bench.convolution();
    std::vector<TensorId> inputs{bench.input(0, 1)};
    if (GENERATE(true, false)) {
        sdp.combine = Combine::add;
        inputs.push_back(bench.input(0, GENERATE(1.0F, 1e-9F)));
    }
    bench.layer(sdp, inputs);
    bench.check_both_precisions(0.01);
}

TEST_CASE("equalisation rescues channels that are far narrower than their tensor") {
    Bench bench;
    add_unbalanced_pair(bench, 300, GENERATE(1U, 8U));
    CHECK(bench.error({.ranges = GENERATE(RangeMethod::least_error, RangeMethod::percentile, RangeMethod::min_max)}) <
          0.03);
}

TEST_CASE("an outlier widens only the min/max range") {
    Bench bench;
    const arch::Size size{100, 100, 8};
    const TensorId middle =
        bench.layer(net::Sdp{.bias = bench.numbers(8, 0.5F, 0.5F)}, {bench.input(-1, 1, size)}, size);
    bench.layer(net::Sdp{.activation = {.lowest = 0}}, {middle}, size);
    bench.samples[1][0].values[0] = 50;
    const auto top = [&](RangeMethod method) {
        const Encoding encoding = bench.quantised({.ranges = method}).encodings[middle];
        return (127 - encoding.zero_point) * encoding.scale;
    };
    CHECK(top(RangeMethod::min_max) == Approx(50.5).margin(0.2));
    CHECK(top(RangeMethod::percentile) == Approx(1.5).margin(0.1));
    CHECK(top(RangeMethod::least_error) < 49);
}

TEST_CASE("the small pieces of a tensor do not have its large piece clipped") {
    Bench bench;
    const TensorId x = bench.input(-1, 1);
    std::vector<TensorId> pieces;
    for (const float factor : {1.0F, 0.001F, 0.001F, 0.001F}) {
        pieces.push_back(bench.layer(net::Sdp{.scale = std::vector<float>(8, factor)}, {x}));
    }
    const arch::Size size{6, 20, 8};
    const TensorId whole = bench.layer(net::Concat{net::Concat::Axis::rows}, pieces, size);
    bench.layer(net::Sdp{.activation = {.lowest = 0}}, {whole}, size);
    CHECK(bench.error() < 0.02);
}

TEST_CASE("a constant bound that stands for none costs the others no precision") {
    Bench bench;
    const TensorId x = bench.input(-1, 1);
    const TensorId bounds = bench.network.tensors.size();
    const Tensor values{{1, 8, 1, 1}, {0, -1e9F, 0.25F, -1e9F, -0.5F, 0, -1e9F, 0}};
    bench.network.tensors.push_back(
        {.name = "bounds", .size = {.channels = 8}, .constant = std::make_shared<const Tensor>(values)});
    bench.layer(net::Sdp{.combine = Combine::max, .operand_per_channel = true}, {x, bounds});
    CHECK(bench.error() < 0.02);
}

TEST_CASE("a result that 8 bits cannot give gets a warning") {
    const auto warnings = [](float largest) {
        Bench bench;
        const TensorId x = bench.input(1, largest);
        bench.layer(net::Sdp{.combine = Combine::multiply},
                    {x, bench.layer(net::Table{function_of(Opcode::reciprocal)}, {x})});
        for (auto& sample : bench.samples) sample[0].values[0] = 1;
        CHECK(bench.quantised({.precision = Precision::fp16}).warnings.empty());
        return bench.quantised().warnings;
    };
    CHECK(warnings(4).empty());
    REQUIRE(warnings(400).size() == 1);
    CHECK_THAT(warnings(400)[0], Catch::StartsWith("int8 changes 't2' by") && Catch::Contains("dlavp compare"));
}

TEST_CASE("infinities that the host gives to the user get a warning") {
    Bench bench;
    const TensorId x = bench.input(1, 2);
    const net::View view = bench.network.inputs[0].view;
    const TensorId y = bench.layer(
        net::Host{.opcode = Opcode::reciprocal, .inputs = {view}, .output = {view.shape, 240}}, {x}, {.width = 240});
    bench.network.tensors[y].dense = true;
    CHECK(bench.quantised().warnings.empty());
    bench.samples[1][0].values[7] = 0;
    const std::vector<std::string> warnings = bench.quantised().warnings;
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0], Catch::StartsWith("output 't1' has infinities"));
}

TEST_CASE("a rare glitch in the calibration data is left out, with a warning") {
    Bench bench;
    bench.layer(net::Sdp{.convolution = bench.convolution()}, {bench.input(-1, 1)});
    const float clean_scale = bench.quantised().encodings[1].scale;
    QuantiseOptions options{.sample_count = 8, .sample = [&](std::size_t i) {
                                std::vector<Tensor> sample = bench.samples[i % 2];
                                if (i == 5) sample[0].values[9] = 1000;
                                return sample;
                            }};
    const Quantised screened = quantise(bench.network, arch::nv_small, options);
    CHECK(screened.encodings[1].scale == clean_scale);
    CHECK_THAT(screened.warnings.at(0), Catch::Contains("leaves out 1 of 8 samples"));
    options.ranges = RangeMethod::min_max;
    CHECK(quantise(bench.network, arch::nv_small, options).encodings[1].scale > 10 * clean_scale);
}

TEST_CASE("the bias makes up for the mean error of rounding the weights") {
    // Every small weight rounds down by 0.4 of a step, and the inputs are far from 0.
    Bench bench;
    Tensor weights{{1, 256, 1, 1}, std::vector<float>(256, 0.4F / 127)};
    weights.values[0] = 1;
    bench.layer(net::Sdp{.convolution = net::Convolution{.weights = std::make_shared<const Tensor>(weights)}},
                {bench.input(3, 4, {6, 5, 256})}, {6, 5, 1});
    CHECK(bench.error() < 0.01);
}

TEST_CASE("a clip that its buffer's scale cannot give gets a requantising layer") {
    Bench bench;
    const TensorId x = bench.input(-2, 2);
    const float other_limit = GENERATE(0.5F, unbounded);
    const TensorId a = bench.layer(net::Sdp{.convolution = bench.convolution(), .activation = {0, 0.5F}}, {x});
    const TensorId b = bench.layer(
        net::Sdp{.convolution = bench.convolution(), .activation = {-other_limit + 0.5F, other_limit}}, {x});
    bench.layer(net::Concat{}, {a, b}, {6, 5, 16});
    CHECK(bench.quantised().program.layers.size() == (other_limit == unbounded ? 3 : 2));
    CHECK(bench.error() < 0.03);
}

TEST_CASE("a quantised model keeps its scales and its weights' codes") {
    Bench bench;
    const net::Grid in{0.02F, -30};
    const net::Grid out{0.05F, -128};
    net::Convolution convolution = bench.convolution();
    Tensor weights = *convolution.weights;
    Bytes codes;
    for (float& weight : weights.values) {
        codes.push_back(to_int8(weight / 0.007F));
        weight = static_cast<std::int8_t>(codes.back()) * 0.007F;
    }
    convolution.weights = std::make_shared<const Tensor>(weights);
    convolution.weight_scales.assign(cube_size.channels, 0.007F);
    const TensorId x = bench.input(-1, 3);
    const TensorId y = bench.layer(net::Sdp{.convolution = convolution}, {x});
    bench.network.tensors[x].grid = in;
    bench.network.tensors[y].grid = out;
    const program::Program program = bench.quantised({}, GENERATE(0, 2)).program;
    CHECK(net::Grid{program.tensors[x].scale, program.tensors[x].zero_point} == in);
    CHECK(net::Grid{program.tensors[y].scale, program.tensors[y].zero_point} == out);
    CHECK(*std::get<program::SdpLayer>(program.layers[0].operation).convolution->weights == codes);
    CHECK(bench.error() < 0.003);

    // One huge bias would cost the others their low bits, if 16 were all that they had.
    std::vector<float>& bias = std::get<net::Sdp>(bench.network.layers[0].operation).bias;
    bias.assign(cube_size.channels, 0.377F);
    bias[0] = -3000;
    CHECK(*std::get<program::SdpLayer>(bench.quantised().program.layers[0].operation).convolution->weights == codes);
    CHECK(bench.error() < 0.003);
    bias.clear();

    std::get<net::Sdp>(bench.network.layers[0].operation).activation.highest = 1.5F;
    CHECK(bench.quantised().program.layers.size() == 1);
    CHECK(bench.error() < 0.003);

    bench.network.outputs.clear();
    bench.layer(net::Sdp{.combine = Combine::multiply}, {x, y});
    CHECK(bench.quantised().program.layers.size() == 3);
    CHECK(bench.error() < 0.02);
}

TEST_CASE("the steps of a quantised model's average need no calibration, and survive a poor one") {
    Bench bench;
    const auto average = [&](TensorId x, arch::Pair kernel, arch::Size size) {
        const std::size_t taps = std::size_t{kernel.x} * kernel.y;
        const Tensor weights{{8, 1, kernel.y, kernel.x}, std::vector<float>(8 * taps, 1.0F / taps)};
        const net::Convolution mean{.weights = std::make_shared<const Tensor>(weights), .kernel = kernel, .groups = 8};
        return bench.layer(net::Sdp{.convolution = mean}, {x}, size);
    };
    const TensorId x = bench.input(0, 2);
    const TensorId y = average(average(x, {1, 5}, {6, 1, 8}), {6, 1}, {1, 1, 8});
    bench.network.tensors[x].grid = bench.network.tensors[y].grid = net::Grid{0.01F, -128};
    // The first sample, which calibration sees, has one faint channel.
    for (std::size_t i = 0; i < cube_size.positions(); ++i) bench.samples[0][0].values[i] /= 16;
    for (const std::size_t sample_count : {0, 1}) {
        const Quantised quantised = bench.quantised({}, sample_count);
        CHECK(quantised.warnings.empty());
        CHECK_THAT(interpret(quantised.program, bench.samples[1])[0].values,
                   Catch::Matchers::Approx(net::run_network(bench.network, bench.samples[1])[0].values).margin(0.011));
    }
}

TEST_CASE("copies keep their source's codes") {
    Bench bench;
    const TensorId x = bench.input(-1, 3);
    bench.network.tensors[x].grid = net::Grid{0.013F, -51};
    Tensor reversal{{8, 8, 1, 1}, std::vector<float>(64)};
    for (int k = 0; k < 8; ++k) reversal.values[k * 8 + 7 - k] = 1;
    const TensorId moved = bench.layer(
        net::Sdp{.convolution = net::Convolution{.weights = std::make_shared<const Tensor>(reversal)}}, {x});
    bench.layer(net::Sdp{}, {moved});
    CHECK(bench.error() == 0);
}

TEST_CASE("threads change no constant") {
    Bench bench;
    add_unbalanced_pair(bench, 10, 1);
    CHECK(interpret(bench.quantised({.threads = 1}).program, bench.samples[1])[0].values ==
          interpret(bench.quantised({.threads = 3}).program, bench.samples[1])[0].values);
}

TEST_CASE("doubtful calibration data get a warning, and broken weights an error") {
    Bench bench;
    bench.layer(net::Sdp{.convolution = bench.convolution()}, {bench.input(-1, 1)});
    CHECK(bench.quantised().warnings.empty());
    for (auto& sample : bench.samples) std::ranges::fill(sample[0].values, 0);
    const std::vector<std::string> warnings = bench.quantised().warnings;
    REQUIRE(warnings.size() == 2);
    CHECK_THAT(warnings[0], Catch::Contains("input 't0' are constant"));
    CHECK_THAT(warnings[1], Catch::Contains("layer 't1' gives only zeros"));
    std::get<net::Sdp>(bench.network.layers[0].operation).bias.assign(8, NAN);
    CHECK_THROWS_WITH(bench.quantised(), Catch::Contains("layer 't1' has weights that are infinite or not a number"));
}

TEST_CASE("zeros that come from a border, or fill only a piece of a tensor, get no warning") {
    Bench bench;
    const TensorId x = bench.input(1, 2);
    const TensorId border = bench.layer(net::Sdp{.scale = std::vector<float>(8, 0)}, {x});
    const TensorId averaged = bench.layer(net::Sdp{.convolution = bench.convolution()}, {border});
    const TensorId live = bench.layer(net::Sdp{.combine = Combine::add}, {x, averaged});
    const TensorId dead = bench.layer(net::Sdp{.scale = std::vector<float>(8, -1), .activation = {.lowest = 0}}, {x});
    bench.layer(net::Concat{}, {live, dead}, {6, 5, 16});
    CHECK(bench.quantised().warnings.empty());
}

TEST_CASE("a gate on a state that starts at zero gets no warning") {
    Bench bench;
    const TensorId x = bench.input(1, 2);
    const auto gated =
        net::ScalarFunction::apply(Opcode::mul, {}, {net::ScalarFunction::constant(0), function_of(Opcode::sigmoid)});
    bench.layer(net::Sdp{.combine = Combine::add}, {x, bench.layer(net::Table{gated}, {x})});
    CHECK(bench.quantised().warnings.empty());
}

TEST_CASE("fp16 conversion is exact where it can be, rounds ties to even and stays finite") {
    int wrong = 0;
    for (std::int16_t bits = 0; bits < 0x7C00; ++bits) wrong += to_half(from_half(bits)) != bits;
    CHECK(wrong == 0);
    CHECK(to_half(1) == 0x3C00);
    CHECK(from_half(to_half(-2049)) == -2048);
    CHECK(from_half(to_half(2051)) == 2052);
    CHECK(from_half(to_half(1e9F)) == 65504);
}

}  // namespace dlavp::compiler
