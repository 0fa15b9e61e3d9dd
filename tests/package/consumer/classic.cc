#include <linebloom/classic_filter.h>

#include <cstdint>
#include <string_view>

int main() {
  // The manual's example reads this file.
  linebloom::ClassicFilter<std::int64_t>({.capacity = 100}).save("ids.bin");

  linebloom::ClassicFilter<std::string_view> filter({.capacity = 100, .fpr = 0.001});
  filter.insert("in");
  return filter.may_contain("in") && !filter.may_contain("out") ? 0 : 1;
}
