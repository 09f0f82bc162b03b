/* A plugin that needs a function which nothing defines. */
const void* vendor_runtime_start(void);

const void* scoria_plugin_entry(void) {
  return vendor_runtime_start();
}
