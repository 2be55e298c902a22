#include "dlavp/models/nvdla/timing/engine/engine.h"

#include <utility>

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {

Engine::Scale::Scale(Count items, Count atoms)
    : items_(items), atoms_(atoms), ratio_(static_cast<double>(items) / static_cast<double>(atoms)) {}

Count Engine::Scale::used(Count atoms) const {
    return atoms == atoms_ ? items_ : static_cast<Count>(static_cast<double>(atoms) * ratio_);
}

Count Engine::Scale::touched(Count atoms) const {
    const Count whole = used(atoms);
    return whole < items_ && static_cast<double>(whole) < static_cast<double>(atoms) * ratio_ ? whole + 1 : whole;
}

Count Engine::Scale::served(Count items) const {
    if (items >= items_) return atoms_;
    const auto atoms = static_cast<Count>(static_cast<double>(items) / ratio_);
    return touched(atoms) > items ? atoms - 1 : atoms;
}

Engine::Engine(const DmaSetup& setup, EnginePlan plan, Time start, Delivery* delivery)
    : plan_(std::move(plan)),
      atoms_(plan_.atoms()),
      writer_(setup, plan_.writer, plan_.writes),
      output_(writer_.beats(), atoms_),
      delivery_(delivery),
      delivered_(delivery ? delivery->positions : atoms_, atoms_),
      counter_(start),
      phase_end_(plan_.phases.front().atoms) {
    add_feeds(setup);
    spread_results();
}

// Streams that share a port can go no faster than all their beats together allow.
void Engine::add_feeds(const DmaSetup& setup) {
    const auto beats = [&](const StreamPlan& stream) { return beats_in(stream.regions, setup.config.bus_bytes()); };
    Time fastest = unknown;
    for (const Phase& phase : plan_.phases) fastest = std::min(fastest, phase.cycles_per_atom);
    for (const StreamPlan& stream : plan_.reads) {
        const Scale scale(beats(stream), atoms_);
        if (scale.items_per_atom() == 0) continue;
        Count port_beats = 0;
        for (const StreamPlan& other : plan_.reads) {
            if (!other.per_channel && other.regions[0].at.ram == stream.regions[0].at.ram) port_beats += beats(other);
        }
        const Time cycles = std::max(fastest, static_cast<Time>(port_beats) / static_cast<Time>(atoms_));
        const Time pace = stream.per_channel ? 0 : cycles / scale.items_per_atom();
        const Time path =
            mcif::read_path(setup.config) + (stream.client == Client::pdp ? pdp::extra_read_path(setup.config) : 0);
        const bool dram = stream.regions[0].at.ram == arch::Ram::dram;
        const Count burst = dram ? mcif::dram_burst(setup.config) : setup.config.sram_max_burst;
        const Count depth = std::max(stream.fifo_beats, scale.touched(1) + 1 + burst);
        feeds_.push_back(
            {std::make_unique<FifoReader>(setup, stream.client, stream.regions, pace, depth, stream.buffer_beats, path),
             scale, stream.operand ? Stall::operand_fetch : Stall::input_fetch});
    }
}

std::vector<DmaClient*> Engine::clients() {
    std::vector<DmaClient*> all{&writer_};
    for (const Feed& feed : feeds_) all.push_back(feed.reader.get());
    return all;
}

void Engine::start_reading(Time time) {
    for (const Feed& feed : feeds_) feed.reader->start(time + plan_.start);
}

bool Engine::advance() {
    const Count before = done_;
    while (!finished()) {
        const Count end = step_end();
        if (end <= done_) break;
        step(end);
    }
    return done_ != before;
}

Count Engine::step_end() const {
    Count end = phase_end_;
    if (delivery_) {
        const Count next = delivery_->left.size();
        if (next == delivery_->ready.size() && next < delivery_->positions) return done_;
        const Count even = next < delivery_->positions ? delivery_->ready.even_until(next) : next;
        end = std::min(end, std::max(done_ + 1, delivered_.served(even)));
    }
    for (const Feed& feed : feeds_) {
        const Count needed = feed.scale.touched(done_ + 1);
        if (needed > feed.reader->arrivals().size()) return done_;
        end = std::min(end, std::max(done_ + 1, feed.scale.served(feed.reader->arrivals().even_until(needed - 1))));
    }
    if (writer_.produced() >= writer_.horizon()) return done_;
    return std::min(end, std::max(done_ + 1, output_atom_ + output_.served(writer_.horizon() - output_beat_)));
}

void Engine::step(Count end) {
    const Phase& phase = plan_.phases[phase_];
    const auto count = static_cast<Time>(end - done_);
    Time cycles = count * phase.cycles_per_atom;
    Time offered = 0;
    if (delivery_) {
        const Count next = std::min(delivery_->left.size(), delivery_->positions - 1);
        offered = std::max(cacc_free_, delivery_->ready.at(next));
        cacc_free_ = offered + count * delivered_.items_per_atom() * delivery_->cycles_per_position;
        counter_.wait_until(offered, Stall::input_fetch);
        backed_up_ += std::max<Time>(0, cycles - (cacc_free_ - offered));
    }
    for (const Feed& feed : feeds_) counter_.wait_until(feed.reader->available(feed.reader->taken()), feed.cause);
    if (plan_.blocks.line_atoms != 0) {
        const FifoReader& input = *feeds_.front().reader;
        const Time undone = static_cast<Time>(plan_.blocks.place_of(done_)) * (phase.cycles_per_atom - 1);
        counter_.wait_until(input.available(input.taken()) + undone, Stall::input_fetch);
    }
    await_write_room(writer_.produced());

    const Time first = counter_.now();
    counter_.work(std::max(cycles, cacc_free_ - first));
    for (const Feed& feed : feeds_) {
        const Time last_beat = phase.cycles_per_atom / std::max(1.0, feed.scale.items_per_atom());
        counter_.wait_until(feed.reader->available(feed.scale.touched(end) - 1) + last_beat, feed.cause);
    }
    const Count produced = output_beat_ + output_.used(end - output_atom_);
    const Count results = produced - writer_.produced();
    await_write_room(produced - 1);
    cycles = counter_.now() - first;

    for (const Feed& feed : feeds_) {
        const Count taken = feed.scale.used(end) - feed.reader->taken();
        if (taken > 0) feed.reader->take(taken, first, cycles / static_cast<Time>(taken));
    }
    if (delivery_) drain(end, offered, first, counter_.now());
    input_done_ = counter_.now();
    done_ = end;
    if (done_ == phase_end_) end_phase();
    if (results == 0) return;
    const Time last = counter_.now() + plan_.depth;
    writer_.produce(results, last - (counter_.now() - first) * (1 - 1 / static_cast<Time>(results)), last);
}

void Engine::await_write_room(Count beat) {
    const Time wait = writer_.room_at(beat) - plan_.depth - counter_.now();
    if (wait <= 0) return;
    counter_.stall(Stall::write_back, wait);
    refused_writes_ += wait;
}

/// Records when the positions of a step left CACC: as fast as it offered them, until the pipeline behind it was full.
void Engine::drain(Count end, Time offered, Time first, Time last) {
    const Count known = delivery_->ready.size();
    const Count gone = end >= delivered_.served(known) ? known : delivered_.used(end);
    const Count count = gone - delivery_->left.size();
    cacc_free_ = std::max(cacc_free_, last - plan_.slack);
    if (count <= 0) return;
    const Time spacing = (cacc_free_ - std::max(offered, first - plan_.slack)) / static_cast<Time>(count);
    delivery_->left.append(count, cacc_free_ - static_cast<Time>(count - 1) * spacing, spacing);
    delivery_->ready.forget_before(gone);
}

void Engine::spread_results() {
    output_beat_ += output_.used(done_ - output_atom_);
    output_atom_ = done_;
    const Phase& phase = plan_.phases[phase_];
    output_ = phase.results > 0 ? Scale(phase.results, phase.atoms * phase.repeats)
                                : Scale(writer_.beats() - output_beat_, atoms_ - done_);
}

void Engine::end_phase() {
    counter_.stall(Stall::pipeline, plan_.phases[phase_].pause);
    if (++repeat_ == plan_.phases[phase_].repeats) {
        repeat_ = 0;
        if (plan_.phases[phase_++].results > 0 && !finished()) spread_results();
    }
    if (!finished()) phase_end_ += plan_.phases[phase_].atoms;
}

Time Engine::acknowledged() const {
    if (!finished() || !writer_.finished()) return unknown;
    return (writer_.beats() > 0 ? writer_.answers().last() : output_done()) + plan_.completion;
}

void Engine::explain_drain(StallCounter& mac_array) const {
    mac_array.explain_drain(counter_, backed_up_, plan_.back_pressure);
}

}  // namespace dlavp::timing
