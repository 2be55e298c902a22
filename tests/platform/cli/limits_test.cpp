// Each of the manual's main limits, under a cap on memory and time. ASan cannot run under such a cap, hence [slow].
#include "project.h"

namespace dlavp::platform {
namespace {

const std::string capped = "ulimit -v 600000 -t 10; dlavp ";

std::string repeated(const std::string& text, std::size_t count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

/// A length-delimited field of Protocol Buffers.
std::string proto_field(int number, const std::string& content) {
    std::string bytes(1, static_cast<char>(number << 3 | 2));
    std::size_t length = content.size();
    for (; length >= 128; length >>= 7) bytes += static_cast<char>(length | 128);
    return bytes + static_cast<char>(length) + content;
}

TEST_CASE_METHOD(Project, "past a limit comes a quick refusal that names it", "[slow]") {
    write("large.yaml", "extends: timing.yaml\n" + repeated("# padding\n", 110'000));
    write("deep.yaml", "mode: " + repeated("[", 33) + repeated("]", 33));
    write("deepest.yaml", "mode: " + repeated("[", 500'000));
    std::string aliases = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 30; ++i) aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    write("aliases.yaml", aliases);
    write("texts.yaml", "a: &a " + repeated("x", 500'000) + "\nb: [" + repeated("*a, ", 100'000) + "]");
    for (int i = 0; i <= 17; ++i) write(fmt::format("{}.yaml", i), fmt::format("extends: {}.yaml\n", i + 1));
    const std::string axis = "[" + repeated("1, ", 400) + "]";
    write("grid.yaml",
          fmt::format("extends: timing.yaml\nsweep: {{platform.dram.latency: {0}, platform.sram.latency: {0}}}", axis));
    // A message that is given twice is merged, so this adds nodes to the model's graph.
    const Bytes model = read_file(path("net.onnx"));
    write("nodes.onnx", std::string(model.begin(), model.end()) +
                            proto_field(7, repeated(proto_field(1, proto_field(4, "Relu")), 250'000)));
    write("tensor.yaml", "workload:\n  kernel: |\n    size i = 20000, j = 20000\n    y[i,j] = a[i] * b[j]\n");
    write("wide.pgm", "P5 20000 20000 255 ");

    const std::vector<std::pair<std::string, std::string>> cases{
        {"run large.yaml", "the limit for its kind is 1048576"},
        {"run deep.yaml", "nested more than 32 deep"},
        {"run deepest.yaml", "deepest.yaml:1:"},
        {"run aliases.yaml", "more than 200000 values"},
        {"run texts.yaml", "16.0 MiB of text"},
        {"run 0.yaml", "more than 16 times"},
        {"sweep grid.yaml", "160,000 points, and the limit is 100,000"},
        {"run timing.yaml --set workload.model=nodes.onnx", "limit of 250,000 nodes"},
        {"run tensor.yaml", "limit of"},
        {"run full.yaml --set workload.inputs=wide.pgm", "pixels are more than the limit"},
        {"run timing.yaml --set workload.rate=0.01Hz --set workload.limit=100001", "10,000,000 simulated seconds"},
    };
    for (const auto& [arguments, message] : cases) CHECK_THAT(expect(2, capped + arguments), Catch::Contains(message));
}

TEST_CASE_METHOD(Project, "a small run needs no reserve of addresses", "[slow]") {
    expect(0, "ulimit -v 250000; dlavp run timing.yaml --set platform.dram.size=16MiB --jobs 1");
}

TEST_CASE_METHOD(Project, "runaway firmware is stopped with the function that it was in", "[slow]") {
    write("app.c", R"(
        #include "dlavp/firmware/start/host.h"
        volatile unsigned count;
        int main(void) {
            dlavp_wake_on(DLAVP_TIMER_INTERRUPT);
            for (;; ++count) {
                dlavp_set_alarm(dlavp_time() + 900000000000ULL);
                if (SLEEPS) dlavp_sleep();
            }
        })");
    write("app.yaml", "platform: {host: {firmware: app.elf, instruction_limit: 5000000}, dram: {size: 1 MiB}}");
    const std::string build = "${0%/bin/*}/sdk/dlavp-cc app.c -o app.elf -DSLEEPS=";
    CHECK_THAT(expect(3, build + "0 && " + capped + "run app.yaml"),
               Catch::Contains("+0x") && Catch::Contains("after 5,000,000 instructions"));
    CHECK_THAT(expect(3, build + "1 && " + capped + "run app.yaml"),
               Catch::Contains("(main+0x") && Catch::Contains("10,000,000 simulated seconds"));
}

}  // namespace
}  // namespace dlavp::platform
