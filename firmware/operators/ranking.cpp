#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

/// Keeps the indices of the best elements so far in the output itself, as a heap whose root is the worst of them.
struct Ranking {
    const float* in = nullptr;
    float* out = nullptr;
    int32_t stride = 1;
    bool smallest = false;

    int32_t index_at(int32_t slot) const { return static_cast<int32_t>(out[slot * stride]); }
    void put(int32_t slot, int32_t index) const { out[slot * stride] = static_cast<float>(index); }

    bool ranks_before(int32_t a, int32_t b) const {
        const float x = in[a * stride];
        const float y = in[b * stride];
        return x == y ? a < b : (smallest ? x < y : x > y);
    }

    /// Puts `index` into the vacant `slot`, or below it.
    void sink(int32_t slot, int32_t index, int32_t size) const {
        for (int32_t child = 2 * slot + 1; child < size; child = 2 * slot + 1) {
            if (child + 1 < size && ranks_before(index_at(child), index_at(child + 1))) ++child;
            if (!ranks_before(index, index_at(child))) break;
            put(slot, index_at(child));
            slot = child;
        }
        put(slot, index);
    }

    void select(int32_t count, int32_t extent) const {
        for (int32_t slot = count - 1; slot >= 0; --slot) sink(slot, slot, count);
        for (int32_t index = count; index < extent; ++index) {
            if (ranks_before(index, index_at(0))) sink(0, index, count);
        }
        for (int32_t size = count - 1; size > 0; --size) {
            const int32_t displaced = index_at(size);
            put(size, index_at(0));
            sink(0, displaced, size);
        }
    }
};

void find_top_k(const Call& call) {
    const Extents& shape = call.inputs[0].shape;
    const int32_t axis = call.attributes.axis;
    const int32_t count = call.attributes.count;
    const int32_t stride = shape.count(axis + 1, shape.rank);
    Groups(shape, 1U << axis).each([&](int32_t number, int32_t first) {
        const Ranking ranking{.in = call.inputs[0].data + first,
                              .out = call.output.data + number / stride * count * stride + number % stride,
                              .stride = stride,
                              .smallest = call.attributes.reverse != 0};
        ranking.select(count, shape[axis]);
    });
}

struct Side {
    float low = 0;
    float high = 0;
};

Side side_of(const float* box, int32_t axis, bool centred) {
    if (centred) return {box[axis] - box[axis + 2] / 2, box[axis] + box[axis + 2] / 2};
    return {maths::min(box[axis], box[axis + 2]), maths::max(box[axis], box[axis + 2])};
}

float intersection_over_union(const float* a, const float* b, bool centred) {
    float shared = 1;
    float area_a = 1;
    float area_b = 1;
    for (int32_t axis = 0; axis < 2; ++axis) {
        const Side p = side_of(a, axis, centred);
        const Side q = side_of(b, axis, centred);
        const float overlap = maths::min(p.high, q.high) - maths::max(p.low, q.low);
        if (overlap <= 0) return 0;
        shared *= overlap;
        area_a *= p.high - p.low;
        area_b *= q.high - q.low;
    }
    return shared / (area_a + area_b - shared);
}

/// Yields the boxes whose scores exceed a threshold, best first. With no memory to sort in, each scan of the scores
/// collects the next batch.
class Candidates {
public:
    Candidates(const float* scores, int32_t count, float threshold)
        : scores_(scores), count_(count), threshold_(threshold) {}

    /// -1 at the end.
    int32_t next() {
        if (taken_ == capacity) refill();
        return taken_ < size_ ? batch_[taken_++] : -1;
    }

private:
    static constexpr int32_t capacity = 128;

    bool before(int32_t a, int32_t b) const { return scores_[a] > scores_[b] || (a < b && scores_[a] == scores_[b]); }

    void refill() {
        const int32_t previous = size_ == 0 ? -1 : batch_[size_ - 1];
        size_ = taken_ = 0;
        for (int32_t box = 0; box < count_; ++box) {
            if (!(scores_[box] > threshold_) || (previous >= 0 && !before(previous, box))) continue;
            if (size_ == capacity && !before(box, batch_[capacity - 1])) continue;
            int32_t slot = size_ < capacity ? size_++ : capacity - 1;
            for (; slot > 0 && before(box, batch_[slot - 1]); --slot) batch_[slot] = batch_[slot - 1];
            batch_[slot] = box;
        }
    }

    const float* scores_ = nullptr;
    int32_t count_ = 0;
    float threshold_ = 0;
    int32_t batch_[capacity] = {};
    int32_t size_ = 0;
    int32_t taken_ = capacity;
};

constexpr int32_t selection_columns = 3;

void suppress_non_maxima(const Call& call) {
    const Attributes& attributes = call.attributes;
    const Extents& shape = call.inputs[1].shape;
    float* out = call.output.data;
    for (int32_t row = 0; row < shape.count(0, 2); ++row) {
        const int32_t batch = row / shape[1];
        const float* boxes = call.inputs[0].data + batch * shape[2] * 4;
        const float* kept = out;
        Candidates candidates(call.inputs[1].data + row * shape[2], shape[2], attributes.beta);
        while (out - kept < attributes.count * selection_columns) {
            const int32_t box = candidates.next();
            if (box < 0) break;
            bool overlaps = false;
            for (const float* other = kept; other != out && !overlaps; other += selection_columns) {
                const float* rival = boxes + static_cast<int32_t>(other[2]) * 4;
                overlaps = intersection_over_union(boxes + box * 4, rival, attributes.centred != 0) > attributes.alpha;
            }
            if (overlaps) continue;
            *out++ = static_cast<float>(batch);
            *out++ = static_cast<float>(row % shape[1]);
            *out++ = static_cast<float>(box);
        }
    }
    for (const float* end = call.output.data + call.output.shape.count(); out != end; ++out) *out = -1;
}

}  // namespace

const char* ranking_shape(const Call& call, Extents& shape) {
    const bool top_k = call.opcode == Opcode::top_k;
    const int32_t axis = top_k ? call.attributes.axis : 1;
    const int32_t count = call.attributes.count;
    if (!has_axis(shape, axis)) return axis_out_of_range;
    if (shape[axis] > largest_whole_number) return "the axis has more than 2^24 elements";
    if (count < 0 || count > shape[axis]) return "more elements are asked for than there are";
    if (top_k) {
        shape[axis] = count;
        return nullptr;
    }
    const Extents& scores = call.inputs[1].shape;
    if (shape.rank != 3 || scores.rank != 3 || shape[2] != 4 || scores[0] != shape[0] || scores[2] != shape[1]) {
        return "the boxes must be B x N x 4 and the scores B x C x N";
    }
    shape = {.rank = 2, .extent = {scores.count(0, 2) * count, selection_columns}};
    return nullptr;
}

void run_ranking(const Call& call) {
    if (call.opcode == Opcode::top_k) return find_top_k(call);
    suppress_non_maxima(call);
}

}  // namespace dlavp::operators
