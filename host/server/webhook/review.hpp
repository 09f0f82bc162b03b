// Speaks the AdmissionReview v1 protocol.
#pragma once

#include <functional>

#include "server/webhook/admission.hpp"

namespace scoria::host {

struct Reply {
  int status;        ///< With any HTTP status but 200, the API server applies its failure policy.
  std::string body;  ///< It is an AdmissionReview, or else one line of text.
};

/// Calls `admit` for a pod that is being created, and allows all else.
Reply answer_review(std::string_view body, const std::function<Admitted(const Document&)>& admit);

}  // namespace scoria::host
