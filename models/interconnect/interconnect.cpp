#include "dlavp/models/interconnect/interconnect.h"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "dlavp/models/bus/calendar.h"
#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/interconnect/arbiter.h"

namespace dlavp::interconnect {
namespace {

/// The beats that fell due while a chunk waited for the arbiter follow each other as fast as the port allows.
bus::Time catch_up_pace(const bus::Chunk& chunk, bus::Time granted) {
    const bus::ChunkShape& shape = chunk.shape;
    if (shape.pace <= shape.beat_time || chunk.beats() == 1) return shape.pace;
    return shape.pace - std::min((granted - chunk.start) / (chunk.beats() - 1), shape.pace - shape.beat_time);
}

}  // namespace

struct Interconnect::Request {
    bus::Payload* payload = nullptr;
    InitiatorPort* initiator = nullptr;
    TargetPort* target = nullptr;
    bus::Chunk chunk{};        ///< This is as its initiator sent it.
    std::uint64_t offset = 0;  ///< This is the address within its target.
    bus::Time time = 0;        ///< It may be sent, was sent or is answered at this time.

    std::size_t direction() const { return chunk.write ? 1 : 0; }
    /// Whether its target has booked its beats, and so takes further requests before it responds.
    bool is_booked() const {
        const auto* extension = payload->get_extension<bus::ChunkExtension>();
        return extension != nullptr && extension->answered;
    }
};

/// Where an initiator is bound.
struct Interconnect::InitiatorPort final : sc_core::sc_module, tlm::tlm_fw_transport_if<> {
    InitiatorPort(const sc_core::sc_module_name& name, Interconnect& interconnect, std::vector<Route> map)
        : sc_module(name), owner(interconnect), number(interconnect.initiators_.size()), routes(std::move(map)) {
        socket.bind(*this);
    }

    const Route* decode(std::uint64_t address, std::uint64_t bytes) const {
        for (const Route& route : routes) {
            const std::uint64_t offset = address - route.base;
            if (offset < route.size && bytes <= route.size - offset) return &route;
        }
        return nullptr;
    }
    /// A streaming transaction goes over the same few addresses again and again.
    const Route* decode(const bus::Payload& payload) const {
        return decode(payload.get_address(), std::min(payload.get_data_length(), payload.get_streaming_width()));
    }

    tlm::tlm_sync_enum nb_transport_fw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override {
        if (phase == tlm::BEGIN_REQ) return owner.accept(*this, payload, phase, delay);
        if (phase != tlm::END_RESP) return tlm::TLM_ACCEPTED;
        responding = false;
        next_response = bus::now() + bus::from_sc_time(delay);
        payload.release();
        owner.work_.notify(delay);
        return tlm::TLM_COMPLETED;
    }
    void b_transport(bus::Payload& payload, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(bus::Payload& payload) override;

    Interconnect& owner;
    std::size_t number;
    std::vector<Route> routes;
    bus::TargetSocket socket{"socket"};
    std::deque<Request> responses{};
    bool responding = false;
    bus::Time next_response = 0;  ///< The last response ends at this time.
    // Reads and writes each have their own.
    std::array<bus::Calendar, 2> outstanding{};
    std::array<bus::Time, 2> round_trip{};
};

/// Where a target is bound.
struct Interconnect::TargetPort final : sc_core::sc_module, tlm::tlm_bw_transport_if<> {
    TargetPort(const sc_core::sc_module_name& name, Interconnect& interconnect)
        : sc_module(name),
          owner(interconnect),
          number(interconnect.targets_.size()),
          arbiter(interconnect.spec_.arbitration) {
        socket.bind(*this);
    }

    tlm::tlm_sync_enum nb_transport_bw(bus::Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) override {
        if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
        const auto request =
            std::find_if(sent.begin(), sent.end(), [&](const Request& known) { return known.payload == &payload; });
        if (&payload == unaccepted) {
            unaccepted = nullptr;
            end_request(*request, delay);
        }
        owner.work_.notify(phase == tlm::END_REQ ? bus::delay_until(next_request) : sc_core::SC_ZERO_TIME);
        if (phase == tlm::END_REQ) return tlm::TLM_ACCEPTED;
        owner.complete(*request, bus::now() + bus::from_sc_time(delay));
        request->initiator->responses.push_back(*request);
        sent.erase(request);
        return tlm::TLM_COMPLETED;
    }

    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
        for (const auto& initiator : owner.initiators_) {
            for (const Route& route : initiator->routes) {
                if (route.target != number || first >= route.size) continue;
                initiator->socket->invalidate_direct_mem_ptr(
                    route.base + first, route.base + std::min<std::uint64_t>(last, route.size - 1));
            }
        }
    }

