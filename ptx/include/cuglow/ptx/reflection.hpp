#pragma once

#include <cuglow/ptx/module.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The C++ types of kernel parameters and variables. Plain PTX gives a struct only as bytes and a pointer only
// as a number, so these come from the DWARF sections of a debug build. Any thread may call these functions.
namespace cuglow::ptx {

struct Type;

/// A member of a struct, or a parameter of a kernel.
struct Member {
  /// Empty for an unnamed parameter.
  std::string name{};
  /// Never null.
  const Type* type = nullptr;
  /// In bytes from the start of the struct. It is 0 for a parameter, which is passed by itself.
  std::uint64_t offset = 0;
  /// For a bit-field: its lowest bit in the byte at `offset`, and its width. Otherwise both are 0.
  std::uint32_t first_bit = 0, bit_count = 0;
};

/// Typedefs are resolved, and qualifiers are dropped.
struct Type {
  enum class Kind : std::uint8_t {
    /// void, a function, or a struct that device code only points at and never looks into.
    opaque,
    boolean,
    signed_integer,
    unsigned_integer,
    /// Also __half, __nv_bfloat16 and the 8-bit floats, which differ by name.
    floating,
    enumeration,
    /// Also a reference.
    pointer,
    array,
    /// Also a class or a union.
    structure,
  };

  Kind kind = Kind::opaque;
  /// Such as "unsigned int", "Particle<float>", "const float4*" or "float[2][3]". A struct's has no
  /// namespace.
  std::string name{};
  /// 0 for an opaque type.
  std::uint64_t size = 0;
  /// What a pointer points at, or an array's element. Following pointers may lead back to this type.
  const Type* element = nullptr;
  bool points_to_const = false;
  /// An array's length.
  std::uint64_t count = 0;
  /// A struct's, with those of its base classes and anonymous unions among them.
  std::vector<Member> members{};
};

/// It owns its types, and does not refer to the module that it was read from.
struct Reflection {
  /// These take a symbol of any build of the same source, and return null if nothing is known of it.
  [[nodiscard]] const std::vector<Member>* parameters_of(std::string_view kernel) const;
  [[nodiscard]] const Type* type_of(std::string_view variable) const;

  /// Each kernel's parameters, and the type of each variable at module scope, by source_name().
  std::map<std::string, std::vector<Member>, std::less<>> kernels{};
  std::map<std::string, const Type*, std::less<>> variables{};
  std::vector<std::unique_ptr<Type>> types{};
};

/// Empty if the module has no debug information, as without nvcc's -G. Throws ParseError if that is damaged.
Reflection reflect(const Module& module);

/// A way in which data that was laid out for one build would be misread by another.
struct LayoutDifference {
  /// As C++ would name it, such as "camera.position.x" or "particles->mass".
  std::string path;
  /// Such as "moved from byte 0 to byte 4".
  std::string what;

  bool operator==(const LayoutDifference&) const = default;
};

/// Members are matched by name, and pointers are followed. These are no difference: a member or a type that
/// was only renamed, a qualifier, and whatever lies behind a pointer to an opaque type. A struct that is
/// reached on several paths is reported on the shortest. `name` starts each path.
std::vector<LayoutDifference> compare_layouts(const std::string& name, const Type& before, const Type& after);
/// The same for the parameters of a kernel, which can also trade places.
std::vector<LayoutDifference> compare_layouts(std::span<const Member> before, std::span<const Member> after);

/// Whether the bytes of one value mean the same in both. Unlike compare_layouts(), it follows no pointer.
bool have_same_layout(const Type& before, const Type& after);

}  // namespace cuglow::ptx
