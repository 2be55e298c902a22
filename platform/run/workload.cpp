#include "dlavp/platform/run/workload.h"

#include <algorithm>

#include "dlavp/compiler/frontend/onnx/import.h"
#include "dlavp/platform/data/labels.h"
#include "dlavp/platform/run/kernel_graph.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// Enough for cores and workloads to meet in memory, where no data says how many frames there are.
constexpr std::size_t frames_without_data = 5;

bool is_raw(const std::string& path) {
    return lower_case(path).ends_with(".bin") || lower_case(path).ends_with(".raw");
}

class WorkloadOpener {
public:
    WorkloadOpener(const Scenario& scenario, const WorkloadSpec& spec, FileCache& cache)
        : scenario_(scenario), spec_(spec), cache_(cache), open_{.spec = spec} {}

    OpenWorkload open() {
        if (!spec_.loadable.empty()) open_loadable();
        if (!spec_.model.empty()) open_model();
        if (spec_.kernel) open_kernel();
        fix_declared_shapes();
        open_inputs();
        if (!open_.loadable) open_calibration();
        if (model_) import_graph();
        if (model_ && open_.loadable) check_twins();
        if (spec_.kernel && spec_.inputs.empty() && scenario_.system.mode != Mode::timing) make_up_data();
        open_labels();
        return std::move(open_);
    }

private:
    [[noreturn]] void refuse_key(const char* key, const std::string& message, const std::string& advice) const {
        scenario_.refuse(spec_.key + "." + key, message, advice);
    }

    void open_loadable() {
        open_.loadable = std::make_shared<loadable::Loadable>(
            loadable::read(read_file(spec_.loadable), spec_.loadable, scenario_.system.config));
        for (const loadable::StoredTensor& input : open_.loadable->program.inputs) {
            declared_.push_back({input.name, input.shape});
        }
        if (!spec_.outputs.empty() && spec_.model.empty()) {
            refuse_key("outputs", "a loadable cannot be cut", "give the ONNX model in its place");
        }
    }

    void open_model() {
        auto& model = cache_.models[spec_.model];
        if (!model) model = std::make_shared<compiler::OnnxModel>(spec_.model);
        model_ = model;
        declared_ = model_->inputs();
        open_.hashes["model"] = cache_.digest(spec_.model);
    }

    void open_kernel() {
        if (!spec_.outputs.empty()) refuse_key("outputs", "a kernel cannot be cut", "leave out its later equations");
        if (!spec_.shapes.empty()) refuse_key("shape", "a kernel's sizes fix its shapes", "leave this out");
        open_.graph = std::make_shared<compiler::Graph>(kernel_graph(scenario_, spec_));
        for (const compiler::Port& input : open_.graph->inputs) {
            declared_.push_back({input.name, open_.graph->values[input.value].shape});
        }
        Digest digest;
        digest.add(spec_.kernel->text());
        for (const auto& [name, path] : spec_.constants) digest.add(name + cache_.digest(path));
        open_.hashes["model"] = digest.finish();
    }

    void make_up_data() {
        constexpr std::size_t calibration_samples = 16;
        open_.inputs = random_samples(*open_.graph, "inputs", open_.samples);
        if (open_.calibration.empty())
            open_.calibration = random_samples(*open_.graph, "calibration", calibration_samples);
    }

    /// The entries in the order of the inputs; null where one has none.
    template <typename T>
    std::vector<const T*> in_order(const ByInput<T>& entries, const char* key) const {
        std::vector<std::string> names(declared_.size());
        std::ranges::transform(declared_, names.begin(), &compiler::ModelInput::name);
        std::vector<const T*> ordered(names.size());
        for (const auto& [name, value] : entries) {
            if (names.empty()) refuse_key(key, "the network takes no input", "leave this out");
            if (name.empty() && names.size() > 1) {
                refuse_key(key, fmt::format("the network has {} inputs", names.size()),
                           fmt::format("give a map with the keys {}", join(names, ", ")));
            }
            const auto found = name.empty() ? names.begin() : std::ranges::find(names, name);
            if (found == names.end())
                refuse_key(key, fmt::format("the network has no input '{}'", name), suggest(name, names));
            ordered[found - names.begin()] = &value;
        }
        return ordered;
    }

    void fix_declared_shapes() {
        const std::vector<const Shape*> shapes = in_order(spec_.shapes, "shape");
        for (std::size_t i = 0; i < shapes.size(); ++i) {
            if (shapes[i] == nullptr) continue;
            Shape shape = *shapes[i];
            if (shape.size() + 1 == declared_[i].shape.size()) shape.insert(shape.begin(), 1);
            declared_[i] = {declared_[i].name, shape};
            options_.input_shapes[declared_[i].name] = shape;
        }
    }

    std::vector<std::string> paths_of(const ByInput<std::string>& entries, const char* key) const {
        std::vector<std::string> paths;
        if (entries.empty()) return paths;
        for (const std::string* path : in_order(entries, key)) {
            if (path == nullptr) {
                refuse_key(key, fmt::format("the input '{}' has no data", declared_[paths.size()].name),
                           "add its file");
            }
            paths.push_back(*path);
        }
        return paths;
    }

