#include "dlavp/firmware/apps/lifelong/learner.h"

// Learns from the training samples, then takes its tests. The markers enclose each forward pass.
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

void learn_and_test() {
    dlavp_learning_task task{};
    call_with(DLAVP_SERVICE_TASK, &task);
    const Dimensions dimensions{task.inputs, task.classes, task.width};
    ForwardPass& pass = task.on_host != 0 ? make_host_pass(dimensions) : make_accelerator_pass(dimensions);

    Learner learner(dimensions, task.steps, pass);
    for (uint32_t step = 0; step < task.steps; ++step) {
        const uint32_t label = call_with(DLAVP_SERVICE_TRAIN, pass.input);
        run_marked(pass);
        const uint32_t predicted = best_class(pass.scores, task.classes);
        const dlavp_change change = learner.learn(label);
        dlavp_call(DLAVP_SERVICE_LEARNT, predicted, learner.nodes(), change, 0);
    }
    for (uint32_t test = 0; test < task.tests; ++test) {
        call_with(DLAVP_SERVICE_TEST, pass.input);
        run_marked(pass);
        call_with(DLAVP_SERVICE_ANSWER, pass.scores);
    }
}

}  // namespace
}  // namespace dlavp::lifelong

extern "C" int main() {
    dlavp_check_boot();
    dlavp::lifelong::learn_and_test();
    return 0;
}
