// The library hides its symbols by default. This macro marks the public ones.
#pragma once

#define LINEBLOOM_API __attribute__((visibility("default")))
