// Times the dlavp program as users run it, and prints each figure beside its reference.
#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>

#include "dlavp/models/nvdla/datapath/ceiling.h"
#include "dlavp/platform/data/array_header.h"
#include "dlavp/platform/result/result.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/files.h"
#include "dlavp/support/other_programs.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

namespace fs = std::filesystem;

constexpr const char* onnxruntime_script = R"(
import sys, time, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
feed = {session.get_inputs()[0].name: numpy.ones((1, 3, 224, 224), "float32")}
def once():
    start = time.perf_counter()
    session.run(None, feed)
    return time.perf_counter() - start
print(min(once() for _ in range(8)))
)";

struct Cost {
    double seconds = INFINITY;
    double megabytes = 0;  ///< of the largest process
};

class Bench {
public:
    Bench(std::string program, std::string models) : program_(std::move(program)), models_(std::move(models)) {
        const char* data = std::getenv("DLAVP_REFERENCE_DATA");
        loadables_ = std::string(data != nullptr ? data : "../shared") + "/loadables/compiled/";
        const Shape shape{long_run, 3, 224, 224};
        std::vector<float> values(element_count(shape));
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 4093) / 1023 - 2;
        write_file(pictures_,
                   npy_header(shape) + std::string(reinterpret_cast<char*>(values.data()), 4 * values.size()));
        write_file(scenario_, "workload: {reference: false, calibration_limit: 2}\n");
        fmt::print("ceiling of one thread: {:.1f} G exact int8 multiply-adds a second ({})\n",
                   ceiling_.multiply_adds_per_second / 1e9, ceiling_.instruction_set);
    }

    void network(const std::string& name) const {
        const std::string model = models_ + "/" + name + ".onnx";
        const std::string loadable = "workload.loadable=" + folder_ + "net.nvdla";
        const std::string inputs = "workload.inputs=" + pictures_;
        fmt::print("\n{} on nv_small\n", name);
        for (const char* search : {"off", "default"}) {
            const Cost cost = measure(
                {"compile", model, "--set", fmt::format("compile.search={}", search), "-o", folder_ + "net.nvdla"}, 1);
            fmt::print("  compile, search {}, calibration apart: {:.2f} s, {:.0f} MB\n", search, cost.seconds,
                       cost.megabytes);
        }
        measure({"compile", scenario_, "--set", "workload.model=" + model, "--set", "workload.calibration=" + pictures_,
                 "-o", folder_ + "net.nvdla"},
                1);

        const Cost full = run({loadable, inputs, "workload.limit=1"});
        const double macs = last_result("macs.total");
        fmt::print("  full, one inference, whole process: {:.3f} s, {:.0f} MB\n", full.seconds, full.megabytes);
        run({loadable, "mode=timing"});
        fmt::print("  timing with LPDDR4: {:.0f} M simulated cycles a second\n",
                   last_result("cycles.total") / last_result("wall.simulate_s") / 1e6);

        const Cost few = run({loadable, inputs, "mode=functional", fmt::format("workload.limit={}", short_run)});
        const Cost many = run({loadable, inputs, "mode=functional"});
        const double each = (many.seconds - few.seconds) / (long_run - short_run);
        fmt::print("  functional: {:.1f} ms a sample, {:.0f}% of the ceiling; {}\n", each * 1e3,
                   100 * macs / each / ceiling_.multiply_adds_per_second, onnxruntime_time(model));
        fmt::print("  memory for {} and {} samples: {:.0f} and {:.0f} MB\n", short_run, long_run, few.megabytes,
                   many.megabytes);
        fmt::print("  two jobs: {:.2f} times one\n",
                   many.seconds / run({loadable, inputs, "mode=functional"}, 2).seconds);
    }

    void sweep() const {
        write_file(
            folder_ + "sweep.yaml",
            "mode: timing\ncompile: {search: off}\nworkload: {model: ../resnet18.onnx}\nsweep:\n"
            "  platform.nvdla.atomic_c: [8, 16, 32, 64, 128]\n  platform.nvdla.cbuf_bank_depth: [128, 256, 512, 1024]\n"
            "  platform.dram.latency: [16, 32, 64, 128, 256]\n");
        fs::remove_all(folder_ + "sweep");
        const Cost cost = measure({"sweep", folder_ + "sweep.yaml", "--jobs", "2", "--out", folder_ + "sweep"}, 1);
        fmt::print("\na sweep of resnet18 over 100 points, two jobs: {:.1f} s\n", cost.seconds);
    }

    void against_c_model() const {
        if (!fs::exists(loadables_)) return fmt::print("\nno reference data, so no comparison with NVIDIA's C model\n");
        fmt::print("\nNVIDIA's loadables, whole process; the C model's times were recorded on another machine\n");
        const CsvTable index(loadables_ + "index.csv");
        for (const CsvRow& row : index.rows()) {
            const std::string& name = row.cells.front();
            if (name != "resnet18_image-nv_small" && name != "resnet8-nv_full" && name != "lenet-nv_small") continue;
            const Cost cost = run({"workload.loadable=" + loadables_ + name + "/net.nvdla",
                                   "workload.inputs=" + loadables_ + name + "/input.bin",
                                   "platform.nvdla.config=" + row.cells.at(1)});
            fmt::print("  {}: {:.3f} s, {:.0f} MB, {:.0f} times the C model\n", name, cost.seconds, cost.megabytes,
                       std::stod(index.cell(row, "cmod_cpu_s")) / cost.seconds);
        }
    }

