scoria_bundle(devices)
