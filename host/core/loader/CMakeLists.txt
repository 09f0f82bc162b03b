scoria_host_library(loader
  PUBLIC scoria_config scoria_hooks
  PRIVATE Boost::headers spdlog::spdlog ${CMAKE_DL_LIBS})
target_compile_definitions(scoria_loader PRIVATE BOOST_DLL_USE_STD_FS)
