#include <fmt/core.h>

#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler {
namespace {

/// Lists the attributes that differ from their defaults.
class AttributeList {
public:
    template <typename Number>
    void add(const char* name, Number value, Number usual = {}) {
        if (value != usual) parts_.push_back(fmt::format("{}={}", name, value));
    }

    /// Entries at the end that have the default are left out.
    template <typename Number, int size>
    void add_list(const char* name, const Number (&values)[size], Number usual = {}) {
        int count = size;
        while (count > 0 && values[count - 1] == usual) --count;
        std::vector<std::string> texts(count);
        for (int i = 0; i < count; ++i) texts[i] = fmt::format("{}", values[i]);
        if (count > 0) parts_.push_back(fmt::format("{}=[{}]", name, join(texts, ",")));
    }

    std::string text() const { return join(parts_, " "); }

private:
    std::vector<std::string> parts_;
};

std::string describe_value(const Graph& graph, ValueId id) {
    const Value& value = graph.values[id];
    std::string text = fmt::format("%{}: {}", id, dlavp::to_string(value.shape));
    if (value.integral) text += " integral";
    if (!value.quantisation) return text;
    const ModelQuantisation& grid = *value.quantisation;
    if (grid.scales.size() > 1) return text + fmt::format(" int8(axis {})", grid.axis);
    return text + fmt::format(" int8({}, {})", grid.scales[0], grid.zero_points[0]);
}

std::string describe_operand(const Graph& graph, ValueId id) {
    const Value& value = graph.values[id];
    if (!value.constant) return fmt::format("%{}", id);
    if (value.constant->values.size() == 1) return fmt::format("{}", value.constant->values[0]);
    return fmt::format("constant {}", describe_value(graph, id));
}

}  // namespace

std::string to_string(Opcode opcode, const Attributes& attributes) {
    AttributeList list;
    list.add("alpha", attributes.alpha);
    list.add("beta", attributes.beta);
    list.add("gamma", attributes.gamma);
    list.add("axis", attributes.axis);
    list.add("axis_mask", attributes.axes);
    list.add("count", attributes.count);
    list.add_list("shape", attributes.shape.extent);
    list.add_list("permutation", attributes.permutation);
    list.add_list("start", attributes.start);
    list.add_list("step", attributes.step);
    list.add_list("kernel", attributes.window.kernel, 1);
    list.add_list("stride", attributes.window.stride, 1);
    list.add_list("dilation", attributes.window.dilation, 1);
    list.add_list("pad_begin", attributes.window.pad_begin);
    list.add_list("pad_end", attributes.window.pad_end);
    list.add_list("overhang", attributes.window.overhang);
    list.add("groups", attributes.groups, 1);
    list.add("counts_padding", attributes.counts_padding);
    list.add("reverse", attributes.reverse);
    list.add("exclusive", attributes.exclusive);
    list.add("centred", attributes.centred);
    list.add("pad_mode", static_cast<int>(attributes.pad_mode));
    list.add("combination", static_cast<int>(attributes.combination));
    if (opcode == Opcode::resize) {
        const operators::Resampling& resampling = attributes.resampling;
        list.add("interpolation", static_cast<int>(resampling.interpolation));
        list.add("coordinates", static_cast<int>(resampling.coordinates));
        list.add("rounding", static_cast<int>(resampling.rounding));
        list.add_list("scale", resampling.scale, 1.0F);
        list.add("cubic_coefficient", resampling.cubic_coefficient, operators::Resampling{}.cubic_coefficient);
        list.add("excludes_outside", resampling.excludes_outside);
    }
    return list.text();
}

std::string to_string(const Graph& graph) {
    std::string text;
    for (const Port& port : graph.inputs) {
        text += fmt::format("input '{}' {}\n", port.name, describe_value(graph, port.value));
    }
    for (const Node& node : graph.nodes) {
        std::vector<std::string> operands;
        operands.reserve(node.inputs.size());
        for (const ValueId input : node.inputs) operands.push_back(describe_operand(graph, input));
        const std::string attributes = to_string(node.opcode, node.attributes);
        text += fmt::format("{} = {}({}){}{}  # {}\n", describe_value(graph, node.output),
                            operators::name_of(node.opcode), join(operands, ", "), attributes.empty() ? "" : " ",
                            attributes, graph.origins[node.origin].name);
    }
    for (const Port& port : graph.outputs) {
        text += fmt::format("output '{}' {}\n", port.name, describe_operand(graph, port.value));
    }
    return text;
}

}  // namespace dlavp::compiler
