#include <linebloom/c_api.h>

#ifdef EXPECT_CXX17
static_assert(__cplusplus == 201703L, "linebloom::c must not change the C++ standard");
#endif

int main() { return linebloom_clear(nullptr) == LINEBLOOM_ERROR_INVALID_ARGUMENT ? 0 : 1; }
