#include "dlavp/platform/inspect/inspect.h"
#include "dlavp/support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp;
    try {
        platform::describe_loadable(loadable::read({data, data + size}, "fuzz", arch::nv_small));
    } catch (const InputError&) {
        // Refusing is the right answer to most inputs.
    }
    return 0;
}
