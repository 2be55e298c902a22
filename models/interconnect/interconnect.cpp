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

struct Interconnect::Request {
    bus::Payload* payload = nullptr;
    Entrance* entrance = nullptr;
    Exit* exit = nullptr;
    bus::Chunk chunk{};        ///< As its initiator sent it.
    std::uint64_t offset = 0;  ///< Into its target.
    bus::Time time = 0;        ///< When it may be sent, when it was, or when it is answered.

    std::size_t direction() const { return chunk.write ? 1 : 0; }
    /// Whether its target has booked its beats, and so takes further requests before it responds.
    bool is_booked() const {
        const auto* extension = payload->get_extension<bus::ChunkExtension>();
        return extension != nullptr && extension->answered;
    }
};

/// Where an initiator is bound.
struct Interconnect::Entrance final : sc_core::sc_module, tlm::tlm_fw_transport_if<> {
    Entrance(const sc_core::sc_module_name& name, Interconnect& interconnect, std::vector<Route> map)
        : sc_module(name), owner(interconnect), number(interconnect.entrances_.size()), routes(std::move(map)) {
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
    bus::Time next_response = 0;  ///< When the last response ends.
    // For reads and for writes:
    std::array<bus::Calendar, 2> outstanding{};
    std::array<bus::Time, 2> round_trip{};
};

/// Where a target is bound.
struct Interconnect::Exit final : sc_core::sc_module, tlm::tlm_bw_transport_if<> {
    Exit(const sc_core::sc_module_name& name, Interconnect& interconnect)
        : sc_module(name),
          owner(interconnect),
          number(interconnect.exits_.size()),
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
        request->entrance->responses.push_back(*request);
        sent.erase(request);
        return tlm::TLM_COMPLETED;
    }

