#include <cstddef>
#include <cstdint>

#include "dlavp/compiler/frontend/onnx/import.h"
#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/support/error.h"

namespace dlavp::compiler {
namespace {

bool is_small(const Graph& graph) {
    double work = 0;
    for (const Value& value : graph.values) work += 100.0 * element_count(value.shape);
    for (const Node& node : graph.nodes)
        work += host_instructions(node.opcode, node.attributes, input_shapes(graph, node));
    return work < 1e8;
}

/// Whatever imports must also run.
void run_on_counted_inputs(const Graph& graph) {
    std::vector<Tensor> inputs;
    for (const Port& port : graph.inputs) {
        Tensor& input = inputs.emplace_back();
        for (std::int64_t i = 0; i < element_count(graph.values[port.value].shape); ++i)
            input.values.push_back(i % 7 - 2);
    }
    run_reference(graph, inputs);
}

}  // namespace
}  // namespace dlavp::compiler

/// ONNX's node tests make a good first corpus.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp::compiler;
    Graph graph;
    try {
        graph = OnnxModel({data, size}, "no-such-folder/model.onnx").to_graph();
    } catch (const dlavp::InputError&) {
        return 0;
    }
    if (is_small(graph)) run_on_counted_inputs(graph);
    return 0;
}
