target_sources(cuglow_runtime_compile PRIVATE
  attempt.cpp
  condition.cpp
  declaration_reader.cpp
  declarations.cpp
  device_code.cpp
  fingerprint.cpp
  host_body.cpp
  lexed_file.cpp
  lexer.cpp
  macros.cpp
  messages.cpp
  preprocessor.cpp
  repair.cpp
  selection.cpp
  standard_library.cpp
  symbols.cpp
  syntax.cpp
  token.cpp
  triage.cpp
  twins.cpp)

add_subdirectory(numbers)
