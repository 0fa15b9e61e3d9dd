#pragma once

#include <gmock/gmock.h>
#include <linebloom/error.h>

#include <string>

namespace linebloom::test {

// Matches a callable that throws an Error with `code`, whose message contains `substring`.
inline auto ThrowsError(ErrorCode code, const std::string& substring = "") {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::code, code),
                     testing::Property(&Error::what, testing::HasSubstr(substring))));
}

}  // namespace linebloom::test
