#include "project.h"

namespace dlavp::platform {
namespace {

/// A program that owes nothing to the SDK. It adds up `input`, and returns the first byte of that.
void add_application(const Project& project) {
    project.write("app.c", R"(
        #include "firmware/abi/memory_map.h"
        #define CONTROL(name, value) (*(volatile unsigned*)(DLAVP_CONTROL_BASE + DLAVP_CONTROL_##name) = (unsigned)(value))
        volatile unsigned char input[8] = {0, 1};
        volatile unsigned sum = 1;
        int main(void) {
            CONTROL(INFERENCE_START, 0);
            for (int i = 0; i < 8; ++i) {
                CONTROL(REGION_START, "adding");
                sum += input[i];
                CONTROL(REGION_END, "adding");
            }
            CONTROL(INFERENCE_END, 0);
            *(volatile char*)DLAVP_CONSOLE_BASE = '!';
            if (input[0] == 'x') __builtin_trap();
            CONTROL(EXIT, input[0]);
            for (;;) {}
        })");
    project.write("in.bin", std::string("\0\2\3\4", 4));
    project.write("app.yaml",
                  "platform: {host: {firmware: app.elf}}\nmemory:\n  load: [{file: in.bin, at: input}]\n"
                  "  dump: [{file: sum.bin, at: sum}, {file: far.bin, at: 0xf0000000, size: 8}]\n"
                  "expect: {regions.adding.count: {equals: 8}}\n");
    project.expect(
        0,
        "riscv64-unknown-elf-gcc -O1 -march=rv32imc -mabi=ilp32 -nostdlib -Wl,-emain,-Ttext=0x80000000,--no-relax "
        "-I '" +
            testing::source_path("") + "' app.c -o app.elf");
}

TEST_CASE("a user's firmware runs between its loads and dumps") {
    const Project project;
    add_application(project);
    const Json result = project.json("dlavp run app.yaml --out out");
    CHECK(project.text("out/console.txt") == "!");
    CHECK(read_file(project.path("out/sum.bin")) == Bytes{10, 0, 0, 0});
    CHECK(read_file(project.path("out/far.bin")) == Bytes(8));
    CHECK(result["regions"]["adding"]["cycles"] < result["cycles"]["total"]);
    CHECK(result["profile"][0]["function"] == "main");

    project.expect(0, "dlavp run app.yaml --out out --set memory.fill=random");
    CHECK(read_file(project.path("out/sum.bin")) == Bytes{10, 0, 0, 0});
    CHECK(read_file(project.path("out/far.bin")) != Bytes(8));

    project.write("in.bin", "\7");
    CHECK_THAT(project.expect(1, "dlavp run app.yaml"), Catch::Contains("firmware.status is 7, but should be 0"));
    project.write("in.bin", "x");
    CHECK_THAT(project.expect(3, "dlavp run app.yaml --out failed"), Catch::Contains("(main+0x"));
    CHECK(project.text("failed/console.txt") == "!");
}

TEST_CASE("mistakes around a user's firmware are refused") {
    const Project project;
    add_application(project);
    for (const auto& [setting, message] :
         std::vector<std::pair<std::string, std::string>>{{"memory.load.0.at=inptu", "did you mean 'input'"},
                                                          {"memory.load.0.at=input+6", "room for 2 bytes, not 4"},
                                                          {"memory.load.0.at=0x1000", "are not in memory"},
                                                          {"memory.dump.0.at=0x80000000", "give 'size'"},
                                                          {"memory.dump.0.file=../sum.bin", "plain file name"},
                                                          {"platform.host.firmware=in.bin", "not an ELF file"},
                                                          {"workload.model=net.onnx", "in place of a workload"}}) {
        CHECK_THAT(project.expect(2, "dlavp run app.yaml --set " + setting), Catch::Contains(message));
    }
}

}  // namespace
}  // namespace dlavp::platform
