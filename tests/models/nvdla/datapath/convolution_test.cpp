#include <catch2/catch.hpp>
#include <cmath>

#include "dlavp/models/nvdla/datapath/datapath.h"
#include "random_layers.h"

namespace dlavp::testing {
namespace {

using namespace arch;

std::vector<std::uint8_t> bytes_after(const Config& config, FlatMemory memory, const Job& job) {
    datapath::Datapath(config, memory).run(job);
    return memory.bytes;
}

/// The definition of a convolution, read straight from memory.
std::int64_t textbook_sum(const Config& config, const FlatMemory& memory, const Convolution& conv, std::uint32_t batch,
                          std::uint32_t k, std::uint32_t out_y, std::uint32_t out_x) {
    const std::uint32_t bytes = element_bytes(conv.precision);
    const WeightLayout layout = weight_layout(config, conv);
    std::int64_t sum = 0;
    for (std::uint32_t position = 0; position < layout.kernel.positions(); ++position) {
        const std::uint32_t r = position / layout.kernel.width;
        const std::uint32_t s = position % layout.kernel.width;
        const std::uint32_t y = out_y * conv.stride.y + r * conv.dilation.y - conv.padding.top;
        const std::uint32_t x = out_x * conv.stride.x + s * conv.dilation.x - conv.padding.left;
        const bool inside = y < conv.input.size.height && x < conv.input.size.width;
        for (std::uint32_t c = 0; c < layout.kernel.channels; ++c) {
            const std::uint64_t element = conv.input.at.address + std::uint64_t{batch} * conv.input.batch_stride +
                                          feature_offset(config, conv.precision, conv.input, c, y, x);
            sum += (inside ? memory.load(element, bytes) : conv.pad_value) *
                   memory.load(conv.weights.at.address + layout.offset(k, c, r, s), bytes);
        }
    }
    return sum;
}

void require_textbook_result(const Config& config, Precision precision, std::uint32_t seed) {
    RandomLayer layer(config, precision, seed);
    Job job = layer.convolution(false);
    const std::uint32_t bytes = element_bytes(precision);
    job.sdp.converter.shift = 8 * bytes;
    const datapath::Statistics statistics = datapath::Datapath(config, layer.memory).run(job);
    std::mt19937 random(seed);
    const Cube& cube = job.sdp.output;
    for (int probe = 0; probe < 12; ++probe) {
        const std::uint32_t batch = random() % job.conv.batches;
        const std::uint32_t k = random() % cube.size.channels;
        const std::uint32_t y = random() % cube.size.height;
        const std::uint32_t x = random() % cube.size.width;
        const auto sum = static_cast<double>(textbook_sum(config, layer.memory, job.conv, batch, k, y, x));
        const double shifted = std::round(sum / (1 << job.conv.clip_shift));
        const double clipped = std::clamp<double>(shifted, INT32_MIN, INT32_MAX);
        const double range = 1 << 8 * bytes;
        const std::uint64_t address = cube.at.address + std::uint64_t{batch} * cube.batch_stride +
                                      feature_offset(config, precision, cube, k, y, x);
        CAPTURE(seed, batch, k, y, x);
        REQUIRE(layer.memory.load(address, bytes) ==
                std::clamp(std::round(clipped / range), -range / 2, range / 2 - 1));
        REQUIRE((clipped == shifted || statistics.accumulator_saturated > 0));
    }
}

/// A 1 x 1 convolution on a single position, with the input at 0, the weights at 256 and the output at 512.
Job dot_product_layer(const Config& config, Precision precision, std::uint32_t channels) {
    Job job{.conv = {.input_precision = precision, .precision = precision}, .sdp = {precision, precision, precision}};
    job.conv.input = packed_cube(config, precision, {1, 1, channels});
    job.conv.weights = {.at = {Ram::dram, 256}, .kernel = {1, 1, channels}};
    job.sdp.input = job.sdp.output = packed_cube(config, precision, {1, 1, 1}, {Ram::dram, 512});
    return job;
}

}  // namespace

TEST_CASE("convolution follows its definition on every legal MAC array and atom") {
    std::uint32_t seed = 0;
    for (const std::uint32_t atomic_c : {8, 16, 32, 64, 128}) {
        for (const std::uint32_t atomic_k : {8, 16, 32, 64}) {
            for (const std::uint32_t atom : {8, 16, 32}) {
                const Config config{.atomic_c = atomic_c, .atomic_k = atomic_k, .memory_atom = atom};
                if (atom <= std::min(atomic_c, atomic_k)) require_textbook_result(config, Precision::int8, ++seed);
            }
        }
    }
}

TEST_CASE("int16 and batched convolutions follow the definition") {
    for (std::uint32_t seed = 0; seed < 30; ++seed) {
        require_textbook_result(nv_full, seed % 2 ? Precision::int16 : Precision::int8, seed);
    }
}

TEST_CASE("compressed weights give what the same weights give uncompressed") {
    for (std::uint32_t seed = 0; seed < 18; ++seed) {
        RandomLayer layer(nv_full, static_cast<Precision>(seed % 3), seed);
        const Job plain = layer.convolution(seed % 4 == 0);
        Job compressed = plain;
        layer.compress_weights(compressed.conv);
        CAPTURE(seed);
        REQUIRE((bytes_after(nv_full, layer.memory, compressed) == bytes_after(nv_full, layer.memory, plain)));
    }
}

TEST_CASE("Winograd with transformed kernels equals direct convolution") {
    // 2G, so that the transformed kernels are integers, and four times too large.
    constexpr int g[4][3] = {{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}};
    constexpr Precision int16 = Precision::int16;
    constexpr Size input{7, 7, 16};
    constexpr std::uint32_t kernels = 17;
    Job direct{.conv = {.input_precision = int16, .precision = int16}, .sdp = {int16, int16, int16}};
    direct.conv.input = packed_cube(nv_full, int16, input);
    direct.conv.weights = {.at = {Ram::dram, 0x1000}, .kernel = {3, 3, input.channels}, .kernels = kernels};
    direct.conv.padding = {.left = 1, .top = 1};
    direct.conv.pad_value = direct.conv.fetch_pad_value = -3;
    direct.conv.output = {4, 4, kernels};
    direct.sdp.input = direct.sdp.output = packed_cube(nv_full, int16, direct.conv.output, {Ram::dram, 0x6000});
    Job winograd = direct;
    winograd.conv.winograd = true;
    winograd.conv.clip_shift = 2;
    winograd.conv.weights = {.at = {Ram::dram, 0x3000}, .kernel = {4, 4, input.channels}, .kernels = kernels};

    FlatMemory memory(0x7000);
    std::mt19937 random(1);
    for (std::uint64_t i = 0; i < 0x3000; i += 2) memory.store(i, 2, static_cast<int>(random() % 41) - 20);
    for (std::uint32_t i = 0; i < kernels * input.channels * 16; ++i) {
        const std::uint32_t k = i / 16 / input.channels, c = i / 16 % input.channels, y = i / 4 % 4, x = i % 4;
        std::int64_t weight = 0;
        for (std::uint32_t tap = 0; tap < 9; ++tap) {
            const std::uint64_t offset = weight_layout(nv_full, direct.conv).offset(k, c, tap / 3, tap % 3);
            weight += g[y][tap / 3] * memory.load(0x1000 + offset, 2) * g[x][tap % 3];
        }
        memory.store(0x3000 + weight_layout(nv_full, winograd.conv).offset(k, c, y, x), 2, weight);
    }
    const std::vector<std::uint8_t> expected = bytes_after(nv_full, memory, direct);
    REQUIRE((expected != memory.bytes));
    REQUIRE((bytes_after(nv_full, memory, winograd) == expected));
}

TEST_CASE("each pixel format's channels are where its name says") {
    for (std::uint32_t format = 0; format < pixel_format_count; ++format) {
        const PixelLayout& layout = pixel_layouts[format];
        const std::string name = layout.name;
        for (std::uint32_t channel = 0; channel < layout.channels; ++channel) {
            // Sets the component's top bit alone, by reading the name from its end.
            const std::string letters = std::array{"RY", "GU", "BV", "AX"}[channel];
            FlatMemory memory(1024);
            std::uint32_t bit = layout.channels == 3 ? 8 * 32 : 0;
            for (std::size_t i = name.find_last_of("0123456789") + 1; i-- > 0;) {
                if (name[i] == '_') bit = 0;
                if (!std::isalpha(name[i])) continue;
                bit += layout.channels == 4 ? std::stoi(name.substr(i + 1)) : 8 * element_bytes(layout.precision);
                if (letters.find(name[i]) != std::string::npos) memory.store((bit - 1) / 8, 1, 1 << (bit - 1) % 8);
            }
            Job job = dot_product_layer(nv_full, Precision::int16, layout.channels);
            job.conv.from_image = true;
            job.conv.image = {.format = static_cast<PixelFormat>(format), .uv_address = 32};
            memory.store(256 + 2 * channel, 2, 1);
            datapath::Datapath(nv_full, memory).run(job);
            CAPTURE(name, channel);
            CHECK(memory.load(512, 2) == (layout.precision == Precision::int8 ? INT8_MIN : INT16_MIN));
        }
    }
}

TEST_CASE("a layer computes on what was fetched, and reuses what the one before kept") {
    FlatMemory memory(1024);
    datapath::Datapath datapath(nv_small, memory);
    Job job = dot_product_layer(nv_small, Precision::int8, 1);
    const auto result_with = [&](int input, int weight, const BufferUse& buffer) {
        memory.store(0, 1, input);
        memory.store(256, 1, weight);
        job.conv.buffer = buffer;
        const datapath::Captured captured{datapath.capture_input(job.conv), datapath.capture_weights(job.conv)};
        memory.store(0, 1, 0);
        memory.store(256, 1, 0);
        datapath.execute(job, captured);
        return memory.load(512, 1);
    };
    CHECK(result_with(2, 3, {.keep_data = true}) == 6);
    CHECK(result_with(5, 7, {.reuse_data = true, .keep_weights = true}) == 14);
    CHECK(result_with(11, 1, {.reuse_weights = true}) == 77);
    CHECK(result_with(4, 5, {.reuse_data = true, .reuse_weights = true}) == 20);
}

TEST_CASE("a layer that runs again sees a change to any one weight, and to its shape") {
    FlatMemory memory(1024);
    memory.offers_pointers = GENERATE(true, false);
    datapath::Datapath datapath(nv_small, memory);
    constexpr std::uint32_t channels = 37;
    Job job = dot_product_layer(nv_small, Precision::int8, channels);
    std::fill_n(memory.bytes.begin(), channels, 1);
    for (std::uint32_t c = 0; c < channels; ++c) {
        memory.store(256 + c, 1, 1);
        datapath.run(job);
        REQUIRE(memory.load(512, 1) == c + 1);
    }
    job = dot_product_layer(nv_small, Precision::int8, 1);
    job.conv.weights.kernels = job.conv.output.channels = job.sdp.input.size.channels = channels;
    job.sdp.output.size = job.sdp.input.size;
    datapath.run(job);
    CHECK(memory.load(512, 1) == 1);
}

TEST_CASE("a cube beyond the model's limit is a fault, not an allocation") {
    FlatMemory memory(1024);
    Job job{.pipeline = Pipeline::sdp};
    job.sdp.input.size = job.sdp.output.size = {8192, 8192, 8192};
    CHECK_THROWS_WITH(datapath::Datapath(nv_small, memory).run(job), Catch::Contains("limit is 1024 MiB"));
}

}  // namespace dlavp::testing
