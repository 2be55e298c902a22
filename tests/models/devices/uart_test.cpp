#include "dlavp/models/devices/uart.h"

#include "test_chip.h"

namespace dlavp::devices {
namespace {

TEST_CASE_METHOD(testing::DeviceBench<Uart>,
                 "the UART sends, loops back, and interrupts until IIR or the data is read") {
    device.interrupt.bind(chip.lines[0]);
    const auto interrupts = [&] {
        sc_core::wait(1, sc_core::SC_NS);
        return chip.lines[0].read();
    };
    testing::Driver::run([&] {
        driver.write(Uart::lcr, 0x80);
        driver.write(Uart::data, 'x');
        driver.write(Uart::lcr, 3);
        driver.write(Uart::data, 'a');
        CHECK(chip.log == "a");
        CHECK(!interrupts());
        driver.write(Uart::ier, 3);
        CHECK(interrupts());
        CHECK(driver.read(Uart::iir_fcr) == 2);
        CHECK(!interrupts());
        driver.write(Uart::mcr, 0x10);
        driver.write(Uart::data, 'b');
        CHECK(driver.read(Uart::iir_fcr) == 4);
        CHECK(driver.read(Uart::lsr) == 0x61);
        CHECK(driver.read(Uart::data) == 'b');
        CHECK(driver.read(Uart::lsr) == 0x60);
        CHECK(chip.log == "a");
    });
}

}  // namespace
}  // namespace dlavp::devices
