#include "cli/program.hpp"

int main(int argc, char** argv) {
  return scoria::host::run_program({argv + 1, argv + argc});
}