    /// The next request may arrive at the target when this one ends there.
    void end_request(const Request& request, const sc_core::sc_time& delay) {
        if (request.is_booked()) return;
        const bus::Time end = bus::now() + bus::from_sc_time(delay);
        next_request = end - std::min(end, owner.spec_.clock.time(owner.spec_.latency) / 2);
    }

    /// A target with one initiator orders that one's requests itself.
    bus::Time next_grant(const Request& request) const {
        return std::max({request.time, next_request, shared ? busy_until[request.direction()] : 0});
    }

    Interconnect& owner;
    std::size_t number;
    bus::InitiatorSocket socket{"socket"};
    Arbiter arbiter;
    std::vector<std::deque<Request>> waiting{};  ///< Each initiator has a queue of reads and one of writes.
    std::size_t waiting_count = 0;
    std::deque<Request> sent{};
    const bus::Payload* unaccepted = nullptr;
    bus::Time next_request = 0;
    const InitiatorPort* first_user = nullptr;
    bool shared = false;
    // Reads and writes each have their own.
    std::array<bus::Time, 2> busy_until{};
    std::array<bus::Calendar, 2> wires{};
};

void Interconnect::InitiatorPort::b_transport(bus::Payload& payload, sc_core::sc_time& delay) {
    const std::uint64_t address = payload.get_address();
    const Route* route = decode(payload);
    if (route == nullptr) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    payload.set_address(address - route->base);
    bus::InitiatorSocket& target = owner.targets_[route->target]->socket;
    if (route->core_local) {
        if (auto* processor = payload.get_extension<bus::ProcessorExtension>()) processor->core_local = true;
        return target->b_transport(payload, delay);
    }
    const InterconnectSpec& spec = owner.spec_;
    const std::uint64_t further_beats =
        spec.width != 0 ? (std::max(payload.get_data_length(), 1U) - 1) / spec.width : 0;
    const bus::Time latency = payload.is_read() ? spec.clock.time(spec.latency) + route->read_latency : 0;
    const auto add = [&](bus::Time time) {
        if (time != 0) delay += bus::to_sc_time(time);
    };
    add(latency / 2);
    target->b_transport(payload, delay);
    add(latency - latency / 2 + spec.clock.time(further_beats));
}

bool Interconnect::InitiatorPort::get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) {
    const std::uint64_t address = payload.get_address();
    const Route* route = decode(address, 1);
    if (route == nullptr) {
        dmi.set_start_address(address);
        dmi.set_end_address(address);
        return false;
    }
    payload.set_address(address - route->base);
    const bool granted = owner.targets_[route->target]->socket->get_direct_mem_ptr(payload, dmi);
    dmi.set_start_address(route->base + dmi.get_start_address());
    dmi.set_end_address(route->base + std::min<std::uint64_t>(dmi.get_end_address(), route->size - 1));
    return granted;
}

unsigned Interconnect::InitiatorPort::transport_dbg(bus::Payload& payload) {
    const Route* route = decode(payload.get_address(), payload.get_data_length());
    if (route == nullptr) return 0;
    payload.set_address(payload.get_address() - route->base);
    return owner.targets_[route->target]->socket->transport_dbg(payload);
}

Interconnect::Interconnect(const sc_core::sc_module_name& name, const InterconnectSpec& spec)
    : sc_module(name), spec_(spec) {
    bus::spawn_method(work_, [this] { serve(); });
}

Interconnect::~Interconnect() = default;

std::size_t Interconnect::add_target(bus::TargetSocket& socket) {
    sc_assert(initiators_.empty());
    targets_.push_back(std::make_unique<TargetPort>(sc_core::sc_gen_unique_name("target"), *this));
    targets_.back()->socket.bind(socket);
    return targets_.size() - 1;
}

