// The file of named arrays that scenes and saved trackers are. docs/scenes.md gives its layout.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace osmo {

constexpr char kMagic[] = {'O', 'S', 'M', 'O', 'S', 'C', 'N', '\n'};
constexpr const char* kScene = "a scene; `osmo learn` makes one";

struct Array {
  std::string key, type;  // the type as NumPy names it, such as "f8"
  std::vector<uint64_t> shape;
  std::string bytes;
};

class Arrays {
 public:
  explicit Arrays(std::string name = "") : name_(std::move(name)) {}
  // `name` and `kind` are for errors, such as "camera.scene" and "a scene".
  static Arrays unpack(const std::string& data, const std::string& name, const char* kind);
  std::string pack() const;

  bool has(const std::string& key) const { return find(key) < all.size(); }
  // A negative length in `shape` allows any.
  const Array& get(const std::string& key, const std::string& type, std::initializer_list<int64_t> shape) const;
  void put(const std::string& key, const std::string& type, std::vector<uint64_t> shape, const void* values);

  template <class T>
  std::vector<T> values(const std::string& key, const std::string& type, std::initializer_list<int64_t> shape) const {
    const std::string& bytes = get(key, type, shape).bytes;
    std::vector<T> values(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
    return values;
  }

  std::vector<Array> all;

 private:
  size_t find(const std::string& key) const;

  std::string name_;
};

size_t item_bytes(const std::string& type);

}  // namespace osmo
