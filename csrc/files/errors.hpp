// What the library throws inside. api.cpp turns it into a status, and pybind11 into a ValueError.
#pragma once

#include <sstream>
#include <stdexcept>

namespace osmo {

struct BadFile : std::domain_error {
  using std::domain_error::domain_error;
};

template <class Failure = std::invalid_argument, class... Parts>
void require(bool holds, const Parts&... parts) {
  if (holds) return;
  std::ostringstream message;
  (message << ... << parts);
  throw Failure(message.str());
}

}  // namespace osmo
