scoria_bundle(plugins)
