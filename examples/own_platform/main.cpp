// A platform of your own: one NVDLA core, a memory that offers nothing but blocking transport, and a driver that pools
// a picture.

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <vector>

#include "dlavp/models/nvdla/arch/registers.h"
#include "dlavp/models/nvdla/core/core.h"

namespace {

namespace arch = dlavp::arch;

constexpr arch::Config config = arch::nv_small;
constexpr unsigned side = 16;
constexpr unsigned channels = config.memory_atom;
constexpr unsigned line = side * channels;
constexpr unsigned input = 0x1000;
constexpr unsigned output = 0x2000;

struct Memory : sc_core::sc_module {
    tlm_utils::simple_target_socket<Memory> socket{"socket"};
    std::vector<std::int8_t> bytes = std::vector<std::int8_t>(0x4000);

    explicit Memory(const sc_core::sc_module_name& name) : sc_module(name) {
        socket.register_b_transport(this, &Memory::b_transport);
    }

    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
        const unsigned length = payload.get_data_length();
        if (payload.get_address() >= bytes.size() || length > bytes.size() - payload.get_address()) {
            return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        }
        if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &bytes[payload.get_address()], length);
        if (payload.is_write()) std::memcpy(&bytes[payload.get_address()], payload.get_data_ptr(), length);
        delay += sc_core::sc_time(20, sc_core::SC_NS);
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

struct Driver : sc_core::sc_module {
    tlm_utils::simple_initiator_socket<Driver> socket{"socket"};
    sc_core::sc_in<bool> interrupt{"interrupt"};
    bool done = false;

    explicit Driver(const sc_core::sc_module_name& name) : sc_module(name) {
        sc_core::sc_spawn([this] { pool(); });
    }

    void write(std::initializer_list<arch::RegisterValue> values) {
        for (arch::RegisterValue value : values) {
            tlm::tlm_generic_payload payload;
            dlavp::bus::prepare(payload, tlm::TLM_WRITE_COMMAND, register_address(config, value.reg), &value.bits, 4);
            sc_core::sc_time delay;
            socket->b_transport(payload, delay);
            wait(delay);
        }
    }

    void pool() {
        namespace rdma = arch::reg::pdp_rdma;
        namespace pdp = arch::reg::pdp;
        constexpr unsigned from_memory = 1;
        constexpr unsigned maximum = 1;
        write({rdma::CUBE_IN_WIDTH(side), rdma::CUBE_IN_HEIGHT(side), rdma::CUBE_IN_CHANNEL(channels),
               rdma::FLYING_MODE(from_memory), rdma::SRC_RAM_TYPE(arch::Ram::dram), rdma::SRC_BASE_ADDR_LOW(input),
               rdma::SRC_LINE_STRIDE(line), rdma::SRC_SURFACE_STRIDE(line * side),
               rdma::KERNEL_WIDTH(2) | rdma::KERNEL_STRIDE_WIDTH(2)});
        write(
            {pdp::CUBE_IN_WIDTH(side), pdp::CUBE_IN_HEIGHT(side), pdp::CUBE_IN_CHANNEL(channels),
             pdp::CUBE_OUT_WIDTH(side / 2), pdp::CUBE_OUT_HEIGHT(side / 2), pdp::CUBE_OUT_CHANNEL(channels),
             pdp::POOLING_METHOD(maximum) | pdp::FLYING_MODE(from_memory),
             pdp::KERNEL_WIDTH(2) | pdp::KERNEL_HEIGHT(2) | pdp::KERNEL_STRIDE_WIDTH(2) | pdp::KERNEL_STRIDE_HEIGHT(2),
             pdp::DST_RAM_TYPE(arch::Ram::dram), pdp::DST_BASE_ADDR_LOW(output), pdp::DST_LINE_STRIDE(line / 2),
             pdp::DST_SURFACE_STRIDE(line * side / 4)});
        write({pdp::OP_EN(1), rdma::OP_EN(1)});
        wait(interrupt.posedge_event());
        done = true;
    }
};

unsigned count_wrong(const std::vector<std::int8_t>& bytes) {
    unsigned wrong = 0;
    for (unsigned i = 0; i < line * side / 4; ++i) {
        const unsigned y = i / (line / 2);
        const unsigned x = i % (line / 2) / channels;
        const std::int8_t* corner = &bytes[input + 2 * y * line + 2 * x * channels + i % channels];
        const std::int8_t largest = std::max({corner[0], corner[channels], corner[line], corner[line + channels]});
        wrong += bytes[output + i] == largest ? 0 : 1;
    }
    return wrong;
}

}  // namespace

int sc_main(int /*argc*/, char* /*argv*/[]) {
    dlavp::bus::EventLog events;
    dlavp::bus::HazardTracker hazards;
    dlavp::core::Core nvdla("nvdla", {.config = config}, events, hazards);
    Memory memory("memory");
    Driver driver("driver");
    sc_core::sc_signal<bool> interrupt("interrupt");

    driver.socket.bind(nvdla.registers);
    nvdla.dbb.bind(memory.socket);
    nvdla.interrupt.bind(interrupt);
    driver.interrupt.bind(interrupt);

    for (unsigned i = 0; i < line * side; ++i) memory.bytes[input + i] = static_cast<std::int8_t>(i * i % 251);
    sc_core::sc_start();

    const unsigned wrong = count_wrong(memory.bytes);
    std::cout << "pooled in " << sc_core::sc_time_stamp() << ", with " << wrong << " wrong bytes\n";
    return driver.done && wrong == 0 ? 0 : 1;
}
