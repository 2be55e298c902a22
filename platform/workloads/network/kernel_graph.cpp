#include "dlavp/platform/workloads/network/kernel_graph.h"

#include <algorithm>

#include "dlavp/compiler/frontend/kernel/kernel.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// YAML has changed the space in the kernel's text, so its other characters are counted off in the file.
Place place_in_kernel(const Setting& kernel, std::size_t offset) {
    Place place = kernel.value.place;
    if (!place.source) return place;
    const std::vector<std::string> lines = split(place.source->text, '\n');
    const std::string& text = kernel.value.text;
    const auto next_wanted = [&](std::size_t from) { return text.find_first_not_of(" \t\r\n", from); };
    std::size_t wanted = next_wanted(0);
    Place at = place;
    if (at.line < lines.size() && lines[at.line].find_first_of("|>", at.column) == at.column) at.column = SIZE_MAX;
    for (; at.line < lines.size(); ++at.line, at.column = 0) {
        for (; at.column < lines[at.line].size() && wanted < text.size(); ++at.column) {
            if (lines[at.line][at.column] != text[wanted]) continue;
            if (wanted >= offset) return at;
            place = at;
            wanted = next_wanted(wanted + 1);
        }
    }
    return place;
}

Tensor whole_array(const std::string& path) {
    const ArrayFile file(path);
    Tensor tensor{file.header().shape, {}};
    for (std::size_t index = 0; index < file.count(); ++index) {
        const std::vector<float> row = file.sample(index).values;
        tensor.values.insert(tensor.values.end(), row.begin(), row.end());
    }
    return tensor;
}

}  // namespace

compiler::Graph kernel_graph(const Scenario& scenario, const WorkloadSpec& spec) {
    namespace kernel = compiler::kernel;
    try {
        const kernel::Kernel parsed = kernel::parse(spec.kernel->text());
        std::vector<std::string> names(parsed.constants.size());
        std::ranges::transform(parsed.constants, names.begin(), &kernel::Name::text);
        std::map<std::string, Tensor> values;
        for (const auto& [name, path] : spec.constants) {
            if (std::ranges::find(names, name) == names.end()) {
                scenario.refuse(spec.key + ".constants." + name, fmt::format("the kernel has no constant '{}'", name),
                                fmt::format("add 'constant {}' to it", name));
            }
            values[name] = whole_array(path);
        }
        return kernel::to_graph(parsed, values);
    } catch (const kernel::Mistake& mistake) {
        place_in_kernel(*spec.kernel, mistake.at).refuse(mistake.what(), mistake.advice);
    }
}

std::vector<Samples> random_samples(const compiler::Graph& graph, const std::string& purpose, std::size_t count) {
    std::vector<Samples> data;
    for (const compiler::Port& input : graph.inputs) {
        const Shape shape = graph.values[input.value].shape;
        data.emplace_back(shape, count, [shape, seed = purpose + " " + input.name](std::size_t index) {
            return compiler::kernel::random_tensor(shape, seed + " " + std::to_string(index));
        });
    }
    return data;
}

}  // namespace dlavp::platform
