#include "dlavp/models/nvdla/rtl/trace_export.h"

#include <fmt/core.h>

#include "dlavp/models/nvdla/rtl/layers.h"
#include "dlavp/support/files.h"

namespace dlavp::rtl {

TraceExport::TraceExport(const core::CoreSpec& core, const Cosimulation& cosimulation)
    : config_(core.config),
      choice_(cosimulation.exported),
      programmer_(core.config),
      writer_(cosimulation.folder + (core.index == 0 ? "/trace" : fmt::format("/trace{}", core.index)), core.config) {}

void TraceExport::copy_region(const arch::Region& region, Overlay& to) const {
    Bytes line(region.line_bytes);
    for_each_line(region, [&](arch::Location at, std::uint64_t) {
        wiring().memory->read(at, line);
        to.write(at, line);
    });
}

void TraceExport::submit(const core::EnabledLayer& layer) {
    if (layer.label.repeat || !is_chosen(choice_, layer)) {
        programmer_.skip(layer);
    } else {
        captures_.push_back({layer.number, {describe(layer), programmer_.program(layer)}});
        RecordedLayer& recorded = captures_.back().recorded;
        for_each_region(config_, recorded.writes.job, [&](arch::Role role, const arch::Region& region) {
            if (role != arch::Role::output) copy_region(region, recorded.inputs);
        });
    }
    Interposer::submit(layer);
}

void TraceExport::finished(const core::EnabledLayer& layer, const core::Outcome& outcome) {
    for (Capture& capture : captures_) {
        if (capture.number != layer.number) continue;
        capture.complete = true;
        for_each_region(config_, layer.job, [&](arch::Role role, const arch::Region& region) {
            if (role == arch::Role::output) copy_region(region, capture.recorded.outputs);
        });
    }
    for (; !captures_.empty() && captures_.front().complete; captures_.pop_front())
        writer_.add(captures_.front().recorded);
    Interposer::finished(layer, outcome);
}

}  // namespace dlavp::rtl
