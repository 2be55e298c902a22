#include "dlavp/platform/inspect/inspect.h"
#include "dlavp/platform/inspect/layer_text.h"
#include "dlavp/support/json/json.h"

namespace dlavp::platform {
namespace {

Json view_json(const loadable::View& view) {
    const loadable::Layout& layout = view.layout;
    return {{"type", type_text(layout.type)},         {"scale", layout.scale},
            {"zero_point", layout.zero_point},        {"memory", loadable::region_of(view.at)},
            {"offset", loadable::offset_of(view.at)}, {"position_stride", layout.position_stride},
            {"line_stride", layout.line_stride},      {"surface_stride", layout.surface_stride}};
}

Json tensors_json(const std::vector<loadable::StoredTensor>& tensors, const std::vector<loadable::Buffer>& buffers) {
    Json list = Json::array();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        Json views = Json::array();
        for (const loadable::View& view : tensors[i].views) views.push_back(view_json(view));
        list.push_back(
            {{"name", tensors[i].name}, {"shape", tensors[i].shape}, {"bytes", buffers[i].bytes}, {"views", views}});
    }
    return list;
}

Json task_json(std::size_t stage, const loadable::Task& task) {
    Json layers = Json::array();
    for (const loadable::HardwareLayer& layer : task.layers) {
        const LayerText text = layer_text(layer.job);
        layers.push_back({{"name", layer.name},
                          {"engines", text.engines},
                          {"after", layer.after},
                          {"input", text.input},
                          {"output", text.output},
                          {"operation", text.operation},
                          {"nodes", layer.nodes}});
    }
    Json steps = Json::array();
    for (const loadable::HostStep& step : task.steps)
        steps.push_back({{"name", step.name}, {"operation", operation_text(step)}, {"nodes", step.nodes}});
    return {{"stage", stage},
            {"core", task.steps.empty() ? Json(task.core) : Json()},
            {"layers", layers},
            {"host_steps", steps}};
}

}  // namespace

std::string loadable_json(const loadable::Loadable& loadable) {
    const loadable::Program& program = loadable.program;
    Json document{{"version", 1},
                  {"compiler", loadable.ours ? "dlavp" : "nvidia"},
                  {"bytes", loadable.bytes.size()},
                  {"config", nullptr},
                  {"cores", program.cores},
                  {"inputs", tensors_json(program.inputs, loadable.input_buffers)},
                  {"outputs", tensors_json(program.outputs, loadable.output_buffers)},
                  {"memory", Json::array()},
                  {"tasks", Json::array()}};
    if (loadable.ours) {
        if (const char* name = arch::preset_name(program.config)) document["config"]["preset"] = name;
        for (const arch::Parameter& p : arch::parameters) document["config"][p.name] = program.config.*p.member;
        document["config"]["full"] = arch::is_full(program.config) ? 1 : 0;
    }
    for (const loadable::Region& region : program.regions) {
        document["memory"].push_back({{"in", region.at.ram == arch::Ram::sram ? "sram" : "dram"},
                                      {"use", use_text(region.use)},
                                      {"bytes", region.size}});
    }
    for (std::size_t stage = 0; stage < program.stages.size(); ++stage) {
        for (const loadable::Task& task : program.stages[stage]) document["tasks"].push_back(task_json(stage, task));
    }
    return json_text(document);
}

}  // namespace dlavp::platform
