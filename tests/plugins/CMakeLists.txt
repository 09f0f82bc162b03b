scoria_add_folders()
