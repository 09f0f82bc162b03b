scoria_host_library(scenario PRIVATE scoria_simulate PkgConfig::toml)
