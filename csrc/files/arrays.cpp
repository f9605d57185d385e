#include "arrays.hpp"

#include <algorithm>
#include <array>

#include "errors.hpp"

namespace osmo {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the files are little-endian, and read in place");

constexpr uint32_t kFormat = 1, kAlignment = 64, kMostAxes = 4, kNameBytes = 64;

struct Start {
  char magic[sizeof kMagic];
  uint32_t format, checksum;  // of all that follows it
  uint64_t count;
};
constexpr size_t kCheckedFrom = offsetof(Start, count);

struct Entry {
  char name[kNameBytes], type[4];
  uint32_t axes;
  uint64_t lengths[kMostAxes], offset;
};

uint32_t checksum(const std::string& data) {
  static constexpr auto table = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0xEDB88320u;
    }
    return table;
  }();
  uint32_t crc = ~0u;
  for (size_t k = kCheckedFrom; k < data.size(); ++k) crc = table[(crc ^ data[k]) & 255] ^ crc >> 8;
  return ~crc;
}

double total_bytes(const Array& array) {
  double total = item_bytes(array.type);
  for (const uint64_t length : array.shape) total *= length;
  return total;
}

}  // namespace

size_t item_bytes(const std::string& type) { return type.empty() ? 0 : std::strtoul(type.c_str() + 1, nullptr, 10); }

Arrays Arrays::unpack(const std::string& data, const std::string& name, const char* kind) {
  require<BadFile>(!data.compare(0, sizeof kMagic, kMagic, sizeof kMagic), name, " is not ", kind);
  const auto whole = [&](bool holds) { require<BadFile>(holds, name, " is damaged or cut short"); };
  Start start;
  whole(data.size() >= sizeof start);
  std::memcpy(&start, data.data(), sizeof start);
  require<BadFile>(start.format <= kFormat, name, " has scene format ", start.format, ", and this release reads up to ",
                   kFormat, "; upgrade osmo_fast");
  whole(start.format && start.checksum == checksum(data) && start.count <= (data.size() - sizeof start) / sizeof(Entry));
  Arrays arrays(name);
  for (uint64_t k = 0; k < start.count; ++k) {
    Entry entry;
    std::memcpy(&entry, data.data() + sizeof start + k * sizeof entry, sizeof entry);
    whole(entry.axes <= kMostAxes && entry.offset <= data.size());
    Array array{{entry.name, strnlen(entry.name, sizeof entry.name)}, {entry.type, strnlen(entry.type, sizeof entry.type)},
                {entry.lengths, entry.lengths + entry.axes}, {}};
    whole(total_bytes(array) <= data.size() - entry.offset);
    array.bytes = data.substr(entry.offset, total_bytes(array));
    arrays.all.push_back(std::move(array));
  }
  return arrays;
}

std::string Arrays::pack() const {
  std::string data(sizeof(Start) + all.size() * sizeof(Entry), 0);
  size_t at = sizeof(Start);
  for (const Array& array : all) {
    require(array.key.size() <= kNameBytes && array.shape.size() <= kMostAxes && std::strchr("buif", array.type[0]), "'",
            array.key, "' cannot be stored: a name has up to ", kNameBytes, " bytes, and an array numbers in up to ", kMostAxes, " axes");
    data.resize((data.size() + kAlignment - 1) / kAlignment * kAlignment);
    Entry entry{{}, {}, static_cast<uint32_t>(array.shape.size()), {}, data.size()};
    array.key.copy(entry.name, sizeof entry.name);
    array.type.copy(entry.type, sizeof entry.type);
    std::copy(array.shape.begin(), array.shape.end(), entry.lengths);
    std::memcpy(&data[at], &entry, sizeof entry);
    at += sizeof entry;
    data += array.bytes;
  }
  Start start{{}, kFormat, 0, all.size()};
  std::memcpy(start.magic, kMagic, sizeof start.magic);
  std::memcpy(data.data(), &start, sizeof start);
  start.checksum = checksum(data);
  std::memcpy(data.data(), &start, sizeof start);
  return data;
}

size_t Arrays::find(const std::string& key) const {
  return std::find_if(all.begin(), all.end(), [&](const Array& array) { return array.key == key; }) - all.begin();
}

const Array& Arrays::get(const std::string& key, const std::string& type, std::initializer_list<int64_t> shape) const {
  const auto found = all.begin() + find(key);
  const auto fits = [](int64_t wanted, uint64_t length) { return wanted < 0 ? length <= INT32_MAX : length == uint64_t(wanted); };
  require<BadFile>(found != all.end() && found->type == type &&
                       std::equal(shape.begin(), shape.end(), found->shape.begin(), found->shape.end(), fits),
                   name_, " has no usable `", key, "`; it is another kind of file");
  return *found;
}

void Arrays::put(const std::string& key, const std::string& type, std::vector<uint64_t> shape, const void* values) {
  Array& array = has(key) ? all[find(key)] : all.emplace_back();
  array = {key, type, std::move(shape), {}};
  if (const size_t size = total_bytes(array)) array.bytes.assign(static_cast<const char*>(values), size);
}

}  // namespace osmo