private:
    static constexpr std::int64_t short_run = 4;
    static constexpr std::int64_t long_run = 40;

    /// The best of some runs.
    Cost measure(std::vector<std::string> command, int runs) const {
        command.insert(command.begin(), program_);
        command.emplace_back("--quiet");
        const auto once = [&] {
            const auto start = std::chrono::steady_clock::now();
            if (run_program(command).status != 0) throw std::runtime_error("failed: " + join(command, " "));
            rusage usage{};
            getrusage(RUSAGE_CHILDREN, &usage);
            return to_message(Cost{std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                                   static_cast<double>(usage.ru_maxrss) * 1024 / 1e6});
        };
        Cost best;
        for (int i = 0; i < runs; ++i) {
            const auto cost = from_message<Cost>(run_in_child(once));
            if (cost.seconds < best.seconds) best = cost;
        }
        return best;
    }

    Cost run(const std::vector<std::string>& assignments, int jobs = 1) const {
        std::vector<std::string> command{"run", scenario_, "--out", folder_ + "out", "--jobs", std::to_string(jobs)};
        for (const std::string& assignment : assignments) command.insert(command.end(), {"--set", assignment});
        return measure(command, 2);
    }

    double last_result(const std::string& field) const { return number_at(read_result(folder_ + "out"), field); }

    static std::string onnxruntime_time(const std::string& model) {
        const std::optional<double> seconds =
            parse_number(trim(run_program({"python3", "-c", onnxruntime_script, model}, false).text));
        return seconds ? fmt::format("onnxruntime in float takes {:.1f} ms", *seconds * 1e3)
                       : "python3 has no onnxruntime to compare with";
    }

    std::string program_;
    std::string models_;
    std::string folder_ = models_ + "/bench/";
    std::string pictures_ = folder_ + "pictures.npy";
    std::string scenario_ = folder_ + "bench.yaml";
    std::string loadables_;
    datapath::Ceiling ceiling_ = datapath::measure_ceiling();
};

}  // namespace
}  // namespace dlavp::platform

int main(int count, char** arguments) try {
    if (count != 3) throw std::runtime_error("usage: dlavp_bench PROGRAM MODELS_FOLDER");
    const dlavp::platform::Bench bench(arguments[1], arguments[2]);
    bench.network("resnet18");
    bench.network("resnet50");
    bench.against_c_model();
    bench.sweep();
    return EXIT_SUCCESS;
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return EXIT_FAILURE;
}
