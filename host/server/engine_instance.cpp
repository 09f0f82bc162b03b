#include "server/engine_instance.hpp"

#include "k8s/objects/reread.hpp"

namespace scoria::host {

void EngineInstance::take_over(const EngineInstance& old, TransferScope scope) {
  engine.take_over(old.engine, scope, [&] {
    reread(old.cluster, reader, [this](Change change) { driver.apply(std::move(change)); });
  });
}

}  // namespace scoria::host
