#include "project.h"

// No command deletes or replaces a file that it did not write.
namespace dlavp::platform {
namespace {

const std::string list_out = "find out -type f -exec cksum {} + | sort";

TEST_CASE_METHOD(Project, "a user's file with the name of a run's stays, and nothing is touched", "[slow]") {
    const std::string name = GENERATE("report.html", "result.json", "trace.json", "graph.dot", "output_0.npy");
    write("out/" + name, "mine");
    const std::string before = expect(0, list_out);
    CHECK_THAT(expect(2, "dlavp run full.yaml --out out --set workload.model=mistyped.onnx"),
               Catch::Contains("mistyped.onnx"));
    CHECK_THAT(expect(2, "dlavp run full.yaml --out out"), Catch::Contains(name) && Catch::Contains("--out"));
    CHECK(expect(0, list_out) == before);
}

TEST_CASE_METHOD(Project, "a run removes its own earlier files, and neither inputs nor edited files", "[slow]") {
    expect(0, "dlavp run full.yaml --out out && cp pictures.npy out/output_1.npy && echo mine >out/console.txt");
    expect(0, "dlavp run full.yaml --out out --set workload.inputs=out/output_1.npy");
    expect(0, "dlavp run timing.yaml --out out && cmp pictures.npy out/output_1.npy");
    CHECK(!has("out/output_0.npy"));
    CHECK(text("out/console.txt") == "mine\n");

    expect(0, "cp -r out copy && dlavp run timing.yaml --out copy && echo note >>copy/report.html");
    CHECK_THAT(expect(2, "dlavp run timing.yaml --out copy"), Catch::Contains("report.html"));
}

TEST_CASE_METHOD(Project, "an earlier output that is now the input is not replaced", "[slow]") {
    write("twice.yaml", "workload:\n  kernel: |\n    size i = 16\n    y[i] = x[i] + x[i]\n");
    expect(0, "dlavp run twice.yaml --out out && cp out/output_0.npy kept.npy");
    CHECK_THAT(expect(2, "dlavp run twice.yaml --out out --set workload.inputs=out/output_0.npy"),
               Catch::Contains("it is an input"));
    expect(0, "dlavp run twice.yaml --out out --set mode=timing --set workload.labels=out/output_0.npy");
    expect(0, "cmp kept.npy out/output_0.npy");
}

TEST_CASE_METHOD(Project, "in a folder without a list, files are known by their content", "[slow]") {
    expect(0, "dlavp run full.yaml --out out && dlavp run full.yaml --out out && rm out/.dlavp-run && touch out/*");
    expect(0, "cp -p pictures.npy out/output_1.npy && touch out/result.json && dlavp run timing.yaml --out out");
    CHECK(!has("out/output_0.npy"));
    CHECK(has("out/output_1.npy"));
    for (const char* command : {"sweep timing.yaml --set 'sweep.platform.dram.latency=[9]'", "explain timing.yaml"}) {
        expect(0, fmt::format("dlavp {0} --out other && rm other/.dlavp-* && dlavp {0} --out other", command));
    }
}

TEST_CASE_METHOD(Project, "the other commands keep a user's files too", "[slow]") {
    for (const char* name : {"results.csv", "explain.json", "trace/trace.cfg", "notes.md", "points/a"})
        write(std::string("out/") + name, "mine");
    const std::string before = expect(0, list_out);
    for (const char* command :
         {"sweep timing.yaml --set 'sweep.platform.dram.latency=[9]' --out out", "explain timing.yaml --out out",
          "run timing.yaml --set cosimulation.export=all --out out",
          "regress timing.yaml --baseline gone.json --markdown out/notes.md",
          "regress timing.yaml --baseline new.json --update --junit timing.yaml",
          "compile full.yaml -o pictures.npy"}) {
        expect(2, std::string("dlavp ") + command);
    }
    CHECK(expect(0, list_out) == before);
}

}  // namespace
}  // namespace dlavp::platform
