// What the library throws inside. api.cpp turns it into a status.
#pragma once

#include <sstream>
#include <stdexcept>

namespace osmo::library {

struct BadFile : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Failure = std::invalid_argument, class... Parts>
void require(bool holds, const Parts&... parts) {
  if (holds) return;
  std::ostringstream message;
  (message << ... << parts);
  throw Failure(message.str());
}

}  // namespace osmo::library
