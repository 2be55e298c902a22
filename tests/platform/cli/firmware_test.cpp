#include "project.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;

/// With the SDK installed in sdk/, and its example copied out.
class SdkProject : public Project {
public:
    SdkProject() {
        expect(
            0,
            "cmake --install \"${0%/bin/*}\" --component sdk --prefix . && mv share/dlavp/sdk . && cp sdk/example/* .");
    }

    /// Builds the example with a statement put in before it waits for the interrupt.
    void build(const std::string& early = "") const {
        std::string source = text("sdk/example/one_layer.c");
        write("one_layer.c", source.insert(source.find("dlavp_wait_for("), early + "\n    "));
        expect(0, "sdk/dlavp-cc -Wall -Wextra -Werror one_layer.c -o one_layer.elf");
    }
};

TEST_CASE("a driver in C that uses only the installed SDK passes expect and regress", "[slow]") {
    const SdkProject project;
    project.build();
    for (const std::string config : {"nv_small", "nv_full"}) {
        const Json result = project.json(
            "dlavp run one_layer.yaml --out out --set memory.fill=random --set platform.nvdla.config=" + config);
        CHECK(project.text("out/console.txt") == "0 outputs are wrong\n");
        CHECK(result["layers"][0]["engine"] == "pdp");
    }
    project.expect(0, "dlavp regress one_layer.yaml --baseline base.json --update");
    project.expect(0, "dlavp regress one_layer.yaml --baseline base.json");
}

TEST_CASE("a driver that touches a buffer too early is caught", "[slow]") {
    const SdkProject project;
    project.build("fill_input(atom);");
    CHECK_THAT(project.expect(3, "dlavp run one_layer.yaml"), Contains("race") && Contains("input"));
    project.build("if (count_wrong_outputs(atom) == 0) return 0;");
    CHECK_THAT(project.expect(3, "dlavp run one_layer.yaml"), Contains("race") && Contains("output"));
}

TEST_CASE("a user's firmware runs a loadable through the SDK's runtime", "[slow]") {
    const SdkProject project;
    project.write("app.c", R"(
        #include "dlavp/firmware/runtime/runtime.h"
        DLAVP_LOADED uint8_t file[65536], input[2048], output[16];
        int main(void) {
            struct dlavp_network* network = dlavp_load(file, sizeof file);
            memcpy((void*)dlavp_input(network, 0).address, input, dlavp_input(network, 0).bytes);
            dlavp_run(network);
            memcpy(output, (void*)dlavp_output(network, 0).address, sizeof output);
            return 0;
        })");
    const std::string folder = testing::reference_data("loadables/compiled/softmax-nv_small");
    project.write("app.yaml",
                  fmt::format("platform: {{host: {{firmware: app.elf}}}}\nmemory:\n  fill: random\n"
                              "  load: [{{file: '{0}/net.nvdla', at: file}}, {{file: '{0}/input.bin', at: input}}]\n"
                              "  dump: [{{file: got.bin, at: output}}]\n",
                              folder));
    project.expect(0, "sdk/dlavp-cc app.c -o app.elf && dlavp run app.yaml --out out");
    CHECK(read_file(project.path("out/got.bin")) == read_file(folder + "/expected.bin"));
}

std::string learn_digits(const std::string& scenario, const std::string& more) {
    return fmt::format(
        "dlavp run '{0}' --set 'workload.calibration={1}/train-images-idx3-ubyte.gz' "
        "--set 'workload.calibration_labels={1}/train-labels-idx1-ubyte.gz' "
        "--set 'workload.inputs={1}/t10k-images-idx3-ubyte.gz' --set 'workload.labels={1}/t10k-labels-idx1-ubyte.gz' "
        "{2}",
        testing::source_path("scenarios/" + scenario), testing::reference_data("datasets/mnist"), more);
}

TEST_CASE("the growing network learns digits by all four rules", "[slow]") {
    const Project project;
    const Json result = project.json(learn_digits("lifelong.yaml", "--out out"));
    CHECK(result["accuracy"]["top1"] >= 0.85);
    CHECK(result["learning"]["generalised"] > 0);
    CHECK(result["learning"]["forgotten"] > 0);
    CHECK(result["warnings"].empty());
    CHECK_THAT(project.text("out/report.html"), Contains("Bottlenecks as the network grows"));
}

TEST_CASE("the growing network is the same on the host and on any configuration", "[slow]") {
    const Project project;
    const std::string few = "--set workload.calibration_limit=80 --set workload.epochs=1 --set workload.limit=20";
    const Json host = project.json(learn_digits("lifelong-host.yaml", few));
    CHECK(host["cycles"]["accelerator"] == 0);
    for (const std::string config : {"nv_small", "nv_large", "nv_full"}) {
        const Json result =
            project.json(learn_digits("lifelong.yaml", fmt::format("{} --set platform.nvdla.config={}", few, config)));
        CHECK(result["hashes"]["outputs"] == host["hashes"]["outputs"]);
    }
    CHECK_THAT(project.expect(2, learn_digits("lifelong.yaml", "--set mode=timing")), Contains("depends on values"));
}

}  // namespace
}  // namespace dlavp::platform
