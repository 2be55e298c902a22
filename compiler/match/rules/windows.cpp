#include "dlavp/compiler/match/rules/windows.h"

#include "dlavp/compiler/match/lowering/cubes.h"
#include "dlavp/compiler/match/rules/limits.h"

namespace dlavp::compiler::matching {

PlaneWindow plane_window(const Site& site) {
    const operators::Window& window = site.attributes().window;
    const bool has_rows = site.shape().size() > 3;
    const std::size_t x = has_rows ? 1 : 0;
    const auto pair = [&](const std::int32_t* values) {
        return arch::Pair{u32(values[x]), has_rows ? u32(values[0]) : 1};
    };
    return {.kernel = pair(window.kernel),
            .stride = pair(window.stride),
            .dilation = pair(window.dilation),
            .top = has_rows ? window.pad_begin[0] : 0,
            .left = window.pad_begin[x],
            .bottom = has_rows ? window.pad_end[0] : 0,
            .right = window.pad_end[x]};
}

arch::Size sample_size(const Shape& shape) {
    return {.width = u32(shape.back()), .height = shape.size() > 3 ? u32(shape[2]) : 1, .channels = u32(shape[1])};
}

Built for_each_sample(Site& site, const std::function<ClassId(ClassId)>& compute) {
    Terms& terms = site.terms;
    const Shape& shape = terms.shape(site.operand());
    if (shape.size() > 4) return std::nullopt;
    if (shape[0] > most_pieces)
        return site.refuse(limit::pieces, "its batch has " + std::to_string(shape[0]) + " samples");
    const arch::Size sample = sample_size(shape);
    arch::Size batch = sample;
    batch.height *= u32(shape[0]);
    const ClassId whole = terms.store(site.operand(), axis_layout(shape, 1), batch);
    std::vector<ClassId> results;
    for (std::int64_t index = 0; index < shape[0]; ++index) {
        results.push_back(compute(crop(terms, whole, down, index * sample.height, sample.height)));
    }
    return site.load(join(terms, results, down.axis), axis_layout(site.shape(), 1));
}

}  // namespace dlavp::compiler::matching