    void invalidate_direct_mem_ptr(sc_dt::uint64 first, sc_dt::uint64 last) override {
        for (const auto& entrance : owner.entrances_) {
            for (const Route& route : entrance->routes) {
                if (route.target != number || first >= route.size) continue;
                entrance->socket->invalidate_direct_mem_ptr(route.base + first,
                                                            route.base + std::min<std::uint64_t>(last, route.size - 1));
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
    std::vector<std::deque<Request>> waiting{};  ///< For each entrance, its reads and then its writes.
    std::size_t waiting_count = 0;
    std::deque<Request> sent{};
    const bus::Payload* unaccepted = nullptr;
    bus::Time next_request = 0;
    const Entrance* first_user = nullptr;
    bool shared = false;
    // For reads and for writes:
    std::array<bus::Time, 2> busy_until{};
    std::array<bus::Calendar, 2> wires{};
};

void Interconnect::Entrance::b_transport(bus::Payload& payload, sc_core::sc_time& delay) {
    const std::uint64_t address = payload.get_address();
    const Route* route = decode(payload);
    if (route == nullptr) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    const InterconnectSpec& spec = owner.spec_;
    const std::uint64_t further_beats =
        spec.width != 0 ? (std::max(payload.get_data_length(), 1U) - 1) / spec.width : 0;
    const bus::Time latency = payload.is_read() ? spec.clock.time(spec.latency) + route->read_latency : 0;
    const auto add = [&](bus::Time time) {
        if (time != 0) delay += bus::to_sc_time(time);
    };
    add(latency / 2);
    payload.set_address(address - route->base);
    owner.exits_[route->target]->socket->b_transport(payload, delay);
    add(latency - latency / 2 + spec.clock.time(further_beats));
}

bool Interconnect::Entrance::get_direct_mem_ptr(bus::Payload& payload, tlm::tlm_dmi& dmi) {
    const std::uint64_t address = payload.get_address();
    const Route* route = decode(address, 1);
    if (route == nullptr) {
        dmi.set_start_address(address);
        dmi.set_end_address(address);
        return false;
    }
    payload.set_address(address - route->base);
    const bool granted = owner.exits_[route->target]->socket->get_direct_mem_ptr(payload, dmi);
    dmi.set_start_address(route->base + dmi.get_start_address());
    dmi.set_end_address(route->base + std::min<std::uint64_t>(dmi.get_end_address(), route->size - 1));
    return granted;
}

unsigned Interconnect::Entrance::transport_dbg(bus::Payload& payload) {
    const Route* route = decode(payload.get_address(), payload.get_data_length());
    if (route == nullptr) return 0;
    payload.set_address(payload.get_address() - route->base);
    return owner.exits_[route->target]->socket->transport_dbg(payload);
}

Interconnect::Interconnect(const sc_core::sc_module_name& name, const InterconnectSpec& spec)
    : sc_module(name), spec_(spec) {
    bus::spawn_method(work_, [this] { serve(); });
}

Interconnect::~Interconnect() = default;

std::size_t Interconnect::add_target(bus::TargetSocket& target) {
    sc_assert(entrances_.empty());
    exits_.push_back(std::make_unique<Exit>(sc_core::sc_gen_unique_name("exit"), *this));
    exits_.back()->socket.bind(target);
    return exits_.size() - 1;
}

bus::TargetSocket& Interconnect::add_initiator(std::vector<Route> routes, const Qos& qos) {
    for (const auto& exit : exits_) {
        exit->arbiter.add(qos);
        exit->waiting.resize(exit->waiting.size() + 2);
    }
    entrances_.push_back(std::make_unique<Entrance>(sc_core::sc_gen_unique_name("entrance"), *this, std::move(routes)));
    return entrances_.back()->socket;
}

bus::Time Interconnect::longest_wait(std::size_t initiator) const {
    bus::Time oldest = bus::now();
    for (const auto& exit : exits_) {
        for (const std::size_t queue : {2 * initiator, 2 * initiator + 1}) {
            if (!exit->waiting[queue].empty()) oldest = std::min(oldest, exit->waiting[queue].front().time);
        }
    }
    return bus::now() - oldest;
}

tlm::tlm_sync_enum Interconnect::accept(Entrance& entrance, bus::Payload& payload, tlm::tlm_phase& phase,
                                        sc_core::sc_time& delay) {
    const Route* route = entrance.decode(payload);
    if (route == nullptr || payload.get_data_length() == 0) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return tlm::TLM_COMPLETED;
    }
    Exit& exit = *exits_[route->target];
    if (exit.first_user == nullptr) exit.first_user = &entrance;
    exit.shared = exit.shared || exit.first_user != &entrance;

    const auto* extension = payload.get_extension<bus::ChunkExtension>();
    const bus::Time start = bus::now() + bus::from_sc_time(delay);
    const bus::Chunk chunk{payload.get_address(), payload.get_data_length(), payload.is_write(), start,
                           extension != nullptr ? extension->shape : bus::ChunkShape{}};
    Request request{&payload, &entrance, &exit, chunk, chunk.address - route->base, start};
    const bool uncontested = (exit.shared ? exit.next_grant(request) : exit.next_request) <= bus::now();
    if (exit.waiting_count == 0 && exit.unaccepted == nullptr && uncontested) {
        if (send(request)) {
            // Completing early would hold the initiator's next request back until this response, unless it is booked.
            if (request.is_booked() && !entrance.responding) {
                delay = bus::delay_until(request.time);
                return tlm::TLM_COMPLETED;
            }
            entrance.responses.push_back(request);
            work_.notify(sc_core::SC_ZERO_TIME);
        }
    } else {
        exit.waiting[2 * entrance.number + request.direction()].push_back(request);
        ++exit.waiting_count;
        work_.notify(bus::delay_until(exit.next_grant(request)));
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
        pass(request.entrance->outstanding[direction], chunk.beats() * request.entrance->round_trip[direction] / beats);
    }
    if (spec_.width != 0) {
        pass(request.exit->wires[direction], bus::divide_up(spec_.clock.time(chunk.bytes), spec_.width));
    }
}

bool Interconnect::send(Request& request) {
    Exit& exit = *request.exit;
    bus::Payload& payload = *request.payload;
    const bus::Time latency = spec_.clock.time(spec_.latency);
    exit.arbiter.grant(request.entrance->number, request.chunk);

    bus::ChunkShape shape = request.chunk.shape;
    throttle(request, shape);
    constexpr unsigned id_bits = 16;
    shape.id += static_cast<std::uint32_t>(request.entrance->number + 1) << id_bits;
    shape.turnaround += latency;
    if (auto* extension = payload.get_extension<bus::ChunkExtension>()) extension->shape = shape;
    payload.set_address(request.offset);

    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay = bus::delay_until(request.time + latency / 2);
    const sc_core::sc_time offered = delay;
    const tlm::tlm_sync_enum status = exit.socket->nb_transport_fw(payload, phase, delay);
    if (delay > offered) exit.end_request(request, delay);
    if (status == tlm::TLM_ACCEPTED || (status == tlm::TLM_UPDATED && phase == tlm::END_REQ)) {
        if (status == tlm::TLM_ACCEPTED) exit.unaccepted = &payload;
        exit.sent.push_back(request);
        return false;
    }
    const bus::Time answered = bus::now() + bus::from_sc_time(delay);
    if (status == tlm::TLM_UPDATED) {
        phase = tlm::END_RESP;
        exit.socket->nb_transport_fw(payload, phase, delay);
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
        bus::Time& own = request.exit->busy_until[request.direction()];
        bus::Time& other = request.exit->busy_until[1 - request.direction()];
        own = std::max(own, request.time + std::max(extension->times.occupancy, on_wires));
        if (!extension->times.duplex) other = std::max(other, request.time + extension->times.occupancy);
    }
    request.entrance->round_trip[request.direction()] = time + way_back - request.time;
    request.time = time + way_back;
}

void Interconnect::serve() {
    for (const auto& exit : exits_) grant(*exit);
    for (const auto& entrance : entrances_) respond(*entrance);
}

void Interconnect::grant(Exit& exit) {
    const bus::Time now = bus::now();
    while (exit.waiting_count != 0 && exit.unaccepted == nullptr) {
        std::optional<std::size_t> winner;
        bus::Time soonest = bus::never;
        for (std::size_t number = 0; number < exit.waiting.size(); ++number) {
            if (exit.waiting[number].empty()) continue;
            const bus::Time ready = exit.next_grant(exit.waiting[number].front());
            soonest = std::min(soonest, ready);
            if (ready > now) continue;
            // One initiator's reads and writes go in the order of their arrival.
            const bool older = winner && *winner / 2 == number / 2 &&
                               exit.waiting[number].front().time < exit.waiting[*winner].front().time;
            if (!winner || older || exit.arbiter.prefers(number / 2, *winner / 2)) winner = number;
        }
        if (!winner) return work_.notify(bus::delay_until(soonest));
        Request request = exit.waiting[*winner].front();
        exit.waiting[*winner].pop_front();
        --exit.waiting_count;
        request.time = now;
        if (send(request)) request.entrance->responses.push_back(request);
    }
}

void Interconnect::respond(Entrance& entrance) {
    while (!entrance.responding && !entrance.responses.empty()) {
        if (bus::now() < entrance.next_response) return work_.notify(bus::delay_until(entrance.next_response));
        const Request request = entrance.responses.front();
        entrance.responses.pop_front();
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time delay = bus::delay_until(request.time);
        const sc_core::sc_time offered = delay;
        entrance.responding = entrance.socket->nb_transport_bw(*request.payload, phase, delay) == tlm::TLM_ACCEPTED;
        if (delay > offered) entrance.next_response = bus::now() + bus::from_sc_time(delay);
        if (!entrance.responding) request.payload->release();
    }
}

}  // namespace dlavp::interconnect
