cmake_minimum_required(VERSION 3.21)
project(cnpu LANGUAGES C)

find_package(ScoriaSDK 1.0 REQUIRED)
scoria_add_plugin(cnpu annotations.c placement.c plugin.c request.c)
