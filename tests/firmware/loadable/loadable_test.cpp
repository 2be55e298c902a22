#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "dlavp/firmware/loadable/half.h"
#include "dlavp/firmware/loadable/host/dependencies.h"
#include "dlavp/firmware/loadable/host/nvidia_driver.h"
#include "dlavp/firmware/loadable/host/write.h"
#include "dlavp/platform/inspect/inspect.h"
#include "dlavp/support/error.h"
#include "dlavp/tests/firmware/examples/programs.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::loadable {
namespace {

using Catch::Contains;
using namespace testing;

Loadable nvidias(const std::string& folder, const arch::Config& config) {
    return read(read_file(reference_data("loadables/" + folder + "/net.nvdla")), folder, config);
}

TEST_CASE("a program reads back as it was written") {
    for (const Program& program : {counting_program(3), negating_program(), split_program()}) {
        const Loadable loadable = written(program);
        CHECK(loadable.ours);
        CHECK(loadable.program.cores == program.cores);
        CHECK(loadable.program.stages == program.stages);
        CHECK(loadable.program.inputs == program.inputs);
        CHECK(loadable.program.outputs == program.outputs);
        CHECK(loadable.program.offload == program.offload);
    }
}

TEST_CASE("what NVIDIA's descriptors cannot say survives, and inspect says so") {
    Program program = counting_program(1);
    arch::SdpStage& stage = program.stages[0][0].layers[0].job.sdp.bn;
    stage.enabled = stage.relu = stage.prelu = true;
    stage.alu = {.enabled = true, .from_memory = true, .shift = 3};
    stage.mul = {.enabled = true, .value = -7, .shift = 2};
    stage.stream = {.enabled = true, .operand_bytes = 1, .at = example_cube(2).at + 64};
    const Loadable loadable = written(program);
    CHECK(loadable.program.stages == program.stages);
    CHECK_THAT(platform::describe_loadable(loadable),
               Contains("Not for NVIDIA's driver: add 1 has an SDP stage with two"));
    CHECK_THAT(platform::describe_loadable(written(counting_program(1))), !Contains("Not for"));
}

TEST_CASE("each array of each task starts a memory entry, as NVIDIA's driver needs") {
    Program program = counting_program(2);
    program.stages.push_back(program.stages[0]);
    const Bytes file = write(program);
    const Container container({file.data(), static_cast<std::uint32_t>(file.size())});
    for (std::uint32_t i = 0; i < container.addresses.size(); ++i) {
        CHECK(container.addresses[i].get<std::uint64_t>(AddressField::offset) == 0);
    }
    CHECK(container.memories.size() == program.regions.size() + 2 * 4);
    CHECK(obstacle_for_nvidia(written(program)).empty());

    Loadable released = read(read_file(source_path("tests/platform/cli/stored/0.1.0/small.nvdla")), "small", {});
    CHECK(released.descriptors_at_offsets);
    released.program = program;
    released.input_buffers = released.output_buffers = {};
    CHECK_THAT(obstacle_for_nvidia(released), Contains("at offsets"));
}

TEST_CASE("what NVIDIA's driver refuses is named, from the first value that it refuses") {
    const auto obstacle = [](arch::Pipeline pipeline, const auto& change, const arch::Config& config = arch::nv_full) {
        arch::Job job;
        job.pipeline = pipeline;
        job.pdp.method = arch::PoolMethod::max;
        job.bdma.count = 1;
        job.bdma.transfers[0] = {{{}, 32, 32 << 13}, {{}, 32, 32 << 13}};
        change(job);
        const char* text = obstacle_for_nvidia(config, job);
        return std::string(text != nullptr ? text : "");
    };
    using arch::Job;
    using enum arch::Pipeline;
    CHECK(obstacle(pdp, [](Job& j) { j.pdp.stride = {8, 8}, j.pdp.strips = 64, j.pdp.pad_values[0] = 1; }).empty());
    CHECK_THAT(obstacle(pdp, [](Job& j) { j.pdp.stride.y = 9; }), Contains("stride above 8"));
    CHECK_THAT(obstacle(pdp, [](Job& j) { j.pdp.strips = 65; }), Contains("64 strips"));
    CHECK_THAT(obstacle(pdp, [](Job& j) { j.pdp.precision = arch::Precision::fp16, j.pdp.pad_values[6] = 1; }),
               Contains("fp16"));
    CHECK(obstacle(bdma, [](Job& j) { j.bdma.transfers[0].lines = 8192; }).empty());
    CHECK_THAT(obstacle(bdma, [](Job& j) { j.bdma.transfers[0].surfaces = 8193; }), Contains("8,192"));
    CHECK_THAT(obstacle(bdma, [](Job& j) { j.bdma.transfers[0].line_bytes = 64; }), Contains("shorter"));
    CHECK_THAT(obstacle(
                   bdma, [](Job&) {}, arch::with_full_features(arch::nv_large, true)),
               Contains("only on nv_full"));
    CHECK_THAT(obstacle(rubik, [](Job& j) { j.rubik.contract_stride_1 = 32; }), Contains("extensions"));
    const auto two_activations = [](Job& j) { j.sdp.bs.enabled = j.sdp.bs.relu = j.sdp.bs.prelu = true; };
    CHECK_THAT(obstacle(sdp, two_activations), Contains("two activations"));

    Program program = counting_program(1);
    program.regions[1].use = Region::Use::scratch;
    CHECK_THAT(obstacle_for_nvidia(written(program)), Contains("entry of its own"));

    Loadable with_step = written(counting_program(1));
    with_step.program.stages[0][0].steps.push_back({.name = "embedding", .kind = StepKind::look_up});
    CHECK(obstacle_for_nvidia(with_step) == "embedding is a host operator");
}

TEST_CASE("a task too long for 16-bit indices goes on in a second stage", "[slow]") {
    Program program = counting_program(11000);
    program.stages[0][0].layers.back().name = "last";
    const Program split = written(program).program;
    REQUIRE(split.stages.size() == 2);
    CHECK(split.stages[0][0].layers.size() + split.stages[1][0].layers.size() == 11000);
    CHECK(split.stages[1][0].layers.front().after.empty());
    CHECK(split.stages[1][0].layers.back().name == "last");
}

TEST_CASE("a convolution's SDP is held back only for its own operands") {
    HardwareLayer convolution;
    convolution.after = {0};
    std::vector<HardwareLayer> layers{adding_layer(example_cube(0), example_cube(2), 1), convolution};
    const auto consumer = [&](Engine engine) {
        return link_operations(arch::nv_small, layers, 0)[0].consumers[static_cast<std::size_t>(engine)];
    };
    CHECK(consumer(Engine::conv).operation == 1);
    CHECK(consumer(Engine::conv).event == Event::completed);
    CHECK(consumer(Engine::sdp).event == Event::enabled);

    layers[1].job.sdp.bs.stream = {.enabled = true, .at = example_cube(2).at};
    CHECK(consumer(Engine::sdp).operation == 2);
    CHECK(consumer(Engine::sdp).event == Event::completed);
}

TEST_CASE("inspect shows operations, tensors and dependencies in both of NVIDIA's layouts") {
    CHECK_THAT(platform::describe_loadable(nvidias("upstream/NN_L0_0", arch::nv_full)),
               Contains("old descriptor layout") && Contains("1x1x28x28") && Contains("power") &&
                   Contains("conv 5x5") && Contains("20x24x24 fp16") && Contains("softmax"));
    CHECK_THAT(platform::describe_loadable(nvidias("compiled/lenet_image-nv_small", arch::nv_full)),
               Contains("new descriptor layout") && Contains("conv 5x5 image A8B8G8R8") &&
                   Contains("max pool 2x2 stride 2x2") && Contains("#0"));
}

TEST_CASE("a damaged loadable is read or refused, and never more") {
    const Bytes sound = write(negating_program());
    CHECK_THROWS_WITH(read({}, "empty.nvdla", {}), Contains("empty.nvdla: error: not a usable NVDLA loadable"));
    CHECK_THROWS_WITH(read(Bytes(sound.begin(), sound.begin() + sound.size() / 2), "half", {}), Contains("cut short"));

    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 300; ++trial) {
        Bytes damaged = sound;
        for (int i = 0; i < 4; ++i) damaged[random() % damaged.size()] = static_cast<std::uint8_t>(random());
        try {
            platform::describe_loadable(read(damaged, "damaged", {}));
        } catch (const InputError&) {
            ++refused;
        }
    }
    CHECK(refused > 100);
}

