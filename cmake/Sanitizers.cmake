# PARTINGEST_SANITIZE: the flags, and which targets get them.

# The prebuilt Abseil lays its hash tables out without the sanitizers' extra members.
set(partingest_sanitizer_flags -Og -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -DNDEBUG_SANITIZER)

if(PARTINGEST_SANITIZE STREQUAL address)
  add_link_options(-fsanitize=address,undefined)
  # Abseil's hash tables do not compile with the null checks. Those of vptr and object-size are
  # slow to compile, and AddressSanitizer finds most of what they would.
  list(APPEND partingest_sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all
       -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute,vptr,object-size)
elseif(PARTINGEST_SANITIZE STREQUAL thread)
  add_link_options(-fsanitize=thread)
  # Test code too, or its synchronisation would be invisible.
  add_compile_options(${partingest_sanitizer_flags} -fsanitize=thread)
elseif(PARTINGEST_SANITIZE)
  message(FATAL_ERROR "PARTINGEST_SANITIZE is ${PARTINGEST_SANITIZE}; it can be address or thread")
endif()

# For the libraries and the command. Test code is compiled as in a plain build, so that the compiler
# cache serves both.
function(partingest_instrument target)
  if(PARTINGEST_SANITIZE STREQUAL address)
    target_compile_options(${target} PRIVATE ${partingest_sanitizer_flags})
  endif()
endfunction()
