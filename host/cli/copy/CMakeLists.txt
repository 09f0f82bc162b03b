# Only the image has this program. It runs inside vendors' images, so it can count on no library.
if(NOT SCORIA_SANITIZE)
  add_executable(scoria-copy EXCLUDE_FROM_ALL main.cpp)
  target_link_options(scoria-copy PRIVATE -static LINKER:--gc-sections)
  install(TARGETS scoria-copy DESTINATION libexec/scoria COMPONENT image EXCLUDE_FROM_ALL)
endif()
