#include "dlavp/tests/firmware/examples/programs.h"

#include <algorithm>

#include "dlavp/firmware/loadable/host/write.h"

namespace dlavp::testing {
namespace {

using loadable::Program;
using Use = loadable::Region::Use;

arch::Location region_start(std::uint64_t region) { return {arch::Ram::dram, region << 32}; }

loadable::View example_view(std::uint64_t region) {
    return loadable::feature_view(arch::nv_small, arch::Precision::int8, example_cube(region));
}

loadable::Task task_of(loadable::HardwareLayer layer, std::uint32_t core = 0) { return {core, {std::move(layer)}}; }

}  // namespace

arch::Cube example_cube(std::uint64_t region) {
    return arch::packed_cube(arch::nv_small, arch::Precision::int8, example_size, region_start(region));
}

loadable::HardwareLayer adding_layer(const arch::Cube& from, const arch::Cube& to, std::int32_t addend) {
    loadable::HardwareLayer layer{"add " + std::to_string(addend), {"node"}};
    layer.job.pipeline = arch::Pipeline::sdp;
    arch::Sdp& sdp = layer.job.sdp;
    sdp.input = from;
    sdp.output = to;
    sdp.bs.enabled = true;
    sdp.bs.alu = {.enabled = true, .value = addend};
    return layer;
}

Program empty_program() {
    Program program;
    for (const Use use : {Use::input, Use::output, Use::scratch, Use::scratch}) {
        program.regions.push_back({use, region_start(program.regions.size()), example_cube(0).batch_stride});
    }
    const Shape shape{1, example_size.channels, example_size.height, example_size.width};
    program.inputs = {{"x", shape, {example_view(0)}}};
    program.outputs = {{"y", shape, {example_view(1)}}};
    program.offload = loadable::Offload{3, 2, 1};
    return program;
}

Program counting_program(std::uint32_t layers) {
    Program program = empty_program();
    loadable::Task task;
    for (std::uint32_t i = 0; i < layers; ++i) {
        const std::uint64_t to = i + 1 == layers ? 1 : 2 + i % 2;
        loadable::HardwareLayer layer = adding_layer(example_cube(i == 0 ? 0 : 3 - i % 2), example_cube(to), 1);
        if (i > 0) layer.after = {i - 1};
        layer.result = {"sum", program.inputs[0].shape, {example_view(to)}};
        task.layers.push_back(std::move(layer));
    }
    program.stages = {{task}};
    return program;
}

Program negating_program() {
    using Kind = loadable::StepKind;
    Program program = empty_program();
    const auto count = static_cast<std::int32_t>(element_count(program.inputs[0].shape));
    program.regions.push_back({Use::scratch, region_start(4), 2 * sizeof(float) * count});
    const loadable::FloatTensor before{region_start(4), {1, {count}}};
    const loadable::FloatTensor after{region_start(4) + sizeof(float) * count, before.shape};

    loadable::Task host;
    host.steps.push_back({.name = "unpack", .kind = Kind::unpack, .output = before, .view = example_view(2)});
    host.steps.push_back({"negate", {"Neg"}, Kind::call, operators::Opcode::neg, {}, {before}, after});
    host.steps.push_back({.name = "pack", .kind = Kind::pack, .inputs = {after}, .view = example_view(3)});
    program.stages = {{task_of(adding_layer(example_cube(0), example_cube(2), 1))},
                      {host},
                      {task_of(adding_layer(example_cube(3), example_cube(1), 3))}};
    return program;
}

Program split_program() {
    const auto half = [](std::uint64_t region, std::uint32_t which) {
        arch::Cube cube = example_cube(region);
        cube.size.channels /= 2;
        cube.at = cube.at + which * cube.surface_stride;
        return cube;
    };
    Program program = empty_program();
    program.cores = 2;
    program.stages.resize(2);
    for (std::uint32_t core = 0; core < 2; ++core) {
        program.stages[0].push_back(task_of(adding_layer(half(0, core), half(2, core), 1), core));
        program.stages[1].push_back(task_of(adding_layer(half(2, 1 - core), half(1, 1 - core), 2), core));
    }
    return program;
}

loadable::Loadable written(const Program& program) {
    return loadable::read(loadable::write(program), "net.nvdla", program.config);
}

Program with_content(const loadable::Loadable& loadable) {
    Program program = loadable.program;
    for (const loadable::Fill& fill : loadable.fills) {
        Bytes& content = program.regions[fill.region].content;
        content.resize(std::max<std::size_t>(content.size(), fill.offset + fill.bytes));
        std::copy_n(loadable.bytes.begin() + fill.file_offset, fill.bytes, content.begin() + fill.offset);
    }
    return program;
}

}  // namespace dlavp::testing
