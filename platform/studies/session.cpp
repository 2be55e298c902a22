#include "dlavp/platform/studies/session.h"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <iostream>

#include "dlavp/platform/workloads/network/open.h"
#include "dlavp/platform/workloads/network/runner.h"
#include "dlavp/support/error.h"
#include "dlavp/support/json/json.h"

namespace dlavp::platform {
namespace {

/// This is the program's end of the conversation.
class SessionPipes {
public:
    /// Whatever else prints, such as a user's device, must not get between the answers.
    SessionPipes(const loadable::Program& program, const std::string& model)
        : program_(program), answers_(fdopen(dup(STDOUT_FILENO), "w")) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        send_line(object_of(
            {{"model", model}, {"inputs", shapes_of(program.inputs)}, {"outputs", shapes_of(program.outputs)}}));
    }

    SampleData next_sample() {
        while (waiting_.empty()) {
            std::fflush(answers_);
            try {
                waiting_ = samples_of(receive_arrays());
                send_line(object_of({{"samples", waiting_.size()}}));
            } catch (const InputError& error) {
                send_line(object_of({{"error", error.what()}}));
            }
        }
        SampleData sample = std::move(waiting_.front());
        waiting_.pop_front();
        return sample;
    }

    void send_outputs(const SampleData& outputs) {
        for (const Tensor& tensor : outputs.tensors) {
            if (!tensor.values.empty())
                std::fwrite(tensor.values.data(), sizeof(float), tensor.values.size(), answers_);
        }
    }

private:
    static Json shapes_of(const std::vector<loadable::StoredTensor>& tensors) {
        Json list = Json::array();
        for (const loadable::StoredTensor& tensor : tensors)
            list.push_back(object_of({{"name", tensor.name}, {"shape", tensor.shape}}));
        return list;
    }

    void send_line(const Json& message) { std::fputs((json_line(message) + "\n").c_str(), answers_); }

    /// The firmware is in the middle of its loop when the caller leaves, and there is nothing to put in order.
    static void leave_unless(bool received) {
        if (!received) _exit(0);
    }

    std::vector<DataSource> receive_arrays() const {
        std::string line;
        leave_unless(static_cast<bool>(std::getline(std::cin, line)));
        const Json shapes = parse_json(line);
        std::vector<DataSource> arrays;
        for (const loadable::StoredTensor& input : program_.inputs) {
            Tensor array{shapes.at(arrays.size()).get<Shape>()};
            array.values.resize(element_count(array.shape));
            const std::size_t count = array.values.size();
            leave_unless(count == 0 || std::fread(array.values.data(), sizeof(float), count, stdin) == count);
            arrays.emplace_back(input.name, std::move(array));
        }
        return arrays;
    }

    /// Reads the arrays as a run reads its files, so the same shapes and values are accepted.
    std::deque<SampleData> samples_of(const std::vector<DataSource>& arrays) const {
        std::vector<Samples> inputs;
        for (const DataSource& array : arrays) {
            const loadable::StoredTensor& input = program_.inputs[inputs.size()];
            const std::size_t count = inputs.emplace_back(array, std::nullopt, input.name, input.shape).count();
            if (count == inputs.front().count()) continue;
            refuse(array.name, "it has {} samples, but {} has {}; each input needs as many", count, arrays.front().name,
                   inputs.front().count());
        }
        std::deque<SampleData> samples(inputs.empty() ? 1 : inputs.front().count());
        for (std::size_t i = 0; i < samples.size(); ++i) samples[i].tensors = sample_at(inputs, i);
        return samples;
    }

    const loadable::Program& program_;
    std::FILE* answers_;
    std::deque<SampleData> waiting_;
};

}  // namespace

int serve_session(const std::string& loadable_path, const std::string& scenario_path,
                  const std::vector<std::string>& assignments) {
    const Scenario scenario = read_scenario(load_settings(scenario_path, assignments));
    const loadable::Loadable network = loadable::read(read_file(loadable_path), loadable_path, scenario.soc.config);
    const WorkloadSpec& workload = scenario.workloads.front();
    if (!network.program.calibrated) {
        scenario.refuse(workload.key + ".calibration", "nothing was calibrated, so the values would be wrong",
                        "give some typical inputs as 'calibration'");
    }
    // A link or a spare core would have the firmware ask for a sample before it has answered for the last.
    SocSpec soc = scenario.soc;
    soc.mode = Mode::functional;
    soc.link.reset();
    NetworkJob job{&network, workload.cores, UINT32_MAX};
    job.cores.resize(std::min<std::size_t>(job.cores.size(), network.program.cores));

    // Otherwise each call's arrays go back to the system, and touching new pages costs more than all the rest.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);

    SessionPipes pipes(network.program, workload.model);
    job.inputs = [&](std::uint64_t) { return pipes.next_sample(); };
    job.outputs = [&](std::uint64_t, const SampleData& outputs) { pipes.send_outputs(outputs); };
    simulate(soc, {&job, 1});
    return 0;
}

}  // namespace dlavp::platform