bus::TargetSocket& Interconnect::add_initiator(std::vector<Route> routes, const Qos& qos) {
    for (const auto& target : targets_) {
        target->arbiter.add(qos);
        target->waiting.resize(target->waiting.size() + 2);
    }
    initiators_.push_back(
        std::make_unique<InitiatorPort>(sc_core::sc_gen_unique_name("initiator"), *this, std::move(routes)));
    return initiators_.back()->socket;
}

bus::Time Interconnect::longest_wait(std::size_t initiator) const {
    bus::Time oldest = bus::now();
    for (const auto& target : targets_) {
        for (const std::size_t queue : {2 * initiator, 2 * initiator + 1}) {
            if (!target->waiting[queue].empty()) oldest = std::min(oldest, target->waiting[queue].front().time);
        }
    }
    return bus::now() - oldest;
}

tlm::tlm_sync_enum Interconnect::accept(InitiatorPort& initiator, bus::Payload& payload, tlm::tlm_phase& phase,
                                        sc_core::sc_time& delay) {
    const Route* route = initiator.decode(payload);
    if (route == nullptr || payload.get_data_length() == 0) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return tlm::TLM_COMPLETED;
    }
    TargetPort& target = *targets_[route->target];
    if (target.first_user == nullptr) target.first_user = &initiator;
    target.shared = target.shared || target.first_user != &initiator;

    const auto* extension = payload.get_extension<bus::ChunkExtension>();
    const bus::Time start = bus::now() + bus::from_sc_time(delay);
    const bus::Chunk chunk{payload.get_address(), payload.get_data_length(), payload.is_write(), start,
                           extension != nullptr ? extension->shape : bus::ChunkShape{}};
    Request request{&payload, &initiator, &target, chunk, chunk.address - route->base, start};
    const bool uncontested = (target.shared ? target.next_grant(request) : target.next_request) <= bus::now();
    if (target.waiting_count == 0 && target.unaccepted == nullptr && uncontested) {
        if (send(request)) {
            // Completing early would hold the initiator's next request back until this response, unless it is booked.
            if (request.is_booked() && !initiator.responding) {
                delay = bus::delay_until(request.time);
                return tlm::TLM_COMPLETED;
            }
            initiator.responses.push_back(request);
            work_.notify(sc_core::SC_ZERO_TIME);
        }
    } else {
        target.waiting[2 * initiator.number + request.direction()].push_back(request);
        ++target.waiting_count;
        work_.notify(bus::delay_until(target.next_grant(request)));
    }
    payload.acquire();
    phase = tlm::END_REQ;
    return tlm::TLM_UPDATED;
}

void Interconnect::throttle(Request& request, bus::ChunkShape& shape) {
    const bus::Chunk& chunk = request.chunk;
    const auto pass = [&](bus::Calendar& calendar, bus::Time work) {
        calendar.forget_before(bus::now());
        const auto booking = calendar.book({.start = request.time, .work = work, .spread = chunk.beats() * shape.pace});
        request.time = booking.begin;
        shape.pace = std::max(shape.pace, (booking.end - booking.begin) / chunk.beats());
    };
    const std::size_t direction = request.direction();
    if (spec_.outstanding != 0) {
        const std::uint32_t beats = spec_.outstanding * std::max(shape.burst_beats, 1U);
        shape.window = shape.window != 0 ? std::min(shape.window, beats) : beats;
        // All of an initiator's chunks share its places, and each beat holds one for a round trip.
        pass(request.initiator->outstanding[direction],
             chunk.beats() * request.initiator->round_trip[direction] / beats);
    }
    if (spec_.width != 0) {
        pass(request.target->wires[direction], bus::divide_up(spec_.clock.time(chunk.bytes), spec_.width));
    }
}