TEST_CASE("work counts and the lack of calibration survive") {
    Program program = counting_program(2);
    program.calibrated = false;
    program.host_macs = 5'000'000'000;
    program.stages[0][0].layers[1].macs = 7;
    const Program back = written(program).program;
    CHECK(!back.calibrated);
    CHECK(back.host_macs == program.host_macs);
    CHECK(back.stages == program.stages);
}

/// The words of a loadable's target blob.
std::span<std::uint32_t> target_words(Bytes& file) {
    const ByteSpan blob = Container({file.data(), static_cast<std::uint32_t>(file.size())}).blob(wire::target_blob);
    return {reinterpret_cast<std::uint32_t*>(file.data() + (blob.data - file.data())), blob.size / 4};
}

TEST_CASE("every parameter survives, and version 1's firmware is let in only where it knows them all") {
    Program program = empty_program();
    for (const arch::Preset& preset : arch::presets) {
        program.config = preset.config;
        Bytes file = write(program);
        CHECK(read(file, "preset", {}).program.config == preset.config);
        CHECK(target_words(file)[0] == 1);
    }
    for (const auto feature : arch::full_features) {
        program.config = arch::nv_large;
        program.config.*feature = 1;
        Bytes file = write(program);
        CHECK(read(file, "feature", {}).program.config == program.config);
        CHECK(target_words(file)[0] == 2);
    }
}

