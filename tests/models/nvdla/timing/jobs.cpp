#include "jobs.h"

#include <iterator>

#include "dlavp/models/nvdla/arch/config_rules.h"
#include "dlavp/models/nvdla/arch/legality.h"

namespace dlavp::timing::jobs {
namespace {

arch::Cube cube_at(const arch::Config& config, arch::Size size, std::uint64_t slot) {
    return arch::packed_cube(config, arch::Precision::int8, size, {arch::Ram::dram, slot << 26});
}

void divide_banks(const arch::Config& config, arch::Convolution& conv) {
    conv.weights.bytes =
        static_cast<std::uint32_t>(arch::stored_weight_bytes(config, arch::weight_layout(config, conv)));
    conv.buffer.entries_per_slice = arch::entries_per_slice(config, conv);
    conv.buffer.release_slices = conv.input.size.height;
    conv.buffer.data_banks = arch::data_banks_needed(config, conv);
    conv.buffer.weight_banks = config.cbuf_banks - conv.buffer.data_banks;
}

}  // namespace

arch::Job sdp(const arch::Config& config, arch::Size size) {
    arch::Job job{.pipeline = arch::Pipeline::sdp};
    job.sdp.input = cube_at(config, size, 0);
    job.sdp.output = cube_at(config, size, 1);
    return job;
}

arch::Job conv(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t kernels) {
    arch::Job job = sdp(config, {input.width, input.height, kernels});
    job.pipeline = arch::Pipeline::conv_sdp;
    job.conv.input = cube_at(config, input, 0);
    job.conv.line_packed = job.conv.surface_packed = true;
    job.conv.weights = {
        .at = {arch::Ram::dram, 2 << 26}, .kernel = {kernel, kernel, input.channels}, .kernels = kernels};
    job.conv.padding = {kernel / 2, kernel / 2, kernel / 2, kernel / 2};
    job.conv.output = job.sdp.input.size;
    divide_banks(config, job.conv);
    return job;
}

arch::Job image_conv(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t kernels) {
    arch::Job job = conv(config, {input.width, input.height, 4}, kernel, kernels);
    job.conv.from_image = true;
    job.conv.input.line_stride = arch::align_up(input.width * 4, arch::image_alignment);
    divide_banks(config, job.conv);
    return job;
}

arch::Job pool(const arch::Config& config, arch::Size input, std::uint32_t kernel, std::uint32_t stride,
               std::uint32_t padding) {
    const auto pooled = [&](std::uint32_t size) { return (size + 2 * padding - kernel) / stride + 1; };
    arch::Job job{.pipeline = arch::Pipeline::pdp};
    job.pdp.input = cube_at(config, input, 0);
    job.pdp.output = cube_at(config, {pooled(input.width), pooled(input.height), input.channels}, 1);
    job.pdp.kernel = {kernel, kernel};
    job.pdp.stride = {stride, stride};
    job.pdp.padding = {padding, padding, padding, padding};
    return job;
}

arch::Job cdp(const arch::Config& config, arch::Size size) {
    arch::Job job{.pipeline = arch::Pipeline::cdp};
    job.cdp.input = cube_at(config, size, 0);
    job.cdp.output = cube_at(config, size, 1);
    return job;
}

void add_operand(const arch::Config& config, arch::Job& job, arch::SdpStage arch::Sdp::*stage, bool per_element,
                 std::uint32_t bytes) {
    const arch::Cube cube = cube_at(config, job.sdp.input.size, 3);
    arch::SdpStage& adder = job.sdp.*stage;
    adder.enabled = adder.alu.enabled = adder.alu.from_memory = true;
    adder.stream = {true,
                    arch::OperandUse::alu,
                    bytes,
                    per_element,
                    cube.at,
                    cube.line_stride * bytes,
                    cube.surface_stride * bytes};
}

void fuse_pool(const arch::Config& config, arch::Job& job, std::uint32_t kernel, std::uint32_t stride) {
    job.pipeline = job.has_conv() ? arch::Pipeline::conv_sdp_pdp : arch::Pipeline::sdp_pdp;
    job.pdp = pool(config, job.sdp.output.size, kernel, stride).pdp;
}

arch::Config Generator::config() {
    if (between(0, 1) == 0) return arch::presets[between(0, std::size(arch::presets) - 1)].config;
    while (true) {
        arch::Config config;
        for (const arch::Parameter& parameter : arch::parameters) {
            std::uint32_t& value = config.*parameter.member;
            value = parameter.is_flag() ? between(0, 1) : std::min(parameter.most, parameter.least << between(0, 3));
        }
        if (arch::broken_rule(config) == nullptr) return config;
    }
}

arch::Job Generator::job(const arch::Config& config) {
    while (true) {
        const arch::Job job = attempt(config);
        if (arch::broken_rule(config, job) == nullptr) return job;
    }
}

arch::Job Generator::attempt(const arch::Config& config) {
    const std::uint32_t side = between(0, 3) == 0 ? 3 : 24;
    const arch::Size size{between(1, side), between(1, side), between(1, 96)};
    const std::uint32_t kind = between(0, 7);
    const std::uint32_t kernel = between(1, 5);
    const std::uint32_t stride = between(1, 3);
    if (kind == 0) return pool(config, size, kernel, stride, between(0, 2));
    if (kind == 1) return cdp(config, size);

    const std::uint32_t kernels = between(1, 96);
    arch::Job job = kind == 2   ? sdp(config, size)
                    : kind == 3 ? image_conv(config, size, kernel | 1, kernels)
                                : conv(config, size, kernel > 2 ? 3 : 1, kernels);
    if (job.has_conv() && between(0, 2) == 0) job.conv.buffer.weight_banks = arch::least_weight_banks(config, job.conv);
    if (job.has_conv() && between(0, 2) == 0)
        job.conv.buffer.data_banks = job.conv.buffer.weight_banks = config.cbuf_banks / 2;
    for (const auto stage : {&arch::Sdp::bs, &arch::Sdp::bn, &arch::Sdp::ew}) {
        const std::uint32_t bytes = between(1, 2);
        if (between(0, 2) == 0) add_operand(config, job, stage, between(0, 1) == 0, bytes);
    }
    if (config.sram_port && between(0, 1) == 0) job.conv.weights.at.ram = job.sdp.output.at.ram = arch::Ram::sram;
    if (between(0, 4) == 0) fuse_pool(config, job, 2, between(1, 2));
    return job;
}

}  // namespace dlavp::timing::jobs
