#pragma once

#include "dlavp/firmware/runtime/link.h"
#include "dlavp/firmware/runtime/network.h"

namespace dlavp::runtime {

/// Its calls may come from the interrupt handler, and may submit further inferences.
class Client {
public:
    virtual void finished(Network& /*network*/) {}
    /// The time given to dlavp_set_alarm has come. It must set another.
    virtual void alarm() {}

protected:
    ~Client() = default;
};

/// Runs inferences on the cores and the host. It sleeps with interrupts masked and looks at them when it wakes, which
/// spares saving registers. Only during a host operator are they taken, so that the cores never wait for one.
class Scheduler {
public:
    /// Takes over the cores and the interrupts. There can be only one scheduler.
    void start(Client& client);
    /// Networks that share a core must share all their cores, and then take turns.
    void add(Network& network);
    /// Starts an inference of an idle network.
    void submit(Network& network);
    /// Works until no inference is under way, or else sleeps until an alarm has been answered.
    void run();

    /// Does all that needs no waiting, apart from host steps.
    void poll();

private:
    void answer_devices();
    void answer_link();
    void take_cores(Network& network);
    void open_stage(Network& network);
    void finish_work(Network& network, uint32_t count);
    void release_cores(Network& network);
    void finish(Network& network);
    void run_host_steps(Network& network);
    void copy_and_wait(LinkQueue& queue, const loadable::View& view, const Network& network);

    Client* client_ = nullptr;
    uint32_t lines_ = 0;         ///< These lines of the interrupt controller are in use.
    uint32_t programmable_ = 0;  ///< A core's bit is set if it may have a register group to fill.
    uint32_t under_way_ = 0;
    Network* networks_ = nullptr;
    Network* for_host_ = nullptr;
    Network* owners_[DLAVP_MAX_CORES] = {};
    LinkQueue uploads_{true};
    LinkQueue downloads_{false};
    driver::Core cores_[DLAVP_MAX_CORES] = {};
};

}  // namespace dlavp::runtime
