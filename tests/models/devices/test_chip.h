#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <catch2/catch.hpp>

#include "dlavp/firmware/abi/memory_map.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/devices/device.h"
#include "dlavp/support/error.h"

namespace dlavp::testing {

/// A chip with a host at 500 MHz, which notes what its device asks of it.
struct TestChip : devices::Chip, bus::RunControl, devices::ControlListener {
    std::uint64_t integer(const std::string&, std::uint64_t fallback, std::uint64_t, std::uint64_t) override {
        return fallback;
    }
    std::string text(const std::string&, const std::string& fallback) override { return fallback; }
    bus::Clock clock() const override { return {}; }
    bus::Clock host_clock() const override { return {2 * bus::nanosecond}; }
    const devices::InterruptLines& interrupt_lines() const override { return lines; }
    bus::RunControl& host() override { return *this; }
    ControlListener& listener() override { return *this; }
    void print(char letter) override { log += letter; }
    void fault(const std::string& why) override { throw SimulationFault(why); }

    void exit(std::uint32_t status) override { log += fmt::format("exit {}; ", status); }
    void note_progress() override {}
    void set_in_operator(bool inside) override { log += fmt::format("operator {}; ", inside); }
    std::string read_string(std::uint64_t address) override { return fmt::format("text {}", address); }
    void region_started(const std::string& name) override { log += fmt::format("{} at {}; ", name, bus::now()); }
    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override { return service + arguments[3]; }

    devices::InterruptLines lines{"line", DLAVP_INTERRUPT_LINES};
    std::string log{};
};

/// Reaches a target through its socket, from within `run`.
struct Driver : sc_core::sc_module {
    Driver(const sc_core::sc_module_name& name, bus::TargetSocket& target) : sc_module(name) { socket.bind(target); }

    /// `change` may alter the payload before it is sent, with `delay`.
    tlm::tlm_response_status send(tlm::tlm_command command, std::uint64_t address,
                                  const std::function<void(bus::Payload&)>& change = {}) {
        bus::Payload payload;
        bus::prepare(payload, command, address, &word, sizeof word);
        if (change) change(payload);
        socket->b_transport(payload, delay);
        return payload.get_response_status();
    }
    std::optional<std::uint32_t> read(std::uint64_t address) {
        return send(tlm::TLM_READ_COMMAND, address) == tlm::TLM_OK_RESPONSE ? std::optional(word) : std::nullopt;
    }
    bool write(std::uint64_t address, std::uint32_t value) {
        word = value;
        return send(tlm::TLM_WRITE_COMMAND, address) == tlm::TLM_OK_RESPONSE;
    }

    static void run(const std::function<void()>& body) {
        bool finished = false;
        bus::spawn_thread([&] {
            body();
            finished = true;
        });
        bus::simulate();
        CHECK(finished);
    }

    tlm_utils::simple_initiator_socket<Driver> socket{"socket"};
    sc_core::sc_time delay{};
    std::uint32_t word = 0;
};

/// One device on a chip of its own.
template <typename Device>
struct DeviceBench {
    TestChip chip{};
    Device device{"device", chip};
    Driver driver{"driver", device.registers};
};

}  // namespace dlavp::testing
