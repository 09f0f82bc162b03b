// What tenants can write: device lists, vendors' records, selectors, policies and weights.
#include "workout.hpp"

namespace {

constexpr std::string_view node =
    R"(hami.io/node-nvidia-register=[{"id":"a","count":10,"devmem":40960,"devcore":100,"health":true},)"
    R"({"id":"b","count":7,"devmem":40960,"devcore":100,"health":true,"mode":"mig","migProfiles":[)"
    R"({"name":"2g.10gb","memoryMB":9984,"core":29,"sliceCount":2,"placements":[{"start":0,"size":2}]}]}])"
    "\nhami.io/node-register-Ascend910B3=a,4,65536,20,Ascend910B3,0,true:"
    "\nvolcano.sh/node-vgpu-register=a,10,40960,NVIDIA A100-SXM4-40GB,true,mig:"
    "\nenflame.com/gcu-drs-capacity="
    R"({"devices":[{"capacity":6}],"profiles":{"1g.6gb":"0","6g.40gb":"1"}})"
    "\nmetax-tech.com/node-gpu-devices="
    R"([{"uuid":"a","totalDevCount":16,"totalCompute":100,"totalVRam":65536,"healthy":true}])";

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  scoria::fuzz::work_out(node, scoria::fuzz::as_text(data, size));
  return 0;
}
