// Applies the backends' edits to a pod, and turns them into a JSON Patch.
#pragma once

#include "core/hooks/hooks.hpp"

namespace scoria::host {

/// A field that has to change has the wrong type.
class MalformedPod : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Holds a pod with the changes made to it so far. Changing it throws MalformedPod.
class PodDraft {
 public:
  explicit PodDraft(Document pod);
  PodDraft(const PodDraft&) = delete;
  PodDraft& operator=(const PodDraft&) = delete;
  ~PodDraft();

  /// Views into it last until the next change.
  Value root() const { return document_.root(); }
  const Document& document() const { return document_; }

  /// Returns whether the pod is different afterwards.
  bool apply(std::span<const PodEdit> edits);
  void set_scheduler(const std::string& name);

  /// Returns the JSON Patch from the original pod, or nothing if the pod is unchanged.
  std::string patch() const;

 private:
  struct Trees;

  template <typename Edit>
  bool change(const Edit& edit);

  Document document_;
  std::unique_ptr<Trees> trees_;  ///< They are made at the first edit, which most pods never get.
};

}  // namespace scoria::host
