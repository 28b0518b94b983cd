#include <run_tests.h>
