find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

scoria_add_folders()