    /// The first data that is opened fixes the shapes that the model leaves open.
    std::vector<Samples> open_samples(const std::vector<std::string>& paths, const char* key) {
        std::vector<Samples> data;
        Digest digest;
        for (const std::string& path : paths) {
            compiler::ModelInput& input = declared_[data.size()];
            if (!input.has_shape)
                refuse_key(key, fmt::format("the model gives no shape for '{}'", input.name), "set 'shape'");
            const Samples& samples = data.emplace_back(path, spec_.preprocess, input.name, input.shape);
            options_.input_shapes[input.name] = input.shape = samples.shape();
            if (samples.count() != data.front().count()) {
                refuse(path, "it has {} samples, but {} has {}; each input needs as many", samples.count(),
                       paths.front(), data.front().count());
            }
            for (const std::string& file :
                 samples.files(std::string_view(key) == "inputs" ? spec_.limit : std::nullopt)) {
                digest.add(cache_.digest(file));
            }
        }
        if (!paths.empty()) open_.hashes[key] = digest.finish();
        return data;
    }

    void open_inputs() {
        const std::vector<std::string> paths = paths_of(spec_.inputs, "inputs");
        if (std::ranges::any_of(paths, is_raw)) {
            if (!open_.loadable || !std::ranges::all_of(paths, is_raw)) {
                refuse_key("inputs", "raw bytes suit only a loadable, and then all of its inputs", "give an .npy file");
            }
            Digest digest;
            for (const std::string& path : paths) digest.add(open_.raw_inputs.emplace_back(read_file(path)));
            open_.hashes["inputs"] = digest.finish();
        } else if (paths.empty()) {
            const bool stream = spec_.rate > 0 || scenario_.workloads.size() > 1;
            open_.samples = spec_.limit.value_or(stream ? frames_without_data : 1);
        } else {
            open_.inputs = open_samples(paths, "inputs");
            open_.samples = std::min(open_.inputs.front().count(), spec_.limit.value_or(SIZE_MAX));
        }
    }

    void open_calibration() {
        const bool needed = scenario_.system.mode != Mode::timing;
        if (needed || spec_.inputs.empty()) {
            open_.calibration = open_samples(paths_of(spec_.calibration, "calibration"), "calibration");
        }
        if (!needed) open_.calibration.clear();
        if (!needed || !open_.calibration.empty() || open_.inputs.empty()) return;
        open_.calibration = open_.inputs;
        if (scenario_.compile.precision == compiler::CompileOptions::Precision::int8) {
            open_.warnings.push_back(fmt::format(
                "calibrating on the inputs, which flatters the accuracy; set {}.calibration to other data", spec_.key));
        }
    }

    void import_graph() {
        options_.outputs = spec_.outputs;
        std::string key = spec_.model + "\n" + join(spec_.outputs, "\n");
        for (const auto& [name, shape] : options_.input_shapes) key += "\n" + name + "=" + to_string(shape);
        auto& graph = cache_.graphs[key];
        if (!graph) graph = std::make_shared<compiler::Graph>(model_->to_graph(options_));
        open_.graph = graph;
    }

    void check_twins() const {
        const auto alike = [&](const compiler::Port& port, const loadable::StoredTensor& tensor) {
            return element_count(open_.graph->values[port.value].shape) == element_count(tensor.shape);
        };
        const loadable::Program& program = open_.loadable->program;
        if (!std::ranges::equal(open_.graph->inputs, program.inputs, alike) ||
            !std::ranges::equal(open_.graph->outputs, program.outputs, alike)) {
            refuse_key("model", "the model's inputs or outputs are not the loadable's", "give only one of the two");
        }
    }

    void open_labels() {
        if (spec_.labels.empty() || scenario_.system.mode == Mode::timing) return;
        if (open_.inputs.empty()) refuse_key("labels", "labels need arrays or images as inputs", "set 'inputs'");
        open_.labels = read_labels(spec_.labels, open_.inputs.front());
        open_.labels.resize(open_.samples);
        Digest digest;
        for (const std::int64_t label : open_.labels) digest.add(std::to_string(label) + "\n");
        open_.hashes["labels"] = digest.finish();
    }

    const Scenario& scenario_;
    const WorkloadSpec& spec_;
    FileCache& cache_;
    OpenWorkload open_;
    std::shared_ptr<const compiler::OnnxModel> model_;
    std::vector<compiler::ModelInput> declared_;
    compiler::ImportOptions options_;
};

}  // namespace

const std::string& FileCache::digest(const std::string& path) { return digest({path}, ""); }

const std::string& FileCache::digest(const std::vector<std::string>& paths, const std::string& more) {
    const std::string_view in_no_path("\0", 1);
    std::string& known = digests[join(paths, in_no_path).append(in_no_path).append(more)];
    if (!known.empty()) return known;
    Digest digest;
    for (const std::string& path : paths) digest.add_file(path);
    return known = digest.add(more).finish();
}

OpenWorkload open_workload(const Scenario& scenario, const WorkloadSpec& spec, FileCache& cache) {
    return WorkloadOpener(scenario, spec, cache).open();
}

std::vector<Tensor> sample_at(const std::vector<Samples>& data, std::size_t index) {
    std::vector<Tensor> tensors;
    tensors.reserve(data.size());
    for (const Samples& samples : data) tensors.push_back(samples.at(index));
    return tensors;
}

}  // namespace dlavp::platform
