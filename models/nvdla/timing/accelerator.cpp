#include "dlavp/models/nvdla/timing/accelerator.h"

#include <utility>
#include <vector>

#include "dlavp/models/nvdla/timing/dma/memory_interface.h"
#include "dlavp/models/nvdla/timing/layer.h"

namespace dlavp::timing {

class Accelerator::Model {
public:
    Model(const arch::Config& config, MemoryPort& memory, Listener& listener, const Options& options)
        : config_(config), options_(options), listener_(listener), interface_(memory) {}

    void begin(JobId id, const arch::Convolution& conv, Cycles now, const EarlyEnables& early) {
        auto layer = std::make_unique<LayerTimer>(config_, options_);
        layer->begin(conv, 0, now, early, units_);
        for (DmaClient* client : layer->clients()) interface_.add(*client, id);
        jobs_.push_back({id, std::move(layer)});
        note_job(now);
    }

    // Jobs that have only begun stay at the end, because all others get SDP before them.
    void submit(JobId id, const arch::Job& job, Cycles now, const EarlyEnables& early) {
        auto place = std::ranges::find_if(jobs_, [](const Job& queued) { return !queued.layer->is_complete(); });
        if (place == jobs_.end() || place->id != id) {
            place = jobs_.insert(place, {id, std::make_unique<LayerTimer>(config_, options_)});
        }
        place->layer->complete(job, now, early, units_);
        for (DmaClient* client : place->layer->clients()) interface_.add(*client, id);
        note_job(now);
    }

    void set_ports(const Ports& ports) { options_.ports = ports; }

    void reply(std::uint64_t tag, const Reply& reply) {
        const JobId id = interface_.reply(tag, reply);
        const auto job = std::ranges::find(jobs_, id, &Job::id);
        first_informed_ = std::min(first_informed_, static_cast<std::size_t>(job - jobs_.begin()));
        stale_ = true;
    }

    Cycles next_event() {
        if (stale_) look_ahead();
        return next_;
    }

    void advance(Cycles now) {
        while (next_event() <= now) {
            now_ = std::max(now_, next_);
            stale_ = true;
            if (next_job_ == jobs_.size()) {
                interface_.issue(now_);
            } else {
                pass_milestone();
            }
        }
    }

    Cycles issue_before(Cycles horizon) {
        Cycles last = 0;
        while (next_event() < horizon && next_job_ == jobs_.size()) {
            last = std::max(last, next_);
            now_ = std::max(now_, next_);
            stale_ = true;
            interface_.issue(now_);
        }
        return last;
    }

    bool idle() const { return jobs_.empty(); }
    bool awaits_memory() const { return interface_.awaits_replies(); }

private:
    static constexpr std::size_t nobody = SIZE_MAX;

    struct Job {
        JobId id = 0;
        std::unique_ptr<LayerTimer> layer{};
    };

    void note_job(Cycles now) {
        now_ = std::max(now_, now);
        first_informed_ = 0;
        stale_ = true;
    }

    void look_ahead() {
        for (std::size_t index = std::exchange(first_informed_, nobody); index < jobs_.size(); ++index) {
            jobs_[index].layer->advance();
        }
        // A chunk leaves in the cycle in which it falls due, and a milestone shows at the end of its cycle.
        const Time chunk = interface_.schedule();
        next_ = chunk == unknown ? never : static_cast<Cycles>(chunk);
        next_job_ = jobs_.size();
        for (std::size_t index = 0; index < jobs_.size(); ++index) {
            const Time time = jobs_[index].layer->next().time;
            if (time == unknown || whole_cycles(time) >= next_ || overtakes(index)) continue;
            next_ = whole_cycles(time);
            next_job_ = index;
        }
        stale_ = false;
    }

    /// A unit reports its jobs in order, even if an earlier one's writes are acknowledged late.
    bool overtakes(std::size_t index) const {
        const Milestone milestone = jobs_[index].layer->next().milestone;
        return std::any_of(jobs_.begin(), jobs_.begin() + static_cast<std::ptrdiff_t>(index),
                           [&](const Job& earlier) { return earlier.layer->awaits(milestone); });
    }

    void pass_milestone() {
        const JobId id = jobs_[next_job_].id;
        LayerTimer& layer = *jobs_[next_job_].layer;
        const Milestone milestone = layer.next().milestone;
        const Cycles now = now_;
        if (layer.one_left()) {
            const LayerReport report = layer.report(now);
            for (const DmaClient* client : layer.clients()) interface_.remove(*client);
            jobs_.erase(jobs_.begin() + static_cast<std::ptrdiff_t>(next_job_));
            listener_.finished(id, report);
        } else {
            layer.pass_next();
        }
        listener_.reached(id, milestone, now);
    }

    arch::Config config_;
    Options options_;
    Listener& listener_;
    MemoryInterface interface_;
    Units units_;
    std::vector<Job> jobs_;
    Cycles now_ = 0;
    bool stale_ = false;  ///< Something has happened since the last look ahead.
    /// A job or a reply may let this layer see further, and with it those after it.
    std::size_t first_informed_ = nobody;
    Cycles next_ = never;
    std::size_t next_job_ = 0;  ///< Its milestone is next. If a chunk is, this is the number of jobs.
};

Accelerator::Accelerator(const arch::Config& config, MemoryPort& memory, Listener& listener, const Options& options)
    : model_(std::make_unique<Model>(config, memory, listener, options)) {}

Accelerator::~Accelerator() = default;

void Accelerator::submit(JobId id, const arch::Job& job, Cycles now, const EarlyEnables& early) {
    model_->submit(id, job, now, early);
}

void Accelerator::begin(JobId id, const arch::Convolution& conv, Cycles now, const EarlyEnables& early) {
    model_->begin(id, conv, now, early);
}

void Accelerator::set_ports(const Ports& ports) { model_->set_ports(ports); }

void Accelerator::reply(std::uint64_t tag, const Reply& reply) { model_->reply(tag, reply); }

Cycles Accelerator::next_event() const { return model_->next_event(); }

void Accelerator::advance(Cycles now) { model_->advance(now); }

Cycles Accelerator::issue_before(Cycles horizon) { return model_->issue_before(horizon); }

bool Accelerator::awaits_memory() const { return model_->awaits_memory(); }

bool Accelerator::idle() const { return model_->idle(); }

}  // namespace dlavp::timing
