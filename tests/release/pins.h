#pragma once

// Ways to pin a declaration, so that a change to it stops the build.

#include <cstddef>
#include <initializer_list>
#include <type_traits>

#include "gtest/gtest.h"

// GCC and Clang support offsetof on any struct that has no virtual base.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace partingest::testing::declarations {

// Stands for an argument in a call that is never made.
template <typename T>
T Any();

template <typename T>
struct Member {
  bool has_that_type;
  size_t offset;
};

// Whether these are the first members of Struct, so that `Struct{a, b}` still fills the same ones.
// The offsets reveal a member inserted among others of its own type, where the braces still
// compile.
template <typename Struct, typename... Types>
constexpr bool StartsWith(Member<Types>... members) {
  size_t end = 0;
  const auto comes_next = [&end](size_t offset, size_t size, size_t alignment) {
    const bool adjacent = offset >= end && offset < end + alignment;
    end = offset + size;
    return adjacent;
  };
  return std::is_aggregate_v<Struct> && requires { Struct{Any<Types>()...}; } &&
         (members.has_that_type && ...) &&
         (comes_next(members.offset, sizeof(Types), alignof(Types)) && ...);
}

#define MEMBER(name, ...)                                                       \
  Member<__VA_ARGS__> {                                                         \
    std::is_same_v<decltype(Pinned::name), __VA_ARGS__>, offsetof(Pinned, name) \
  }

#define STARTS_WITH(Struct, ...)                \
  static_assert(                                \
      [] {                                      \
        using Pinned = Struct;                  \
        return StartsWith<Pinned>(__VA_ARGS__); \
      }(),                                      \
      #Struct " no longer starts with the members that it was released with")

template <typename Enum>
constexpr bool CountFromZero(std::initializer_list<Enum> values) {
  int expected = 0;
  for (const Enum value : values) {
    if (static_cast<int>(value) != expected++) return false;
  }
  return true;
}

// The compiler must find an overload with exactly this signature, and the linker its definition.
template <typename Signature>
void ExpectFunction(Signature* function) {
  EXPECT_TRUE(function != nullptr);
}

template <typename Class, typename Signature>
void ExpectMethod(std::type_identity_t<Signature Class::*> method) {
  EXPECT_TRUE(method != nullptr);
}

}  // namespace partingest::testing::declarations
