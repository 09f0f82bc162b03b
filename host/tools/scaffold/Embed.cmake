# cmake -DROOT=FOLDER -DFILES=LIST -DOUTPUT=FILE -P Embed.cmake writes the definition of sdk_files().

set(rows "")
foreach(file IN LISTS FILES)
  file(READ ${file} text)
  file(RELATIVE_PATH path ${ROOT} ${file})
  string(APPEND rows "      {\"${path}\", R\"scoria_file(${text})scoria_file\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"tools/scaffold/sdk_files.hpp\"

std::span<const scoria::host::SdkFile> scoria::host::sdk_files() {
  static constexpr SdkFile files[] = {
${rows}  };
  return files;
}
")
