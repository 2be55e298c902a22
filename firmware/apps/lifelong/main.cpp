#include "dlavp/firmware/apps/lifelong/learner.h"

// Learns from the platform's lessons, then takes its tests. The markers enclose each forward pass.
namespace dlavp::lifelong {
namespace {

uint32_t call_with(dlavp_learning_service service, const void* bytes) {
    return dlavp_call(service, reinterpret_cast<uintptr_t>(bytes), 0, 0, 0);
}

void run_marked(ForwardPass& pass) {
    dlavp_inference_start();
    pass.run();
    dlavp_inference_end();
}

void take_course() {
    dlavp_course course{};
    call_with(DLAVP_SERVICE_COURSE, &course);
    const Dimensions dimensions{course.inputs, course.classes, course.width};
    ForwardPass& pass = course.on_host != 0 ? make_host_pass(dimensions) : make_accelerator_pass(dimensions);

    Learner learner(dimensions, course.lessons, pass);
    for (uint32_t lesson = 0; lesson < course.lessons; ++lesson) {
        const uint32_t label = call_with(DLAVP_SERVICE_LESSON, pass.input);
        run_marked(pass);
        const uint32_t predicted = best_class(pass.scores, course.classes);
        const dlavp_change change = learner.learn(label);
        dlavp_call(DLAVP_SERVICE_LEARNT, predicted, learner.nodes(), change, 0);
    }
    for (uint32_t test = 0; test < course.tests; ++test) {
        call_with(DLAVP_SERVICE_TEST, pass.input);
        run_marked(pass);
        call_with(DLAVP_SERVICE_ANSWER, pass.scores);
    }
}

}  // namespace
}  // namespace dlavp::lifelong

extern "C" int main() {
    dlavp_check_boot();
    dlavp::lifelong::take_course();
    return 0;
}