bool Interconnect::send(Request& request) {
    TargetPort& target = *request.target;
    bus::Payload& payload = *request.payload;
    const bus::Time latency = spec_.clock.time(spec_.latency);
    target.arbiter.grant(request.initiator->number, request.chunk);

    bus::ChunkShape shape = request.chunk.shape;
    if (request.time > request.chunk.start) shape.pace = catch_up_pace(request.chunk, request.time);
    throttle(request, shape);
    constexpr unsigned id_bits = 16;
    shape.id += static_cast<std::uint32_t>(request.initiator->number + 1) << id_bits;
    shape.turnaround += latency;
    if (auto* extension = payload.get_extension<bus::ChunkExtension>()) extension->shape = shape;
    payload.set_address(request.offset);

    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = bus::delay_until(request.time + latency / 2);
    const sc_core::sc_time offered = delay;
    const tlm::tlm_sync_enum status = target.socket->nb_transport_fw(payload, phase, delay);
    if (delay > offered) target.end_request(request, delay);
    if (status == tlm::TLM_ACCEPTED || (status == tlm::TLM_UPDATED && phase == tlm::END_REQ)) {
        if (status == tlm::TLM_ACCEPTED) target.unaccepted = &payload;
        target.sent.push_back(request);
        return false;
    }
    const bus::Time answered = bus::now() + bus::from_sc_time(delay);
    if (status == tlm::TLM_UPDATED) {
        phase = tlm::END_RESP;
        target.socket->nb_transport_fw(payload, phase, delay);
    }
    complete(request, answered);
    return true;
}

void Interconnect::complete(Request& request, bus::Time time) {
    const bus::Time latency = spec_.clock.time(spec_.latency);
    const bus::Time way_back = latency - latency / 2;
    auto* extension = request.payload->get_extension<bus::ChunkExtension>();
    if (extension != nullptr) extension->shape = request.chunk.shape;
    if (extension != nullptr && extension->answered) {
        extension->times.first_beat += way_back;
        extension->times.last_beat += way_back;
        const bus::Time on_wires = spec_.width != 0 ? spec_.clock.time(request.chunk.bytes) / spec_.width : 0;
        bus::Time& own = request.target->busy_until[request.direction()];
        bus::Time& other = request.target->busy_until[1 - request.direction()];
        own = std::max(own, request.time + std::max(extension->times.occupancy, on_wires));
        if (!extension->times.duplex) other = std::max(other, request.time + extension->times.occupancy);
    }
    request.initiator->round_trip[request.direction()] = time + way_back - request.time;
    request.time = time + way_back;
}

void Interconnect::serve() {
    for (const auto& target : targets_) grant(*target);
    for (const auto& initiator : initiators_) respond(*initiator);
}

void Interconnect::grant(TargetPort& target) {
    const bus::Time now = bus::now();
    while (target.waiting_count != 0 && target.unaccepted == nullptr) {
        std::optional<std::size_t> winner;
        bus::Time soonest = bus::never;
        for (std::size_t number = 0; number < target.waiting.size(); ++number) {
            if (target.waiting[number].empty()) continue;
            const bus::Time ready = target.next_grant(target.waiting[number].front());
            soonest = std::min(soonest, ready);
            if (ready > now) continue;
            // One initiator's reads and writes go in the order of their arrival.
            const bool older = winner && *winner / 2 == number / 2 &&
                               target.waiting[number].front().time < target.waiting[*winner].front().time;
            if (!winner || older || target.arbiter.prefers(number / 2, *winner / 2)) winner = number;
        }
        if (!winner) return work_.notify(bus::delay_until(soonest));
        Request request = target.waiting[*winner].front();
        target.waiting[*winner].pop_front();
        --target.waiting_count;
        request.time = now;
        if (send(request)) request.initiator->responses.push_back(request);
    }
}

void Interconnect::respond(InitiatorPort& initiator) {
    while (!initiator.responding && !initiator.responses.empty()) {
        if (bus::now() < initiator.next_response) return work_.notify(bus::delay_until(initiator.next_response));
        const Request request = initiator.responses.front();
        initiator.responses.pop_front();
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time delay = bus::delay_until(request.time);
        const sc_core::sc_time offered = delay;
        initiator.responding = initiator.socket->nb_transport_bw(*request.payload, phase, delay) == tlm::TLM_ACCEPTED;
        if (delay > offered) initiator.next_response = bus::now() + bus::from_sc_time(delay);
        if (!initiator.responding) request.payload->release();
    }
}

}  // namespace dlavp::interconnect
