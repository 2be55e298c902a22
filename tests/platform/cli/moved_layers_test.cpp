#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/studies/regress/layer_pairs.h"
#include "dlavp/support/text.h"
#include "project.h"

namespace dlavp::platform {
namespace {

/// Each word is a name and a shape, as "a:1".
std::vector<LayerSnapshot> layers_spelt(const std::string& words) {
    std::vector<LayerSnapshot> layers;
    for (const std::string& word : split(words, ' '))
        layers.push_back({.name = split(word, ':').front(), .shape = split(word, ':').back()});
    return layers;
}

std::string pairs_spelt(const std::string& before_words, const std::string& after_words) {
    const std::vector<LayerSnapshot> before = layers_spelt(before_words);
    const std::vector<LayerSnapshot> after = layers_spelt(after_words);
    std::vector<std::string> words;
    for (const LayerPair& pair : pair_layers(before, after))
        words.push_back((pair.before ? pair.before->name : "") + ">" + (pair.after ? pair.after->name : ""));
    return join(words, " ");
}

TEST_CASE("layers are found again by name, shape and position") {
    CHECK(pairs_spelt("a:1 b:1", "b:1 a:1") == "b>b a>a");
    CHECK(pairs_spelt("a:1 b:2 c:1", "x:1 y:2 z:1") == "a>x b>y c>z");
    CHECK(pairs_spelt("n1:1 n2:1 n3:1", "n2:1 n3:1 n4:1") == "n1>n2 n2>n3 n3>n4");
    CHECK(pairs_spelt("n1:1 n2:2", "n1:9 n2:1 n3:2") == ">n1 n1>n2 n2>n3");
    CHECK(pairs_spelt("a:1 b:1 c:1", "a:1 c:1") == "a>a c>c b>");
    CHECK(pairs_spelt("a:1 b:2 c:3", "x:1 y:7 z:3") == "a>x b>y c>z");
    CHECK(pairs_spelt("a:1 b:2 c:3", "a:1 x:7 y:8 c:3") == "a>a >x >y c>c b>");
    // An older baseline has no shapes.
    CHECK(pairs_spelt("a: b: (host):", "x:1 y:2 (host):") == "a>x b>y (host)>(host)");
}

TEST_CASE("a model with new names has no new layers, and the rows add up to the change") {
    const Project project;
    project.expect(0, R"(sed 's/\/Conv/\/Vnoc/g' net.onnx >renamed.onnx; dlavp run timing.yaml -o a
                         dlavp run timing.yaml -o b --set workload.model=renamed.onnx --set platform.dram.latency=99)");
    const Json difference = project.json("dlavp diff a b");
    double change = 0;
    int renamed = 0;
    for (const Json& move : difference["moved_layers"]) {
        change += move["after"].get<double>() - move["before"].get<double>();
        renamed += move.contains("earlier_name");
        CHECK((move["cause"] != "new layer" && move["cause"] != "layer gone"));
    }
    CHECK(renamed >= 3);
    const auto cycles = [&](const char* file) { return number_at(parse_json(project.text(file)), "cycles.total"); };
    CHECK(change == cycles("b/result.json") - cycles("a/result.json"));
    project.expect(2, "dlavp diff a b --html b/result.json");
}

TEST_CASE("the table of moved layers adds up what it leaves out, and shortens long names") {
    const std::string name = "/model/" + std::string(200, 'x') + "/Conv";
    const std::string text =
        moved_layers_table({{name, 0, 700, "work", 700}, {"b", 0, 40, "work", 40}, {"c", 0, 2, "work", 2}}, 1).text();
    CHECK_THAT(text, Catch::Contains("/model/xxxx...xxx") && Catch::Contains("x/Conv ") &&
                         Catch::Contains("(2 more)") && Catch::Contains("+42") && Catch::Contains("+742"));
    std::string accents;
    for (int i = 0; i < 50; ++i) accents += "é";
    CHECK(printable(abridged(accents)) == abridged(accents));
}

}  // namespace
}  // namespace dlavp::platform