TEST_CASE("a batch on nv_full shuts earlier firmware out if its output does not pair as a packed cube does") {
    const auto oldest_reader = [](std::uint32_t line_stride) {
        Program program = counting_program(1);
        program.config = arch::nv_full;
        arch::Job& job = program.stages[0][0].layers[0].job;
        job.pipeline = arch::Pipeline::conv_sdp;
        job.conv.batches = job.sdp.batches = 2;
        job.conv.output = job.sdp.input.size = {2, 2, 1};
        job.sdp.output = {job.sdp.output.at, job.conv.output, line_stride, 2 * line_stride};
        job.conv.input = job.sdp.output;
        job.conv.weights.at = job.sdp.output.at;
        Bytes file = write(program);
        return target_words(file)[0];
    };
    CHECK(oldest_reader(64) == 1);
    CHECK(oldest_reader(96) == 3);
}

TEST_CASE("a loadable of a later release is refused") {
    Program program = counting_program(1);
    program.config.int16 = 1;
    const auto changed = [&](std::size_t word, std::uint32_t value) {
        Bytes file = write(program);
        target_words(file)[word] = value;
        return file;
    };
    constexpr std::size_t version = sizeof(wire::Target) / 4;
    CHECK_THROWS_WITH(read(changed(0, wire::extension_version + 1), "future", {}),
                      Contains("a later release of dlavp wrote it"));
    CHECK_THROWS_WITH(read(changed(version, wire::extension_version + 1), "future", {}),
                      Contains("a later release of dlavp wrote it"));
    CHECK_THROWS_WITH(read(changed(version + 1, 0x100 | DLAVP_TAG_END), "future", {}), Contains("a parameter that"));
}

TEST_CASE("packing rounds ties to even before the zero point, and saturates") {
    Layout layout = feature_view(arch::nv_small, arch::Precision::int8, {{}, {1, 1, 6}, 8, 8}).layout;
    layout.scale = 0.5F;
    layout.zero_point = 3;
    const float values[] = {0.25F, 0.75F, -1.25F, 100, -1e30F, std::numeric_limits<float>::quiet_NaN()};
    Bytes stored(8, 9);
    pack(layout, values, stored.data());
    CHECK(stored == Bytes{3, 5, 1, 127, 128, 3, 9, 9});
    std::vector<float> back(6);
    unpack(layout, stored.data(), back.data());
    CHECK(back == std::vector<float>{0, 1, -1, 62, -65.5F, 0});
}

TEST_CASE("every half survives a float, and midpoints go to the even one") {
    int wrong = 0;
    for (std::uint16_t half = 0; half < 0x7bff; ++half) {
        const float middle = (from_half(half) + from_half(half + 1)) / 2;
        wrong += to_half(from_half(half)) != half || to_half(-middle) != (0x8000 | (half + half % 2)) ||
                 to_half(middle, Ties::away_from_zero) != half + 1;
    }
    CHECK(wrong == 0);
}

}  // namespace
}  // namespace dlavp::loadable
