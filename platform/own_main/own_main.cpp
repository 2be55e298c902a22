#include <cstdlib>

// SystemC's library refers to this entry point, which a program with its own main never reaches.
extern "C" int sc_main(int, char**) { return EXIT_FAILURE; }
