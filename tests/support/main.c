/* Alone in its file, so that a program with a main() of its own can link the rest. */
#include "tests/support/runner.h"

int main(void) {
  return test_run_all();
}
